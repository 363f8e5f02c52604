package known

import (
	"os"
	"strings"
)

// options lists the options of a program that keep it per-record, separated by
// spaces. Any other option, abbreviations included, makes it one batch.
type options struct {
	plain  string // they take no value, or one only after "="
	valued string // they take a value
	paired string // they take two
}

// arguments is a command line that has only harmless options.
type arguments struct {
	options  []option
	operands []string
}

type option struct{ name, value string }

// parse reads args as getopt_long does. If it meets an option that is not
// listed it returns a reason that names it.
func (o options) parse(args []string) (a arguments, why string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			a.operands = append(a.operands, args[i+1:]...)
			break
		}
		if len(arg) < 2 || arg[0] != '-' {
			a.operands = append(a.operands, arg)
			continue
		}
		for rest := arg[1:]; rest != ""; {
			name, value, attached := "-"+rest[:1], rest[1:], len(rest) > 1
			rest = rest[1:]
			if arg[1] == '-' {
				name, value, attached = strings.Cut(arg, "=")
				rest = ""
			}
			switch {
			case has(o.valued, name):
				if !attached && i+1 < len(args) {
					i++
					value = args[i]
				}
				rest = ""
			case has(o.paired, name):
				i += 2
			case !has(o.plain, name):
				return a, name + " " + needsAll
			}
			a.options = append(a.options, option{name, value})
		}
	}
	return a, ""
}

// filter is the whole rule for a program whose operands are all input files.
func (o options) filter(args []string) (why string) {
	a, why := o.parse(args)
	if why != "" {
		return why
	}
	return onlyStdin(a.operands)
}

// values returns the value of each option that has one of the names.
func (a arguments) values(names string) (values []string) {
	for _, o := range a.options {
		if has(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

func (a arguments) has(names string) bool { return len(a.values(names)) > 0 }

// program returns the code that sed or awk would run, from the options named in
// inline and file or else from the first operand, and the operands that remain.
func (a arguments) program(inline, file string) (code string, operands []string, why string) {
	var parts []string
	for _, o := range a.options {
		switch {
		case has(inline, o.name):
			parts = append(parts, o.value)
		case has(file, o.name):
			text, why := readProgram(o.value)
			if why != "" {
				return "", nil, why
			}
			parts = append(parts, text)
		}
	}
	if parts == nil && len(a.operands) > 0 {
		return a.operands[0], a.operands[1:], ""
	}
	return strings.Join(parts, "\n"), a.operands, ""
}

// onlyStdin returns a reason if files names anything but standard input: every
// batch would read that file again.
func onlyStdin(files []string) (why string) {
	for _, file := range files {
		if file != "-" && file != "/dev/stdin" {
			return "reads a file besides its input"
		}
	}
	return ""
}

const (
	maxProgram = 256 << 10
	unreadable = "has a program that gomap cannot check"
)

// readProgram returns the text of a small regular file. It opens nothing else,
// since reading a pipe would take the program from the command.
func readProgram(path string) (text, why string) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxProgram || isStandardStream(path) {
		return "", unreadable
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", unreadable
	}
	return string(data), ""
}

// with is the reason for a program that uses a feature that spans records.
func with(feature string) string { return "with " + feature + " " + needsAll }
