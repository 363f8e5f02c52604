package scan

import (
	"io/fs"
	"os"
	"strings"
)

// IsStandardStream reports whether path is a name for descriptor 0, 1 or 2, which each
// batch has to itself.
func IsStandardStream(path string) bool {
	return Has("/dev/stdin /dev/stdout /dev/stderr /dev/fd/0 /dev/fd/1 /dev/fd/2 /proc/self/fd/0 /proc/self/fd/1 /proc/self/fd/2", path)
}

// NumbersBatch reports whether text has the number of the batch or of the slot in it.
func NumbersBatch(text string) bool {
	return strings.Contains(text, "{#}") || strings.Contains(text, "{%}")
}

// IsFixedFile reports whether path names one file, whichever batch writes to it.
func IsFixedFile(path string) bool {
	return path != "" && path != "-" && !strings.HasPrefix(path, "/dev/") && !strings.ContainsAny(path, "{\x00")
}

// NamedPipe returns a reason if an argument, or an option's value, names a pipe. The
// first batch would drain it, and the others would find it empty.
func NamedPipe(args []string) (why string) {
	for _, arg := range args {
		if _, value, ok := strings.Cut(arg, "="); ok && isPipe(value) {
			arg = value
		} else if i := strings.IndexByte(arg, '/'); i > 0 && arg[0] == '-' {
			arg = arg[i:]
		}
		if isPipe(arg) {
			return arg + " is a pipe, which only one process can read"
		}
	}
	return ""
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0 && !IsStandardStream(path)
}
