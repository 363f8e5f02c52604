package protocol

import (
	"bufio"
	"io"
	"os"
	"slices"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/frame"
)

// A Link is the coordinator's end of the link to a worker. One goroutine may
// send while another receives. Sent frames wait for Flush.
type Link struct {
	stream io.ReadWriter
	out    *bufio.Writer
	ahead  *bufio.Reader // between stream and in
	in     *frame.Reader
	shared []*os.File
	nul    *nulWriter // nil unless the Spec has a NULFault
	env    []string
}

// NewLink returns a Link over any byte stream, to a worker that has the shared
// files open.
func NewLink(stream io.ReadWriter, shared []*os.File) *Link {
	ahead := bufio.NewReader(stream)
	return &Link{stream: stream, out: bufio.NewWriterSize(stream, 2*gathered), ahead: ahead, in: frame.NewReader(ahead), shared: shared}
}

// Greet sends the hello, and waits until the worker is ready. The error is a
// *Fault if the worker said why it cannot work.
func (l *Link) Greet(spec Spec) (pid int, err error) {
	if spec.Version = Version; spec.NULFault != "" {
		l.nul = new(nulWriter)
	}
	l.send(frame.Hello, encodeMessage(spec))
	_ = l.Flush() // if the link is closed, the reason may be waiting on it
	ready, err := readMessage[Ready](l.in, frame.Ready)
	if err == nil && ready.Fault != nil {
		err = ready.Fault
	}
	l.env = ready.Env
	return ready.PID, err
}

// Env returns the variables that the worker gives its commands, beyond its own.
func (l *Link) Env() []string { return l.env }

// Begin opens a batch.
func (l *Link) Begin(b Begin) { l.send(frame.Begin, b.encode()) }

// End closes a batch.
func (l *Link) End() {
	var payload []byte
	if l.nul.take() {
		payload = []byte{0}
	}
	l.send(frame.End, payload)
}

// Resume answers Receiver.Unread. The batch is open again, after the bytes that were read.
func (l *Link) Resume() { l.send(frame.Unread, nil) }

// Stop tells the worker to exit after its last result.
func (l *Link) Stop() { l.send(frame.Stop, nil) }

// Data adds bytes to the open batch. It does not release the piece.
func (l *Link) Data(piece buffer.Piece) error {
	if file, offset := piece.File(); file != nil {
		if i := slices.Index(l.shared, file); i >= 0 {
			l.send(frame.Range, encode(fileRange{int32(i), offset, int32(piece.Len())}, ""))
			return nil
		}
	}
	for from := 0; from < piece.Len(); from += LargestData {
		part := piece.Slice(from, min(from+LargestData, piece.Len()))
		err := l.data(part)
		part.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Link) data(piece buffer.Piece) error {
	_, _ = l.out.Write(frame.AppendHeader(l.out.AvailableBuffer(), frame.Data, piece.Len())) // Flush reports it
	w := io.Writer(l.out)
	if piece.Len() > gathered {
		if err := l.Flush(); err != nil {
			return err
		}
		w = l.stream
	}
	if l.nul != nil && piece.Bytes() != nil {
		_, _ = l.nul.Write(piece.Bytes()) // apart, so that its pages can still be lent
	} else if l.nul != nil {
		w = io.MultiWriter(w, l.nul)
	}
	_, err := piece.WriteTo(w)
	return err
}

func (l *Link) send(kind frame.Kind, payload []byte) {
	_, _ = l.out.Write(frame.Append(l.out.AvailableBuffer(), kind, payload)) // Flush reports it
}

// Flush sends the frames that wait, and reports any earlier failure to.
func (l *Link) Flush() error { return l.out.Flush() }

// A Receiver takes what a worker sends. An error from it ends Receive.
type Receiver interface {
	// Data must read size bytes of a result from r.
	Data(r buffer.Splicer, size int) error
	// Consumed says how many bytes of its batch the command has read.
	Consumed(n int64)
	// Unread says that too, and that the worker has dropped the rest. It waits for Link.Resume.
	Unread(consumed int64)
	// Notice passes on a remark about the batch.
	Notice(Notice)
	// End closes the result.
	End(Status) error
}

// Receive hands frames to r, and returns nil when the worker echoes the stop.
// A link that closes without the echo is a dead worker.
// For jobs, r must be a JobReceiver.
func (l *Link) Receive(r Receiver) error {
	jobs, _ := r.(JobReceiver)
	for {
		kind, size, err := l.in.Next()
		switch {
		case err != nil:
		case kind == frame.Stop:
			return nil
		case kind == frame.Data:
			err = r.Data(payload{l}, size)
		case jobs != nil && (kind == frame.Stderr || kind == frame.JobStart || kind == frame.JobEnd):
			err = l.receiveOfJob(jobs, kind, size)
		default:
			err = l.receiveNote(r, kind)
		}
		if err != nil {
			return err
		}
	}
}

// A payload is that of the frame which a link is at.
type payload struct{ link *Link }

func (p payload) Read(b []byte) (int, error) { return p.link.in.Read(b) }

// SpliceTo implements buffer.Splicer.
func (p payload) SpliceTo(pipe fdio.FD, size int) int {
	l := p.link
	stream, ok := l.stream.(buffer.Splicer)
	if !ok {
		return 0
	}
	head, _ := l.ahead.Peek(min(l.ahead.Buffered(), size)) // they are there
	n, err := pipe.Write(head)
	_, _ = l.ahead.Discard(n)
	if err == nil {
		n += stream.SpliceTo(pipe, size-n)
	}
	l.in.Moved(n)
	return n
}

func (l *Link) receiveNote(r Receiver, kind frame.Kind) error {
	payload, err := l.in.Payload()
	if err != nil {
		return err
	}
	switch kind {
	case frame.Consumed, frame.Unread:
		n, _, err := decode[int64](payload)
		if err == nil && kind == frame.Consumed {
			r.Consumed(n)
		} else if err == nil {
			r.Unread(n)
		}
		return err
	case frame.Notice:
		notice, _, err := decode[Notice](payload)
		if err == nil {
			r.Notice(notice)
		}
		return err
	case frame.End:
		status, err := decodeStatus(payload)
		if err != nil {
			return err
		}
		return r.End(status)
	}
	return frame.Unexpected(kind)
}
