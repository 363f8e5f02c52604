package node

import (
	"encoding/binary"
	"io"
	"sync"
	"time"

	"github.com/gomap/gomap/internal/frame"
)

// stall is how long the rest of a frame may take before it is asked for.
const stall = 500 * time.Microsecond

// A promptLink is an end of the link to a node that sends a heartbeat when a
// frame stalls halfway.
//
// srun forwards a kilobyte at a time with Nagle's algorithm on: the rest of a
// frame waits until its start is acknowledged, which a receiver with nothing to
// say puts off for 40 ms. The heartbeat carries the acknowledgement. Between
// frames it would do harm, by holding up the next one in the same way.
type promptLink struct {
	r       io.Reader
	header  []byte // of the frame being read, until it is whole
	payload int    // bytes of it that are still to come
	prompt  *time.Timer

	writing sync.Mutex
	w       io.Writer
}

func newPromptLink(r io.Reader, w io.Writer) *promptLink {
	l := &promptLink{r: r, w: w}
	l.prompt = time.AfterFunc(time.Hour, l.beat)
	l.prompt.Stop()
	return l
}

func (l *promptLink) Read(p []byte) (int, error) {
	if l.payload > 0 || len(l.header) > 0 {
		l.prompt.Reset(stall)
		defer l.prompt.Stop()
	}
	n, err := l.r.Read(p)
	l.follow(p[:n])
	return n, err
}

// follow keeps track of where frames end.
func (l *promptLink) follow(read []byte) {
	for len(read) > 0 {
		if l.payload > 0 {
			n := min(l.payload, len(read))
			l.payload, read = l.payload-n, read[n:]
		} else if l.header, read = append(l.header, read[0]), read[1:]; len(l.header) == frame.HeaderSize {
			l.header, l.payload = l.header[:0], int(binary.BigEndian.Uint32(l.header[1:]))
		}
	}
}

// Write takes whole frames, since a heartbeat may follow them.
func (l *promptLink) Write(frames []byte) (int, error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.w.Write(frames)
}

func (l *promptLink) beat() {
	if l.writing.TryLock() { // or else a write does as well
		defer l.writing.Unlock()
		_ = writeFrame(l.w, frame.Beat, nil) // the session's next write fails too
	}
}
