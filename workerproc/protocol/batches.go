package protocol

import (
	"errors"
	"io"
	"slices"
	"time"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/frame"
)

// ErrStopped means that the coordinator has no more batches for the worker.
var ErrStopped = errors.New("the link was stopped")

// ErrPending means that the rest of a part has not arrived.
var ErrPending = errors.New("more is to come on the link")

// errShrank is what a range past the end of its file means.
var errShrank = errors.New("an input file shrank while it was being read")

// Batches is the direction of a link that reaches the worker.
type Batches struct {
	fd     fdio.FD
	frames *frame.Reader
	files  []fdio.FD
}

// NewBatches returns the Batches that come on fd, to a worker that has the shared
// files open.
func NewBatches(fd fdio.FD, files []fdio.FD) *Batches {
	return &Batches{fd: fd, frames: frame.NewReader(fd), files: files}
}

// Hello reads the message that opens the link.
func (in *Batches) Hello() (Spec, error) { return readMessage[Spec](in.frames, frame.Hello) }

// Next opens the next batch. It returns ErrStopped when no more will come.
func (in *Batches) Next() (Begin, error) {
	switch kind, _, err := in.frames.Next(); {
	case err != nil:
		return Begin{}, err
	case kind == frame.Stop:
		return Begin{}, ErrStopped
	case kind != frame.Begin:
		return Begin{}, frame.Unexpected(kind)
	}
	payload, err := in.frames.Payload()
	if err != nil {
		return Begin{}, err
	}
	return decodeBegin(payload)
}

// Readable waits up to timeout for more to arrive.
func (in *Batches) Readable(timeout time.Duration) bool { return in.fd.Readable(timeout) }

// Arrival is the watch for that.
func (in *Batches) Arrival() fdio.Watch { return in.fd.Bytes() }

// A Range is some bytes of a shared file.
type Range struct {
	File   fdio.FD
	Offset int64
	Size   int
}

// A Part is the next bytes of the open batch, and shrinks as they are moved. They wait in a
// file or, if File is fdio.None, on the link.
type Part struct {
	Range
	batches *Batches
}

// NextPart starts the next part of the open batch, or returns io.EOF or
// ErrNUL at its end.
func (in *Batches) NextPart() (Part, error) {
	switch kind, size, err := in.frames.Next(); {
	case errors.Is(err, io.EOF):
		return Part{}, io.ErrUnexpectedEOF
	case err != nil:
		return Part{}, err
	case kind == frame.Data:
		return Part{Range{File: fdio.None, Size: size}, in}, nil
	case kind == frame.Range:
		return in.filePart()
	case kind == frame.End && size > 0:
		return Part{}, ErrNUL
	case kind == frame.End:
		return Part{}, io.EOF
	default:
		return Part{}, frame.Unexpected(kind)
	}
}

func (in *Batches) filePart() (Part, error) {
	payload, err := in.frames.Payload()
	if err != nil {
		return Part{}, err
	}
	r, _, err := decode[fileRange](payload)
	if err != nil || r.File < 0 || int(r.File) >= len(in.files) {
		return Part{}, frame.Unexpected(frame.Range)
	}
	return Part{Range{in.files[r.File], r.Offset, int(r.Size)}, in}, nil
}

// OnLink returns how many of its bytes are yet to come over the link, and not from a file.
func (p *Part) OnLink() int {
	if p.File != fdio.None {
		return 0
	}
	return p.Size
}

// TryMoveTo moves what it can of the part to w, without a copy where the kernel allows,
// and never waits. It is to be called again after fdio.ErrFull and ErrPending.
func (p *Part) TryMoveTo(w *fdio.Writer) error {
	in := p.batches
	if p.File != fdio.None {
		n, err := w.TryCopy(p.File, &p.Offset, p.Size)
		if p.Size -= n; errors.Is(err, io.ErrUnexpectedEOF) {
			return errShrank
		}
		return err
	}
	stirred := in.Readable(0)
	arrived := min(in.fd.Pending(), p.Size)
	n, err := w.TryCopy(in.fd, nil, arrived)
	in.frames.Moved(n)
	switch p.Size -= n; {
	case err != nil || p.Size == 0:
		return err
	case stirred && arrived == 0:
		return io.ErrUnexpectedEOF
	}
	return ErrPending
}

// MoveTo moves the part to w, which is never full.
func (p *Part) MoveTo(w *fdio.Writer) error {
	for ; ; p.batches.Readable(fdio.Forever) {
		if err := p.TryMoveTo(w); !errors.Is(err, ErrPending) {
			return err
		}
	}
}

// ReadAll appends the rest of the batch, which has no ranges, to dst.
func (in *Batches) ReadAll(dst []byte) ([]byte, error) {
	for {
		part, err := in.NextPart()
		if errors.Is(err, io.EOF) {
			return dst, nil
		}
		if err != nil {
			return dst, err
		}
		dst = slices.Grow(dst, part.Size)[:len(dst)+part.Size]
		if _, err := io.ReadFull(in.frames, dst[len(dst)-part.Size:]); err != nil {
			return dst, err
		}
	}
}

// Discard skips the rest of the batch.
func (in *Batches) Discard() error {
	for {
		if _, err := in.NextPart(); errors.Is(err, io.EOF) || errors.Is(err, ErrNUL) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// AwaitResume skips the rest of the batch, and opens what the coordinator sends in its place.
// It reports whether the batch ended as with ErrNUL.
func (in *Batches) AwaitResume() (nul bool, _ error) {
	for {
		kind, size, err := in.frames.Next()
		if nul = nul || kind == frame.End && size > 0; err != nil || kind == frame.Unread {
			return nul, err
		}
	}
}
