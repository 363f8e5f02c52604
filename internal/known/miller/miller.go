// Package miller reads a command line of mlr, and says whether it is per record. That
// takes formats whose records stand alone, and verbs that see one record at a time.
package miller

import (
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
)

// formats is what the main options say about the input and the output.
type formats struct {
	in, out              string
	implicit, headerless bool // the input has no header; the output gets none
	ragged               bool // rows may have more or fewer fields than the header
}

// Judge returns the traits of mlr with the given arguments, after those that its
// settings give. read returns the text of a file that holds an expression.
func Judge(settings string, args []string, read func(path string) (string, bool)) stage.Traits {
	f := formats{in: "dkvp", out: "dkvp"}
	args = append(settingsArgs(settings), args...)
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		if scan.Has("--fs --ifs --ofs --ps --ips --ops --ofmt --flatsep --records-per-batch", args[0]) && len(args) > 1 {
			args = args[1:]
		} else if !f.set(args[0]) {
			return stage.Because(args[0] + " " + stage.NeedsAll)
		}
	}
	uniform := isTable(f.in) && !f.ragged // all records have the same fields
	columns, renamed := "", false
	for len(args) > 0 {
		n := slices.Index(append(slices.Clip(args), "then"), "then")
		t, keepsShape := verb(args[:n], read)
		if t.Kind != stage.PerRecord {
			return t
		}
		if args[0] == "put" && !renamed {
			columns = t.Columns
		}
		renamed = renamed || scan.Has("put rename label template", args[0])
		uniform, args = uniform && keepsShape, args[min(n+1, len(args)):]
	}

	t := stage.Traits{JSON: f.in == "jsonl"}
	if isTable(f.in) {
		if t.Format = f.in; !f.implicit {
			t.Lead = 1
		}
	}
	switch {
	case !isTable(f.out):
	case !uniform:
		return stage.Because("takes its columns from its first record, and later ones may differ")
	case !f.headerless:
		t.Header, t.Columns = 1, columns
	}
	return t
}

func isTable(format string) bool { return format == "csv" || format == "tsv" }

// set applies a main option, and reports whether it is known to be harmless.
func (f *formats) set(flag string) bool {
	const names = "csv tsv jsonl dkvp nidx"
	byLetter := func(letter string) string {
		return map[string]string{"c": "csv", "t": "tsv", "l": "jsonl", "d": "dkvp", "n": "nidx"}[letter]
	}
	name := strings.TrimLeft(flag, "-")
	from, to, converts := strings.Cut(name, "2")
	switch {
	case scan.Has(names, name):
		f.in, f.out = name, name
	case scan.Has("-c -t", flag):
		f.in, f.out = byLetter(name), byLetter(name)
	case converts && byLetter(from) != "" && byLetter(to) != "":
		f.in, f.out = byLetter(from), byLetter(to)
	case strings.HasPrefix(name, "i") && scan.Has(names, name[1:]):
		f.in = name[1:]
	case strings.HasPrefix(name, "o") && scan.Has(names, name[1:]):
		f.out = name[1:]
	case scan.Has("--implicit-csv-header --implicit-tsv-header --hi", flag):
		f.implicit = true
	case scan.Has("--headerless-csv-output --headerless-tsv-output --ho", flag):
		f.headerless = true
	case flag == "-N":
		f.implicit, f.headerless = true, true
	case flag == "--allow-ragged-csv-input":
		f.ragged = true
	default:
		return scan.Has("--repifs --quote-all --quote-original --no-auto-flatten --no-auto-unflatten -S -A -O", flag)
	}
	return true
}

// settingsArgs returns the options in the text of a .mlrrc, which has one to a line.
func settingsArgs(text string) (args []string) {
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(strings.Replace(line, "=", " ", 1)); len(words) > 0 {
			if !strings.HasPrefix(words[0], "-") {
				words[0] = "--" + words[0]
			}
			args = append(args, words...)
		}
	}
	return args
}

// verbs lists those that see one record at a time, with the options that keep them so.
var verbs = [...]struct {
	names, plain, valued string
	operands             int  // any more are files
	keepsShape           bool // records that had the same fields still do
}{
	{"cat clean-whitespace skip-trivial-records utf8-to-latin1 latin1-to-utf8 sort-within-records", "-k -v -r", "", 0, true},
	{"cut reorder template", "-o -x -r -e --complement", "-f --fill-with", 0, true},
	{"rename label sec2gmt sec2gmtdate gmt2sec", "-r -g -1 -3 -6 -9 --millis --micros", "", 1, true},
	{"grep", "-i -v -a", "", 1, true},
	{"sub gsub ssub", "-a", "-f", 2, true},
	{"fill-empty", "-S --only-if-blank", "-v", 0, true},
	{"format-values", "-n", "-i -f -s", 0, true},
	{"having-fields", "", "--at-least --which-are --at-most --all-defined --any-defined", 0, true},
	{"nest", "--explode --values --across-records", "-f --evar --nested-fs", 0, true},
	{"nest", "--explode --values --pairs --across-records --across-fields", "-f --nested-fs --nested-ps", 0, false},
	{"json-parse json-stringify flatten unflatten altkv", "-k", "-f -s", 0, false},
	{"filter", "-x -S -F", "-f -e -s", 1, true},
	{"put", "-S -F", "-f -e -s", 1, true},
	{"put filter", "-q -x -S -F", "-f -e -s", 1, false},
}

// verb judges one link of a chain.
func verb(args []string, read func(string) (string, bool)) (t stage.Traits, keepsShape bool) {
	if len(args) == 0 {
		return stage.Unfamiliar("then"), false
	}
rows:
	for _, row := range verbs {
		if !scan.Has(row.names, args[0]) {
			continue
		}
		var operands, code []string
		rest := args[1:]
		for ; len(rest) > 0; rest = rest[1:] {
			switch arg := rest[0]; {
			case len(operands) > 0 || !strings.HasPrefix(arg, "-"):
				operands = append(operands, arg)
			case scan.Has(row.valued, arg) && len(rest) > 1:
				rest = rest[1:]
				code = append(code, arg, rest[0])
			case !scan.Has(row.plain, arg):
				continue rows
			}
		}
		if scan.Has("put filter", args[0]) {
			t, keepsShape, operands = expressions(code, operands, read)
			row.operands, row.keepsShape = 0, row.keepsShape && keepsShape
		}
		if t.Kind == stage.PerRecord && len(operands) > row.operands {
			t = stage.Because("reads a file besides its input")
		}
		return t, row.keepsShape
	}
	return stage.Because(args[0] + " " + stage.NeedsAll), false
}

// expressions judges what put or filter is given, in pairs of an option and its value or
// else as its first operand, and returns the other operands.
func expressions(pairs, operands []string, read func(string) (string, bool)) (_ stage.Traits, keepsShape bool, rest []string) {
	var code string
	for pair := range slices.Chunk(pairs, 2) {
		switch pair[0] {
		case "-e":
			code += pair[1] + "\n"
		case "-f":
			text, ok := read(pair[1])
			if !ok {
				return stage.Because("has a program that gomap cannot read"), false, nil
			}
			code += text + "\n"
		}
	}
	if code == "" && len(operands) > 0 {
		code, operands = operands[0], operands[1:]
	}
	t, keepsShape := expression(code)
	return t, keepsShape, operands
}
