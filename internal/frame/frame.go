// Package frame is the wire format of a link: a kind, a length, and that many
// bytes. The length comes first, so no payload can pass for a sentinel.
package frame

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// Kind says what a frame's payload means.
type Kind byte

// The frames of a link to a worker. docs/architecture.md gives their payloads.
const (
	Hello    Kind = 'H' // opens a link: the protocol version, and what to run
	Ready    Kind = 'R' // answers Hello
	Begin    Kind = 'B' // opens a batch
	Data     Kind = 'D' // bytes of a batch or of a result
	Range    Kind = 'F' // bytes of a batch, as a range of a shared file
	Consumed Kind = 'C' // how much of the batch the command has read
	Unread   Kind = 'U' // the rest of the batch was dropped; it is echoed before what takes its place
	Notice   Kind = 'N' // something that the user should know meanwhile
	Stderr   Kind = 'W' // bytes of a job's stderr, in a result
	JobStart Kind = 'J' // in a result, before the output of a job
	JobEnd   Kind = 'K' // and after it, with its status
	End      Kind = 'E' // sentinel: closes a batch, or a result with its status
	Stop     Kind = 'S' // sentinel: closes the link, and is echoed
)

// The frames of a link to a node, which carries the links of its workers.
const (
	Open   Kind = 'o' // opens a stream
	Chunk  Kind = 'd' // bytes of a stream
	Credit Kind = 'c' // room for more bytes of a stream
	Close  Kind = 'x' // closes a stream
	Beat   Kind = 'b' // a sign of life
)

const (
	// HeaderSize is the size of a frame without its payload.
	HeaderSize = 5
	// MaxSize bounds a payload, so that a damaged length costs little memory.
	MaxSize = 16 << 20
)

// ErrMalformed means that the bytes on a link are not frames.
var ErrMalformed = errors.New("malformed frame")

// Unexpected returns the error for a frame that is out of place.
func Unexpected(kind Kind) error {
	return fmt.Errorf("%w: unexpected kind %q", ErrMalformed, byte(kind))
}

// AppendHeader appends the header of a frame with size bytes of payload.
func AppendHeader(dst []byte, kind Kind, size int) []byte {
	return binary.BigEndian.AppendUint32(append(dst, byte(kind)), uint32(size))
}

// Append appends a whole frame.
func Append(dst []byte, kind Kind, payload []byte) []byte {
	return append(AppendHeader(dst, kind, len(payload)), payload...)
}

// A Reader reads frames one after another. It never reads ahead, so a caller
// may move a payload straight from the underlying pipe.
type Reader struct {
	r      io.Reader
	left   int
	header [HeaderSize]byte
}

// NewReader returns a Reader of the frames in r.
func NewReader(r io.Reader) *Reader { return &Reader{r: r} }

// Next skips what is left of the current frame and starts the next. It returns
// io.EOF only between frames.
func (r *Reader) Next() (kind Kind, size int, err error) {
	if r.left > 0 {
		if _, err := io.Copy(io.Discard, r); err != nil {
			return 0, 0, err
		}
	}
	if _, err := io.ReadFull(r.r, r.header[:]); err != nil {
		return 0, 0, err
	}
	kind = Kind(r.header[0])
	length := binary.BigEndian.Uint32(r.header[1:])
	if !kind.valid() || length > MaxSize {
		return 0, 0, fmt.Errorf("%w: it starts with %q", ErrMalformed, r.header[:])
	}
	r.left = int(length)
	return kind, r.left, nil
}

// Read reads from the current payload, and returns io.EOF at its end.
func (r *Reader) Read(p []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	n, err := r.r.Read(p[:min(len(p), r.left)])
	r.left -= n
	if errors.Is(err, io.EOF) && r.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// Payload returns the rest of the current payload.
func (r *Reader) Payload() ([]byte, error) {
	p := make([]byte, r.left)
	_, err := io.ReadFull(r, p)
	return p, err
}

// Expect returns the payload of the next frame, which must be of the given kind.
func (r *Reader) Expect(want Kind) ([]byte, error) {
	kind, _, err := r.Next()
	if err != nil {
		return nil, err
	}
	if kind != want {
		return nil, Unexpected(kind)
	}
	return r.Payload()
}

// Moved records that the caller took n bytes of the current payload from the
// underlying reader itself.
func (r *Reader) Moved(n int) { r.left -= n }

func (k Kind) valid() bool {
	switch k {
	case Hello, Ready, Begin, Data, Range, Consumed, Unread, Notice, Stderr, JobStart, JobEnd, End, Stop, Open, Chunk, Credit, Close, Beat:
		return true
	}
	return false
}
