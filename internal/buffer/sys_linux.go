package buffer

import (
	"os"

	"golang.org/x/sys/unix"
)

func preferHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }

// unlinkedFile returns a temporary file that never had a name, on file systems
// that can make one.
func unlinkedFile() (*os.File, error) {
	if file, err := os.OpenFile(os.TempDir(), os.O_RDWR|unix.O_TMPFILE, 0o600); err == nil {
		return file, nil
	}
	return createAndUnlink()
}
