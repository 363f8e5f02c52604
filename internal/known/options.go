package known

import (
	"os"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
)

// A grammar says how a program's arguments are read. Its lists are separated by spaces,
// and any option that they lack takes no value, or one only after "=".
type grammar struct {
	valued    string // they take a value
	attached  string // they take what follows in the same argument
	paired    string // they take two values
	text      string // of valued: the value is program text or a pattern
	textFile  string // of valued: it names a file that holds some
	separator string // their value is a pattern for what stands between fields
	texts     int    // operands that are text, if no option gives any
	inOrder   bool   // options end at the first operand
}

// An argument is an operand, or an option with its value.
type argument struct {
	option string // "" for an operand
	value  string
	index  int // of the value, in the command line
}

// arguments is a command line, sorted out.
type arguments struct {
	options []argument
	texts   []argument // in order; with a textFile option, the value names a file
	files   []argument // the other operands
}

// parse reads args as getopt_long does.
func (s grammar) parse(args []string) (a arguments) {
	for i, optionsEnded := 0, false; i < len(args); i++ {
		arg := args[i]
		switch {
		case optionsEnded || len(arg) < 2 || arg[0] != '-':
			a.files, optionsEnded = append(a.files, argument{value: arg, index: i}), optionsEnded || s.inOrder
			continue
		case arg == "--":
			optionsEnded = true
			continue
		}
		for rest := arg[1:]; rest != ""; {
			name, value, attached := "-"+rest[:1], rest[1:], len(rest) > 1
			if rest = rest[1:]; arg[1] == '-' {
				name, value, attached = strings.Cut(arg, "=")
				rest = ""
			}
			switch {
			case scan.Has(s.valued, name) && !attached && i+1 < len(args):
				i++
				value = args[i]
			case scan.Has(s.valued, name), scan.Has(s.attached, name):
				rest = ""
			case scan.Has(s.paired, name):
				i += 2
			}
			a.options = append(a.options, argument{name, value, i})
			if scan.Has(s.text, name) || scan.Has(s.textFile, name) {
				a.texts = append(a.texts, argument{name, value, i})
			}
		}
	}
	if n := min(s.texts, len(a.files)); a.texts == nil {
		a.texts, a.files = a.files[:n], a.files[n:]
	}
	return a
}

// values returns the value of each option that has one of the names.
func (a arguments) values(names string) (values []string) {
	for _, o := range a.options {
		if scan.Has(names, o.option) {
			values = append(values, o.value)
		}
	}
	return values
}

func (a arguments) has(names string) bool { return len(a.values(names)) > 0 }

// readsFile reports whether an operand names anything but standard input. Every batch
// would read that again.
func (a arguments) readsFile() bool {
	return slices.ContainsFunc(a.files, func(file argument) bool { return !isStdin(file.value) })
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isStdin(path string) bool { return path == "-" || path == "/dev/stdin" }
