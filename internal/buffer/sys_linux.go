package buffer

import (
	"os"

	"golang.org/x/sys/unix"
)

// preparePages asks for huge pages, and has the first cleared now: in a read, that
// would happen under the pipe's lock and hold up its writer. Both are only advice.
func preparePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
	_ = unix.Madvise(memory[:hugePage], unix.MADV_POPULATE_WRITE)
}

// UnlinkedFile returns a temporary file that never had a name, on file systems
// that can make one.
func UnlinkedFile(folder string) (*os.File, error) {
	if file, err := os.OpenFile(folder, os.O_RDWR|unix.O_TMPFILE, 0o600); err == nil {
		return file, nil
	}
	return createAndUnlink(folder)
}
