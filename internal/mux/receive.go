package mux

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/gomap/gomap/internal/frame"
)

// readAhead lets one system call fetch many small frames, while most of a large
// chunk goes straight to its block.
const readAhead = 16 << 10

// A receiver hands the frames of a link to their streams. It waits only for the
// link, never for a stream's reader.
type receiver struct {
	*Session
	frames  *frame.Reader
	numbers [2 * numberSize]byte
}

// receive reads the link until it fails, and says why. It goes on after the
// session has ended, so that a peer which is closing too can finish writing.
func (s *Session) receive(r io.Reader) error {
	in := receiver{Session: s, frames: frame.NewReader(bufio.NewReaderSize(listener{r, &s.heard}, readAhead))}
	for {
		kind, size, err := in.frames.Next()
		if errors.Is(err, frame.ErrMalformed) {
			return fmt.Errorf("%w: %w", ErrProtocol, err)
		}
		if err != nil {
			return err
		}
		if err := in.handle(kind, size); err != nil {
			return err
		}
	}
}

func (in *receiver) handle(kind frame.Kind, size int) error {
	switch {
	case kind == frame.Beat && size == 0:
		return nil
	case kind == frame.Open && size == 2*numberSize:
		id, window, err := in.read(size)
		if err != nil {
			return err
		}
		return in.admit(id, window)
	case kind == frame.Chunk && size > numberSize && size <= numberSize+blockSize:
		st, _, err := in.target(numberSize)
		if st == nil {
			return err
		}
		b, err := readBlock(in.frames, size-numberSize)
		return errors.Join(st.deliver(b), err)
	case kind == frame.Credit && size == 2*numberSize:
		st, n, err := in.target(size)
		if st == nil {
			return err
		}
		return st.grant(n)
	case kind == frame.Close && size == numberSize:
		st, _, err := in.target(size)
		if st != nil {
			st.end(io.EOF)
			in.release(st, false)
		}
		return err
	}
	return fmt.Errorf("%w: a frame of kind %q with %d bytes", ErrProtocol, byte(kind), size)
}

// read reads a stream's id, and the number after it if size has room for one.
func (in *receiver) read(size int) (id, n uint32, err error) {
	clear(in.numbers[:])
	_, err = io.ReadFull(in.frames, in.numbers[:size])
	return binary.BigEndian.Uint32(in.numbers[:]), binary.BigEndian.Uint32(in.numbers[numberSize:]), err
}

// target is like read, but looks the stream up. A stream that has been closed is
// nil and no error, since the peer may not have known yet.
func (in *receiver) target(size int) (st *Stream, n uint32, err error) {
	id, n, err := in.read(size)
	if err != nil {
		return nil, 0, err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if id == 0 || id > in.lastID {
		return nil, 0, fmt.Errorf("%w: stream %d was never opened", ErrProtocol, id)
	}
	return in.streams[id], n, nil
}

// admit queues a stream that the peer has opened.
func (s *Session) admit(id, window uint32) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.err != nil:
		return s.err
	case s.opener:
		return fmt.Errorf("%w: both ends open streams, or the link echoes", ErrProtocol)
	case id != s.lastID+1:
		return fmt.Errorf("%w: stream %d was opened after stream %d", ErrProtocol, id, s.lastID)
	case window == 0 || window > maxWindow:
		return fmt.Errorf("%w: a window of %d bytes", ErrProtocol, window)
	case len(s.streams) == maxStreams || len(s.backlog) == maxStreams:
		return fmt.Errorf("%w: too many streams", ErrProtocol)
	}
	s.backlog = append(s.backlog, s.addStream(int(window)))
	s.arrival.Signal()
	return nil
}

// A listener notes that bytes have arrived. Any byte is a sign of life: on a slow
// link a whole frame may take long.
type listener struct {
	r     io.Reader
	heard *atomic.Bool
}

func (l listener) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if n > 0 {
		l.heard.Store(true)
	}
	return n, err
}
