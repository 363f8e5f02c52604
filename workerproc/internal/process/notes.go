package process

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/script"
)

// The descriptor for notes keeps clear of those that scripts use by number, as far as the limit allows.
const usualNotes, lowestNotes = 23, 10

// NotesPipe returns a pipe whose writing end every later command inherits, and the variable
// that tells a watched script of it.
func NotesPipe() (r, w fdio.FD, variable string, err error) {
	r, private, err := fdio.Pipe()
	if err != nil {
		return fdio.None, fdio.None, "", err
	}
	defer private.Close()
	fd, err := unix.FcntlInt(uintptr(private), unix.F_DUPFD, usualNotes)
	if err != nil {
		fd, err = unix.FcntlInt(uintptr(private), unix.F_DUPFD, lowestNotes)
	}
	if err != nil { // it is EINVAL under a lower limit
		r.Close()
		return fdio.None, fdio.None, "", unix.EMFILE
	}
	return r, fdio.FD(fd), fmt.Sprint(script.NotesVariable, "=/dev/fd/", fd), nil
}
