package node

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gomap/gomap/internal/frame"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/workerproc/internal/process"
	"github.com/gomap/gomap/workerproc/protocol"
)

// readyStart is how a node's first frame starts, and no text does: a greeting is
// so short that its length starts with zeros.
const readyStart = string(frame.Ready) + "\x00\x00"

const (
	// longestQuote is how much stray text a message shows.
	longestQuote = 200
	// strayWait is how long the rest of stray text may take to arrive.
	strayWait = 200 * time.Millisecond
)

// strayText is what came on a link in place of a node's first frame.
type strayText []byte

func (t strayText) Error() string { return fmt.Sprintf("%q", []byte(t)) }

// otherVersion is the protocol version of a node that has not ours.
type otherVersion int

func (v otherVersion) Error() string {
	return fmt.Sprintf("its gomap speaks protocol %d, and this one %d (install the same version on both)", int(v), protocol.Version)
}

// greet opens the link, and fills in what is known about the node. It waits as
// long as ctx allows, since someone may be typing a password.
func (r *Remote) greet(ctx context.Context) error {
	in, out := r.launcher.fromNode, r.launcher.toNode
	defer context.AfterFunc(ctx, func() { process.ClosePipes(in) })()

	// If the launcher has gone, reading shows that, and what it printed first.
	_ = writeFrame(out, frame.Hello, encodeNote(greeting{Version: protocol.Version}))
	start, err := r.readStart()
	if err != nil {
		return err
	}
	ready, err := readGreeting(io.MultiReader(bytes.NewReader(start), in), frame.Ready)
	if err != nil {
		return err
	}
	if ready.Version != protocol.Version {
		return otherVersion(ready.Version)
	}
	sent := time.Now()
	_ = writeFrame(out, frame.Beat, nil)
	_, err = readFrame(in, frame.Beat)
	r.Hostname, r.CPUs, r.RoundTrip = ready.Hostname, max(ready.CPUs, 1), time.Since(sent)
	return err
}

// readStart reads readyStart from the link, or else returns strayText.
func (r *Remote) readStart() ([]byte, error) {
	in := r.launcher.fromNode
	start := make([]byte, len(readyStart))
	n, err := io.ReadFull(in, start)
	if n == 0 || string(start) == readyStart {
		return start, err
	}
	_ = in.SetReadDeadline(time.Now().Add(strayWait))       // a pipe has deadlines
	rest, _ := io.ReadAll(io.LimitReader(in, longestQuote)) // whatever ends it
	_ = in.SetReadDeadline(time.Time{})
	text, _, _ := bytes.Cut(append(start[:n], rest...), []byte(readyStart))
	return nil, strayText(text[:min(len(text), longestQuote)])
}

// explain ends a launcher whose greeting failed with err, and says what is wrong.
func (l *launcher) explain(err error, program string) error {
	exited := l.end(launcherGrace)
	program = template.Quote([]string{program})
	text, stray := errors.AsType[strayText](err)
	dropped := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	switch {
	case exited && l.status == protocol.StatusNotFound && stray:
		return fmt.Errorf("%s was not found on the node: %s and printed %w", program, l.fate(), text)
	case exited && l.status == protocol.StatusNotFound:
		return fmt.Errorf("%s was not found on the node: %s (install it in the PATH that %s has there)", program, l.fate(), l.name)
	case stray && exited && l.status != 0:
		return fmt.Errorf("%s before %s answered, and printed %w", l.fate(), program, text)
	case stray:
		return fmt.Errorf("text came on the link before %s answered: %w (a login script may print only to stderr, and %s must not use a terminal)", program, text, l.name)
	case dropped && exited:
		return fmt.Errorf("%s before %s answered", l.fate(), program)
	case dropped:
		return fmt.Errorf("%s closed the link before %s answered", l.name, program)
	}
	return err
}
