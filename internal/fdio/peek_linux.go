package fdio

import (
	"errors"

	"golang.org/x/sys/unix"
)

// Peek waits for the first bytes in a pipe, and returns up to size of them without
// taking them out. It returns none if fd is no pipe, or has ended.
func (fd FD) Peek(size int) []byte {
	r, w, err := Pipe()
	if err != nil {
		return nil
	}
	defer r.Close()
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, err = unix.Tee(int(fd), int(w), size, 0)
	}
	w.Close()
	start := make([]byte, size)
	n, _ := r.Read(start)
	return start[:n]
}
