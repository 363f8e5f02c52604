package script

import (
	"slices"
	"strings"
)

// Unwrap returns the command that argv runs in the end, without the wrappers
// before it, such as env, nice and timeout. The result is a suffix of argv, and
// is empty only if argv is.
func Unwrap(argv []string) []string {
	for len(argv) > 0 {
		valued, operands, ok := wrapper(base(argv[0]))
		if !ok {
			break
		}
		i := 1
		for ; i < len(argv) && (strings.HasPrefix(argv[i], "-") || isAssignment(argv[i])); i++ {
			if takesValue(argv[i], valued) {
				i++
			}
		}
		if i += operands; i >= len(argv) {
			break
		}
		argv = argv[i:]
	}
	return argv
}

// wrapper describes a program that runs the command in its arguments: the
// options that take a value, and how many operands come before the command.
func wrapper(name string) (valued string, operands int, ok bool) {
	switch name {
	case "command", "builtin", "nohup", "setsid", "busybox", "toybox", "unbuffer", "chronic":
		return "", 0, true
	case "exec":
		return "-a", 0, true
	case "env", "genv":
		return "-u -C -P -a --unset --chdir --argv0", 0, true
	case "nice", "gnice":
		return "-n --adjustment", 0, true
	case "ionice":
		return "-c -n --class --classdata", 0, true
	case "stdbuf", "gstdbuf":
		return "-i -o -e --input --output --error", 0, true
	case "time", "gtime":
		return "-f -o --format --output", 0, true
	case "sudo", "doas":
		return "-u -g -h -p -r -t -C -D -R -T -U --user --group --host --prompt --chdir", 0, true
	case "numactl":
		return "-i -m -N -C -p", 0, true
	case "gomap":
		return "-j -n -d -i -o --workers --batch --block --delimiter --input --output", 0, true
	case "timeout", "gtimeout":
		return "-k -s --kill-after --signal", 1, true
	case "flock":
		return "-w -E --timeout --conflict-exit-code", 1, true
	case "taskset", "chrt", "chroot":
		return "", 1, true
	}
	return "", 0, false
}

// takesValue reports whether the argument after arg is the value of an option.
func takesValue(arg, valued string) bool {
	names := strings.Fields(valued)
	if !strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "--") {
		return slices.Contains(names, arg)
	}
	for i := 1; i < len(arg); i++ {
		if slices.Contains(names, "-"+arg[i:i+1]) {
			return i == len(arg)-1
		}
	}
	return false
}

func isAssignment(arg string) bool {
	name, _, ok := strings.Cut(arg, "=")
	return ok && !strings.ContainsAny(name, "/ ")
}

func base(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// Program returns the name, without its directory, of the program that argv
// runs behind any wrappers, or "" if argv is empty.
func Program(argv []string) string {
	if len(argv) == 0 {
		return ""
	}
	return base(Unwrap(argv)[0])
}

// Greps reports whether argv runs a program that exits 1 only to say that
// nothing matched.
func Greps(argv []string) bool {
	switch Program(argv) {
	case "grep", "egrep", "fgrep", "ggrep", "gegrep", "gfgrep", "rg", "ag", "ack", "ugrep", "ug",
		"pcregrep", "pcre2grep", "zgrep", "zegrep", "zfgrep", "bzgrep", "xzgrep", "zstdgrep":
		return true
	case "git":
		argv = Unwrap(argv)
		return len(argv) > 1 && argv[1] == "grep"
	}
	return false
}
