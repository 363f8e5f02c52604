package mux

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomap/gomap/internal/frame"
)

// raw returns a frame of numbers and then data.
func raw(kind frame.Kind, data string, numbers ...uint32) []byte {
	var payload []byte
	for _, n := range numbers {
		payload = binary.BigEndian.AppendUint32(payload, n)
	}
	return frame.Append(nil, kind, append(payload, data...))
}

func TestFailureUnblocksEverybodyThoughTheLinkIsStuck(t *testing.T) {
	for name, c := range map[string]struct {
		fail            func(s *Session, peer *io.PipeWriter)
		session, stream error
	}{
		"silence": {func(*Session, *io.PipeWriter) {}, ErrSilent, ErrSilent},
		"drop":    {func(_ *Session, w *io.PipeWriter) { _ = w.Close() }, io.EOF, io.ErrUnexpectedEOF},
		"garbage": {func(_ *Session, w *io.PipeWriter) { _, _ = w.Write([]byte("logout\n")) }, ErrProtocol, frame.ErrMalformed},
		"close":   {func(s *Session, _ *io.PipeWriter) { _ = s.Close() }, ErrClosed, ErrClosed},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				in, peer := io.Pipe()
				_, stuck := io.Pipe()
				s := start(t, in, stuck, Config{})
				var wg sync.WaitGroup
				for id := range uint32(3) {
					st, err := s.Open()
					check(t, err)
					write(t, peer, raw(frame.Chunk, "early", id+1))
					wg.Go(func() {
						_, err := st.Write(make([]byte, 1<<20))
						wantError(t, "Write", err, c.stream)
					})
					wg.Go(func() {
						<-st.Closed()
						got, err := io.ReadAll(st)
						if string(got) != "early" || !errors.Is(err, c.stream) {
							t.Errorf("read %q, %v; want what had arrived, then %v", got, err, c.stream)
						}
					})
				}
				idle, err := s.Open()
				check(t, err)
				wg.Go(func() {
					_, err := idle.Read(make([]byte, 1))
					wantError(t, "Read", err, c.stream)
				})
				wg.Go(func() {
					_, err := s.Accept()
					wantError(t, "Accept", err, c.session)
				})
				synctest.Wait()
				c.fail(s, peer)
				wg.Wait()
				<-s.Done()
				wantError(t, "Err", s.Err(), c.session)
				_, err = s.Open()
				wantError(t, "Open", err, c.session)
			})
		})
	}
}

func TestSilenceEndsASessionOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mute, _ := io.Pipe()
		begin := time.Now()
		<-start(t, mute, io.Discard, Config{}).Done()
		if got := time.Since(begin); got != 10*time.Second {
			t.Errorf("the peer was given %v", got)
		}
	})
}

func TestAQuietSessionLives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := pair(t, Config{}, Config{})
		mute, _ := io.Pipe()
		patient := start(t, mute, io.Discard, Config{Silence: -1})
		in, peer := io.Pipe()
		slow := start(t, in, io.Discard, Config{})
		for _, b := range raw(frame.Open, "", 1, 100) {
			time.Sleep(9 * time.Second)
			write(t, peer, []byte{b})
		}
		check(t, errors.Join(near.Err(), far.Err(), patient.Err(), slow.Err()))
	})
}

func TestALinkThatCannotBeWrittenIsStillRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, peer := io.Pipe()
		gone, out := io.Pipe()
		check(t, gone.Close())
		s := start(t, in, out, Config{Silence: -1})
		st, err := s.Open()
		check(t, err)
		synctest.Wait()
		write(t, peer, raw(frame.Chunk, "farewell", 1))
		got, err := io.ReadAll(st)
		if string(got) != "farewell" || !errors.Is(err, io.ErrUnexpectedEOF) || !errors.Is(s.Err(), io.EOF) {
			t.Errorf("read %q, %v; the session ended with %v", got, err, s.Err())
		}
	})
}

func TestProtocolErrors(t *testing.T) {
	open := raw(frame.Open, "", 1, 4)
	for name, frames := range map[string][][]byte{
		"window overrun":  {open, raw(frame.Chunk, "abc", 1), raw(frame.Chunk, "de", 1)},
		"unearned credit": {open, raw(frame.Credit, "", 1, 1)},
		"unopened stream": {open, raw(frame.Chunk, "a", 2)},
		"reopened stream": {open, open},
		"no window":       {raw(frame.Open, "", 1, 0)},
		"huge window":     {raw(frame.Open, "", 1, maxWindow+1)},
		"short frame":     {open, raw(frame.Close, "x")},
		"huge chunk":      {open, frame.AppendHeader(nil, frame.Chunk, frame.MaxSize)},
		"foreign frame":   {raw(frame.Data, "a")},
	} {
		s := start(t, bytes.NewReader(slices.Concat(frames...)), io.Discard, Config{})
		<-s.Done()
		wantError(t, name, s.Err(), ErrProtocol)
	}
}

func TestAnEchoIsNoPeer(t *testing.T) {
	r, w := io.Pipe()
	s := start(t, r, w, Config{})
	_, err := s.Open()
	check(t, err)
	<-s.Done()
	wantError(t, "Err", s.Err(), ErrProtocol)
}

func FuzzReceive(f *testing.F) {
	whole := slices.Concat(raw(frame.Open, "", 1, 9), raw(frame.Chunk, "abc", 1), raw(frame.Beat, ""), raw(frame.Close, "", 1))
	for cut := range len(whole) + 1 {
		f.Add(whole[:cut])
	}
	f.Fuzz(func(t *testing.T, link []byte) {
		s := start(t, bytes.NewReader(link), io.Discard, Config{})
		<-s.Done()
		if err := s.Err(); !errors.Is(err, io.EOF) && !errors.Is(err, ErrProtocol) {
			t.Fatalf("the session ended with %v", err)
		}
		for st, err := s.Accept(); err == nil; st, err = s.Accept() {
			if n, _ := io.Copy(io.Discard, st); n > int64(st.window) {
				t.Fatalf("%d bytes were kept for a window of %d", n, st.window)
			}
		}
	})
}
