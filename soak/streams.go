package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"
)

// streams are the far ends of gomap's stdin, stdout and stderr.
type streams struct {
	theirs  [3]*os.File
	pumping sync.WaitGroup

	// These may be read after wait.
	stdout, stderr bytes.Buffer
	stalled, left  bool
}

// openStreams starts the producer and the readers. The caller calls handOver.
func (t *trial) openStreams() (*streams, error) {
	s := new(streams)
	err := errors.Join(s.openStdin(t), s.openStdout(t), s.pipeFrom(2, func(r io.Reader) { _, _ = s.stderr.ReadFrom(r) }))
	if err != nil {
		s.handOver()
		return nil, err
	}
	return s, nil
}

func (s *streams) openStdin(t *trial) (err error) {
	switch t.source {
	case fromFiles:
		s.theirs[0], err = os.Open(os.DevNull)
	case fromStdin:
		s.theirs[0], err = os.Open(t.path(t.files[0].name))
	case fromPipe:
		var w *os.File
		if s.theirs[0], w, err = os.Pipe(); err == nil {
			s.pumping.Go(func() { produce(w, t.contents(t.files[0]), t.burst) })
		}
	}
	return err
}

func (s *streams) openStdout(t *trial) (err error) {
	switch t.sink {
	case toPipe:
		err = s.pipeFrom(1, func(r io.Reader) { s.consume(r, t.adversity) })
	case toFile: // so that anything printed there is seen
		err = s.pipeFrom(1, func(r io.Reader) { _, _ = s.stdout.ReadFrom(r) })
	case toStdout:
		s.theirs[1], err = os.Create(t.path(t.output))
	case toAppended:
		s.theirs[1], err = os.OpenFile(t.path(t.output), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	case toFullDisk:
		s.theirs[1], err = os.OpenFile("/dev/full", os.O_WRONLY, 0)
	}
	return err
}

func (s *streams) pipeFrom(fd int, read func(io.Reader)) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	s.theirs[fd] = w
	s.pumping.Go(func() {
		defer r.Close()
		read(r)
	})
	return nil
}

// handOver closes our copies of gomap's ends.
func (s *streams) handOver() {
	for _, file := range s.theirs {
		_ = file.Close() // nothing was written through it, and nil is harmless
	}
}

// wait returns once no process holds the pipes.
func (s *streams) wait() { s.pumping.Wait() }

// produce writes data in bursts that end anywhere, until gomap stops reading.
func produce(w io.WriteCloser, data []byte, burst int) {
	defer w.Close()
	if burst == 0 {
		_, _ = w.Write(data)
		return
	}
	for chunk := range slices.Chunk(data, burst) {
		if _, err := w.Write(chunk); err != nil {
			return
		}
		time.Sleep(time.Duration(1+int(chunk[0])%25) * time.Millisecond)
	}
}

// consume reads the output, stalling or leaving where a says.
func (s *streams) consume(r io.Reader, a adversity) {
	if a.leaveAfter > 0 {
		rest := &io.LimitedReader{R: r, N: int64(a.leaveAfter - 1)}
		defer func() { s.left = rest.N == 0 }()
		r = rest
	}
	if a.stall > 0 {
		if _, err := io.CopyN(&s.stdout, r, int64(a.stallAt)); err == nil {
			s.stalled = true
			time.Sleep(a.stall)
		}
	}
	_, _ = s.stdout.ReadFrom(r) // what is missing will show
}
