package template

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known"
	"github.com/gomap/gomap/internal/script"
)

// admit returns the reason why the command must not be run on record, if any.
func (t *Template) admit(v *values, record string) error {
	if strings.Count(record, "\x00") >= max(t.options.Sources, 1) {
		return errNUL
	}
	if len(t.checked) > 0 {
		v.load(record)
	}
	for _, p := range t.checked {
		switch {
		case p.path != "" && !gjson.Valid(record):
			return fmt.Errorf("%s cannot be filled, as the record is not JSON", p)
		case p.path != "" && !gjson.Get(record, p.path).Exists(), max(p.field, -p.field) > len(v.fields):
			return fmt.Errorf("%s cannot be filled, as the record has no such field", p)
		case p.hazard != hazard{} && slices.ContainsFunc(v.of(p), p.hazard.threatens):
			return p.hazard.error(p)
		}
	}
	for _, o := range t.overwrites {
		if file := o.victim(v, record); file != "" {
			return fmt.Errorf("> would empty %s before the command has read it (write to another name; >| overwrites it all the same)", Quote([]string{file}))
		}
	}
	return nil
}

// A hazard is a place where a value becomes part of code. Only plain values may
// go there. The zero value is no hazard.
type hazard struct {
	where, wayOut string
	special       string // plain characters that are syntax there
}

func (h hazard) threatens(value string) bool {
	return !isPlain(value) || strings.ContainsAny(value, h.special)
}

func (h hazard) error(p *placeholder) error {
	allowed := slices.DeleteFunc([]rune(plainPunctuation), func(r rune) bool { return strings.ContainsRune(h.special, r) })
	return fmt.Errorf("%s is not safe %s unless it is made of letters, digits and %s (%s)", p, h.where, string(allowed), h.wayOut)
}

// codeHazard returns the hazard of argv[n], if a program runs it as code.
func codeHazard(argv []string, n int) hazard {
	role, program := roleOf(argv, n)
	if role != Code && role != FilterCode {
		return hazard{}
	}
	h := hazard{where: "in code for " + program, wayOut: "pass it as an argument or in the environment: env X={} ..."}
	switch program {
	case "ssh":
		h.wayOut = `quote it for the remote shell: bash -c 'ssh HOST ... "${1@Q}"' _ {}`
	case "perl":
		h.special = "@" // it would name an array
		fallthrough
	case "sed", "gsed":
		h.wayOut = fmt.Sprintf(`if records are trusted, pass them on yourself: sh -c '%s ... "$1"' _ {}`, program)
		for _, match := range regexp.MustCompile(`(?:^|[^\pL/])[sy]([/,:@%])|^(/)`).FindAllStringSubmatch(argv[n], -1) {
			h.special += match[1] + match[2] // it would end the pattern
		}
	}
	return h
}

// An overwrite is a redirection that empties a file, and the words of its
// pipeline that may name files to read.
type overwrite struct {
	output word
	inputs []word
}

// overwrites returns those in a script that depend on the record.
func (m *marked) overwrites(file *syntax.File) (found []overwrite) {
	for node := range syntax.Preorder(file) {
		stmt, ok := node.(*syntax.Stmt)
		if !ok {
			continue
		}
		parts := script.Pipeline(stmt)
		for _, r := range parts[len(parts)-1].Redirs {
			if r.Op != syntax.RdrOut && r.Op != syntax.RdrAll {
				continue
			}
			o := overwrite{output: m.words([]*syntax.Word{r.Word})[0], inputs: m.inputs(stmt)}
			if o.inputs = slices.DeleteFunc(o.inputs, func(w word) bool { return !w.usesRecord() }); len(o.inputs) > 0 {
				found = append(found, o)
			}
		}
	}
	return found
}

// inputs returns the words in stmt that may name a file to read.
func (m *marked) inputs(stmt *syntax.Stmt) (words []word) {
	for node := range syntax.Preorder(stmt) {
		if r, ok := node.(*syntax.Redirect); ok && r.Op == syntax.RdrIn {
			words = append(words, m.words([]*syntax.Word{r.Word})...)
		}
		if call, ok := node.(*syntax.CallExpr); ok && !known.IgnoresStdin(script.Words(call.Args)) {
			words = append(words, m.words(call.Args)...)
		}
	}
	return words
}

// victim returns the input that o would empty for record, if there is one.
func (o overwrite) victim(v *values, record string) string {
	records := []string{record}
	output, err := os.Stat(strings.Join(v.appendWord(nil, o.output, records), " "))
	if err != nil || !output.Mode().IsRegular() || output.Size() == 0 {
		return ""
	}
	for _, w := range o.inputs {
		for _, name := range v.appendWord(nil, w, records) {
			if input, err := os.Stat(name); err == nil && os.SameFile(input, output) {
				return name
			}
		}
	}
	return ""
}
