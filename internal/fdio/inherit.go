package fdio

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// CanInherit reports whether a command can use file as it is: a regular file, or a pipe
// that blocks, as commands expect.
func CanInherit(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Mode().Type() != fs.ModeNamedPipe {
		return err == nil && info.Mode().IsRegular()
	}
	flags, err := unix.FcntlInt(uintptr(Of(file)), unix.F_GETFL, 0)
	return err == nil && flags&unix.O_NONBLOCK == 0
}

// PipeToCommand is os.Pipe, with a reading end that a command can inherit.
func PipeToCommand() (r, w *os.File, err error) {
	if r, w, err = os.Pipe(); err == nil {
		err = unix.SetNonblock(int(Of(r)), false)
	}
	return r, w, err
}
