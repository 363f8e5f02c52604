package main

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// spliceThrough moves the pages of stdin to stdout without copying them, as pv
// does. That shows whether gomap reuses a buffer that it has lent.
func spliceThrough() error {
	for {
		n, err := unix.Splice(unix.Stdin, nil, unix.Stdout, nil, 1<<20, 0)
		if n <= 0 && !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("splice", err)
		}
	}
}
