// Package awk reads an awk program, and says whether it is per record.
//
// It follows the program through BEGIN, through the first lines that it treats apart,
// and then through one cycle of the lines after them. The program is per record if that
// cycle reads no variable which an earlier cycle may have changed.
package awk

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
)

const (
	// The result of a pure function depends on its arguments alone, and it changes nothing.
	pureFunctions = "length substr index sprintf toupper tolower int sqrt exp log sin cos atan2 gensub strtonum " +
		"and or xor lshift rshift compl strftime mktime systime typeof fflush close"
	otherFunctions = "split sub gsub match system rand srand asort asorti patsplit"

	// Awk reads these by itself for every record.
	settings = "FS FPAT FIELDWIDTHS IGNORECASE CONVFMT SUBSEP PREC ROUNDMODE ENVIRON FILENAME"
	// These say what is read, or give a way around the names that a program shows.
	reserved = "NR FNR RS ARGV ARGC ARGIND PROCINFO SYMTAB FUNCTAB ERRNO BINMODE " + otherFunctions
)

func isBuiltin(name string) bool {
	return scan.Has(pureFunctions, name) || scan.Has(otherFunctions, name)
}

// A Call is a program, with what its command line adds.
type Call struct {
	Code     string
	Assigned map[string]string // variables
	Lookup   bool              // a file that is not empty is read before the input
}

// Judge returns the traits of a call.
func Judge(c Call) stage.Traits {
	prog, unexpected := parse(lex(c.Code))
	switch {
	case scan.Has("END BEGINFILE ENDFILE getline nextfile", unexpected):
		return stage.With(unexpected)
	case unexpected == ",":
		return stage.With("a range")
	case scan.Has("> >> |", unexpected):
		return stage.With("a redirection")
	case unexpected != "":
		return stage.Unfamiliar(unexpected[:min(len(unexpected), 24)])
	}
	for name := range c.Assigned {
		if scan.Has(reserved, name) {
			return stage.With(name)
		}
	}
	f := flow{Call: c, program: prog}
	f.run(prog.begin)
	if c.Lookup {
		f.readLookup()
	}
	f.findPositions()
	for range f.traits.Lead {
		f.record()
	}
	header := f.now
	f.steady = true
	for range max(f.traits.Stride, 1) {
		f.record()
	}
	return f.verdict(header)
}

// readLookup follows a first rule of the form NR == FNR { ...; next }, which runs on a
// file of its own and so belongs with BEGIN.
func (f *flow) readLookup() {
	rules := f.rules.kids
	if len(rules) == 0 || !scan.Has("==(varNR)(varFNR) ==(varFNR)(varNR)", rules[0].kids[0].String()) {
		f.refuse(stage.Because("reads a file besides its input"))
		return
	}
	before := f.now
	f.skipped = state{dead: true}
	if f.run(rules[0].kids[1]); !f.now.dead || f.skipped.lines != before.lines {
		f.refuse(stage.Because("prints for a file besides its input"))
	}
	f.now, f.rules = before, tree("list", rules[1:]...)
}

// findPositions sets the Lead and the Stride from the uses of the line number.
func (f *flow) findPositions() {
	visit := func(n *node) bool {
		if op, number, ok := f.position(n); ok && op == "%" {
			return f.traits.Cycle(number)
		} else if ok {
			return f.traits.Compared(op, number)
		}
		return true
	}
	ok := f.rules.all(visit)
	for _, function := range f.functions {
		ok = ok && function.body.all(visit)
	}
	if !ok {
		f.refuse(stage.With("NR"))
		f.traits = stage.Traits{}
	}
}

// position takes n apart if it is the line number, an operator and a constant.
func (f *flow) position(n *node) (op, number string, ok bool) {
	if len(n.kids) != 2 || !scan.Has("% < <= > >= == !=", n.op) || n.kids[1].op != "const" {
		return "", "", false
	}
	name := n.kids[0].String()
	return n.op, n.kids[1].text, name == "varFNR" || name == "varNR" && !f.Lookup
}

// record follows the rules through the next line.
func (f *flow) record() {
	f.line++
	f.skipped = state{dead: true}
	f.now.set = f.now.set.Without(isFact).And("NF")
	f.run(f.rules)
	f.now = f.now.join(f.skipped)
}

