//go:build !linux

package serve

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
)

func watchExit(int) fdio.FD { return fdio.None }
func argumentLimit() int    { return 256 << 10 }
func keepNiceness()         {}

// pathOf returns a path by which a command can open file. Here that takes an
// inherited descriptor, whose offset it shares.
func pathOf(file *os.File) string {
	_, _ = file.Seek(0, io.SeekStart) // a regular file can
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETFD, 0)
	return fmt.Sprintf("/dev/fd/%d", file.Fd())
}

func reopen(fdio.FD) (fdio.FD, error) { return fdio.None, errors.ErrUnsupported }
