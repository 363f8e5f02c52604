package sink

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gomap/gomap/internal/script"
)

// wasClosed reports whether file is a stdout that was closed when the process
// started. Go's runtime hides that, by opening /dev/null there for reading and
// writing. So do Python and daemons when they discard output, and nothing in this
// process tells the two apart. But a shell opens it for writing only, so where the
// parent is a shell or has no stdout either, and cannot have handed one down, it is
// the runtime's. The exception is a daemon's `<>/dev/null >&0`.
func wasClosed(file *os.File) bool {
	if file != os.Stdout || !isTwoWayNull("/proc/self/fd/1") || isTwoWayNull("/proc/self/fd/0") || os.Getppid() <= 1 {
		return false
	}
	parent := "/proc/" + strconv.Itoa(os.Getppid())
	open, _ := filepath.Glob(parent + "/fd/*") // the pattern is well formed
	program, err := os.Readlink(parent + "/exe")
	return err == nil && !slices.ContainsFunc(open, isTwoWayNull) &&
		(script.DialectOf(program) != 0 || !slices.Contains(open, parent+"/fd/1"))
}

// isTwoWayNull takes the link in /proc of a descriptor, whose mode is that of its access.
func isTwoWayNull(link string) bool {
	if target, _ := os.Readlink(link); target != os.DevNull {
		return false
	}
	info, err := os.Lstat(link)
	return err == nil && info.Mode().Perm()&0o600 == 0o600
}
