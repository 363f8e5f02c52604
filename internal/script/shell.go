package script

import "strings"

// A Dialect is a family of shell languages.
type Dialect int

// The dialects that gomap tells apart.
const (
	POSIX   Dialect = iota + 1 // sh, dash, ash: no arrays can be assumed
	Bash                       // bash
	Korn                       // ksh, mksh
	Zsh                        // zsh
	Foreign                    // fish, csh and others whose scripts gomap cannot read
)

// DialectOf returns the dialect of the shell at path, or 0 if it is no shell.
func DialectOf(path string) Dialect {
	switch strings.TrimRight(base(path), "0123456789.-") {
	case "sh", "dash", "ash", "hush", "posh", "yash":
		return POSIX
	case "bash", "rbash":
		return Bash
	case "ksh", "mksh", "lksh", "oksh", "pdksh":
		return Korn
	case "zsh":
		return Zsh
	case "fish", "csh", "tcsh", "rc", "nu", "elvish", "xonsh", "pwsh":
		return Foreign
	}
	return 0
}

// FunctionVariable returns the name of the variable in which bash exports a function.
func FunctionVariable(name string) string { return "BASH_FUNC_" + name + "%%" }

// A Call locates `SHELL -c SCRIPT` in a command line.
type Call struct {
	Dialect Dialect
	Shell   int // index of the shell's name
	Script  int // index of the script; the length of the command line if it ends before one
}

// Find returns the first call of a shell with -c in argv. It looks at every
// position, so it sees through any wrapper, `docker run IMAGE` included; compare
// with [Unwrap] to learn whether the shell is the command itself.
func Find(argv []string) (Call, bool) {
	if Greps(argv) {
		return Call{}, false // `grep bash -c FILE` counts lines
	}
	for i, arg := range argv {
		if dialect := DialectOf(arg); dialect != 0 {
			if n, ok := FirstOperand(argv[i+1:], dialect); ok {
				return Call{Dialect: dialect, Shell: i, Script: i + 1 + n}, true
			}
		}
	}
	return Call{}, false
}

// FirstOperand returns the index of the first operand among a shell's arguments,
// and whether -c makes it a script.
func FirstOperand(args []string, dialect Dialect) (i int, isScript bool) {
	for ; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--" || arg == "-":
			return i + 1, isScript
		case dialect == Foreign && strings.HasPrefix(arg, "--command="):
			return i, true
		case dialect == Foreign && strings.EqualFold(strings.TrimLeft(arg, "-"), "command"):
			return i + 1, true
		case arg == "--rcfile" || arg == "--init-file" || arg == "--emulate":
			i++
		case strings.HasPrefix(arg, "--"):
		case strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+"):
			isScript = isScript || strings.Contains(arg, "c")
			i += strings.Count(arg, "o") + strings.Count(arg, "O") // each takes an option's name
		default:
			return i, isScript
		}
	}
	return len(args), isScript
}
