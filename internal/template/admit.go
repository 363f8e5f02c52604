package template

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/internal/template/site"
)

// admit returns the reason why the command must not be run on record, if any.
func (t *Template) admit(v *values, record string) error {
	if strings.Count(record, "\x00") >= max(t.options.Sources, 1) {
		return fmt.Errorf(`%w (%s '\0' reads records that end in NUL)`, errNUL, option.Delimiter)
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
		case p.hazard != site.Hazard{} && slices.ContainsFunc(v.of(p), p.hazard.Threatens):
			return p.hazard.Refusal(p.Text)
		}
	}
	for _, o := range t.overwrites {
		if file := o.victim(v, record); file != "" {
			return fmt.Errorf("> would empty %s before the command has read it (write to another name; >| overwrites it all the same)", Quote([]string{file}))
		}
	}
	return nil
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