// verdict sums up, given the state in which the first lines left the program.
func (f *flow) verdict(header state) stage.Traits {
	t := f.traits
	t.Header, t.Unended = header.lines, f.now.open || f.leavesOpen || f.mentions("ORS")
	if t.Header != 0 && (f.mentions("ORS") || f.hidesNewlines()) {
		t.Header = stage.Uncounted
	}
	carried := slices.Concat(f.written.Common(f.exposed), f.created.Common(f.counted))
	for _, name := range f.written {
		if scan.Has(settings, name) {
			carried = append(carried, name)
		}
	}
	switch {
	case f.refusal.Kind == stage.Whole:
		return f.refusal
	case len(f.rules.kids) == 0:
		return stage.Because("reads no input")
	case header.open:
		return stage.Because("starts its output with part of a line")
	case t == stage.Traits{} && !f.Lookup && f.dropsDuplicates():
		return stage.Merged(stage.Repeat, "drops the lines that it has seen")
	case len(carried) > 0:
		return stage.Carries(carried[0])
	case f.runsCommands:
		t.Kind, t.Why = stage.Unknown, "runs other commands"
	}
	return t
}

func (f *flow) mentions(variable string) bool {
	_, assigned := f.Assigned[variable]
	return assigned || slices.Contains(lex(f.Code), variable)
}

// hidesNewlines reports whether a newline may be printed that no printf format shows.
func (f *flow) hidesNewlines() bool {
	ts := lex(f.Code)
	for i, token := range ts {
		isFormat := ts.At(i-1) == "printf" || ts.At(i-1) == "(" && ts.At(i-2) == "printf"
		if token[0] == '"' && (strings.Contains(token, "%c") || hasNewline(token) && !isFormat) {
			return true
		}
	}
	return f.mentions("RT") || f.mentions("ENVIRON") || slices.ContainsFunc(slices.Collect(maps.Values(f.Assigned)), hasNewline)
}

// PrintsByCode reports whether a program may turn a number into a byte: whether it has a
// format with %c, or one that is no plain string.
func PrintsByCode(code string) bool {
	ts := lex(code)
	for i, token := range ts {
		if !scan.Has("printf sprintf sprintf(", token) {
			continue
		}
		if i++; ts.At(i) == "(" {
			i++
		}
		if !strings.HasPrefix(ts.At(i), `"`) || !scan.Has(", ) ; } "+newline, ts.At(i+1)) {
			return true
		}
		for _, conversion := range strings.Split(ts[i], "%")[1:] {
			if strings.HasPrefix(strings.TrimLeft(conversion, "0123456789$*.-+ #'hl"), "c") {
				return true
			}
		}
	}
	return false
}

// hasNewline reports whether a string may stand for one with a newline in it.
func hasNewline(s string) bool {
	return strings.ContainsAny(strings.NewReplacer(`\\`, "", `\t`, "", `\"`, "").Replace(s), "\\\n\x00")
}

// dropsDuplicates reports whether the program is !seen[KEY]++.
func (f *flow) dropsDuplicates() bool {
	pattern, action := f.rules.kids[0].kids[0], f.rules.kids[0].kids[1]
	if len(f.rules.kids) > 1 || pattern.op != "!" || !scan.Has("list(print) list(print($(const0)))", action.String()) {
		return false
	}
	count := pattern.kids[0]
	return count.op == "=" && count.text == "++" && count.kids[0].op == "[" && tree("list", count.kids[0].kids...).isPure()
}

// isPure reports whether n depends only on fields and variables, and changes nothing.
func (n *node) isPure() bool {
	return n.all(func(n *node) bool {
		return scan.Has("const var $ list + - * /", n.op) || n.op == "(" && scan.Has(pureFunctions, n.text)
	})
}

// namesFile reports whether n is the name of a regular file, which every process can read.
func (f *flow) namesFile(n *node) bool {
	path := f.Assigned[n.text]
	if n.op == "const" {
		path = strings.Trim(n.text, `"`)
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && !strings.HasPrefix(path, "/dev/")
}
