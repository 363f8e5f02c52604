package sink

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/compression"
	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// An outFile is somewhere that a run writes: its output, or its rejects.
type outFile struct {
	name    string
	file    *os.File // nil for a writer that is no file
	ours    bool     // we opened it
	regular bool
	pipe    bool

	direct io.Writer     // for large pieces
	small  *bufio.Writer // in front of direct
	zip    *compression.Writer
}

// wrapOutput returns the caller's writer as an outFile.
func wrapOutput(w io.Writer) *outFile {
	o := &outFile{name: "the output", direct: w}
	if w == nil {
		o.direct = io.Discard
	}
	if o.file, _ = w.(*os.File); o.file != nil {
		info, err := o.file.Stat()
		o.regular = err == nil && info.Mode().IsRegular()
		fd := fdio.Of(o.file)
		capacity := fd.Grow(span.Size)
		o.direct, o.pipe = fdio.NewWriter(fd, capacity), capacity > 0
	}
	o.small = bufio.NewWriterSize(o.direct, 32<<10)
	return o
}

// openOutput opens and locks a file, and leaves its contents alone.
func openOutput(path string) (*outFile, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, failure.Cannot("write", failure.Name(path), err)
	}
	o := wrapOutput(file)
	o.name, o.ours = failure.Name(path), true
	// A file system without locks gives another error, and we do without.
	if o.regular && errors.Is(unix.Flock(int(fdio.Of(file)), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		o.abandon()
		return nil, fmt.Errorf("another gomap is writing %s", o.name)
	}
	if kind := compression.ByName(path); kind != compression.None {
		o.zip = compression.NewWriter(kind, o.direct, machine.CPUs())
		o.direct = o.zip
		o.small.Reset(o.zip)
	}
	return o, nil
}

// truncate cuts a regular file to size, and goes on from there.
func (o *outFile) truncate(size int64) error {
	if o == nil || !o.regular || !o.ours {
		return nil
	}
	if info, err := o.file.Stat(); err != nil || info.Size() != size {
		if err := o.file.Truncate(size); err != nil {
			return o.explain(err)
		}
	}
	_, err := o.file.Seek(size, io.SeekStart)
	return o.explain(err)
}

func (o *outFile) write(p []byte) error { return o.writePiece(buffer.Static(p)) }

func (o *outFile) writePiece(piece buffer.Piece) error {
	w := io.Writer(o.small)
	if piece.Len() >= o.small.Size() {
		if err := o.flush(); err != nil {
			return err
		}
		w = o.direct
	}
	_, err := piece.WriteTo(w)
	return o.explain(err)
}

func (o *outFile) flush() error {
	if o == nil {
		return nil
	}
	return o.explain(o.small.Flush())
}

// mark writes out all that is buffered, and returns a size that the file can
// later be cut to.
func (o *outFile) mark() (size int64, err error) {
	if o == nil {
		return 0, nil
	}
	if err = o.small.Flush(); err == nil && o.zip != nil {
		err = o.zip.Flush()
	}
	if err == nil {
		size, err = o.file.Seek(0, io.SeekCurrent)
	}
	return size, o.explain(err)
}

func (o *outFile) sync() error {
	if o == nil {
		return nil
	}
	return o.explain(o.file.Sync())
}

// end writes all that is buffered. An empty compressed file is not a valid one,
// so unless the file has content, it gets an empty member.
func (o *outFile) end(hasContent bool) error {
	if o == nil {
		return nil
	}
	err := o.small.Flush()
	if o.zip != nil && hasContent {
		err = cmp.Or(err, o.zip.Flush())
	} else if o.zip != nil {
		err = cmp.Or(err, o.zip.Close())
	}
	o.zip = nil
	return o.explain(err)
}

func (o *outFile) close() error {
	switch {
	case o != nil && o.ours:
		return o.explain(o.file.Close())
	case o != nil && o.regular: // NFS and quotas report some errors only on a close
		if spare, err := unix.FcntlInt(uintptr(fdio.Of(o.file)), unix.F_DUPFD_CLOEXEC, 0); err == nil {
			return o.explain(unix.Close(spare))
		}
	}
	return nil
}

func (o *outFile) abandon() { _ = o.close() }

func (o *outFile) explain(err error) error {
	_, unreadable := errors.AsType[*buffer.ReadError](err)
	switch {
	case err == nil, unreadable:
		return err
	case errors.Is(err, syscall.EPIPE):
		return failure.ErrReaderLeft
	}
	return failure.Cannot("write", o.name, err)
}
