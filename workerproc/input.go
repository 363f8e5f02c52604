package workerproc

import (
	"errors"
	"io"
	"slices"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/frame"
)

// errShrank is what a range past the end of its file means.
var errShrank = errors.New("an input file shrank while it was being read")

// input is the direction of a link that brings batches to the worker.
type input struct {
	fd     fdio.FD
	frames *frame.Reader
	files  []fdio.FD
}

func newInput(fd fdio.FD, files []fdio.FD) *input {
	return &input{fd: fd, frames: frame.NewReader(fd), files: files}
}

// next starts the next part of the open batch, or returns io.EOF at its end.
func (in *input) next() (kind frame.Kind, size int, err error) {
	kind, size, err = in.frames.Next()
	switch {
	case errors.Is(err, io.EOF):
		err = io.ErrUnexpectedEOF
	case err != nil, kind == frame.Data, kind == frame.Range:
	case kind == frame.End:
		err = io.EOF
	default:
		err = unexpected(kind)
	}
	return kind, size, err
}

// copyPart moves the part that next started to w.
func (in *input) copyPart(w *fdio.Writer, kind frame.Kind, size int) error {
	if kind == frame.Data {
		n, err := w.CopyPipe(in.fd, size)
		in.frames.Moved(n)
		return err
	}
	payload, err := in.frames.Payload()
	if err != nil {
		return err
	}
	r, _, err := decode[fileRange](payload)
	if err != nil || r.File < 0 || int(r.File) >= len(in.files) {
		return unexpected(kind)
	}
	err = w.CopyFile(in.files[r.File], r.Offset, int(r.Size))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errShrank
	}
	return err
}

// readAll appends the rest of the batch, which has no ranges, to dst.
func (in *input) readAll(dst []byte) ([]byte, error) {
	for {
		_, size, err := in.next()
		if errors.Is(err, io.EOF) {
			return dst, nil
		}
		if err != nil {
			return dst, err
		}
		dst = slices.Grow(dst, size)[:len(dst)+size]
		if _, err := io.ReadFull(in.frames, dst[len(dst)-size:]); err != nil {
			return dst, err
		}
	}
}

// discard skips the rest of the batch.
func (in *input) discard() error {
	for {
		if _, _, err := in.next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
