package mux

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func start(t testing.TB, r io.Reader, w io.Writer, c Config) *Session {
	s := New(r, w, c)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// pair joins two sessions in memory, as a synctest bubble needs.
func pair(t testing.TB, near, far Config) (*Session, *Session) {
	upR, upW := io.Pipe()
	downR, downW := io.Pipe()
	return start(t, downR, upW, near), start(t, upR, downW, far)
}

// pipePair joins two sessions with the system's pipes.
func pipePair(t testing.TB, c Config) (*Session, *Session) {
	upR, upW, err := os.Pipe()
	check(t, err)
	downR, downW, err := os.Pipe()
	check(t, err)
	return start(t, downR, upW, c), start(t, upR, downW, Config{})
}

func connect(t testing.TB, near, far *Session) (*Stream, *Stream) {
	t.Helper()
	a, err := near.Open()
	check(t, err)
	b, err := far.Accept()
	check(t, err)
	return a, b
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, w io.Writer, p []byte) {
	t.Helper()
	_, err := w.Write(p)
	check(t, err)
}

func wantError(t testing.TB, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// pieces calls f with sizes from one byte to several blocks, until f is done.
func pieces(rng *rand.Rand, f func(size int) (done bool)) {
	for !f(1 + rng.IntN(1<<rng.IntN(19))) {
	}
}

func TestEveryStreamEchoesItsOwnBytes(t *testing.T) {
	for seed := range uint64(28) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			window := []int{1, 7, 1000, blockSize - 1, blockSize, blockSize + 1, 4 << 20}[seed%7]
			near, far := pipePair(t, Config{Window: window})
			var wg sync.WaitGroup
			for i := range uint64(1 + rng.IntN(8)) {
				a, b := connect(t, near, far)
				data := make([]byte, rng.IntN(min(200*window, 600<<10)))
				_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(i)}).Read(data)
				wg.Go(func() {
					rest := data
					pieces(rand.New(rand.NewPCG(seed, 2*i+1)), func(size int) bool {
						n, err := a.Write(rest[:min(size, len(rest))])
						wantError(t, "write", err, nil)
						rest = rest[n:]
						return len(rest) == 0 || err != nil
					})
				})
				wg.Go(func() {
					_, err := io.CopyN(b, b, int64(len(data)))
					wantError(t, "echo", errors.Join(err, b.Close()), nil)
				})
				wg.Go(func() {
					var got []byte
					buf := make([]byte, 1<<18)
					pieces(rand.New(rand.NewPCG(seed, 2*i+2)), func(size int) bool {
						n, err := a.Read(buf[:size])
						got = append(got, buf[:n]...)
						if err != nil {
							wantError(t, "read", err, io.EOF)
						}
						return err != nil
					})
					if !bytes.Equal(got, data) {
						t.Errorf("stream %d: sent %d bytes, and %d others came back", i, len(data), len(got))
					}
				})
			}
			wg.Wait()
			check(t, errors.Join(near.Err(), far.Err()))
		})
	}
}

func TestAFullStreamHoldsUpOnlyItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const window = 1 << 20
		near, far := pair(t, Config{Window: window}, Config{Window: 1})
		full, unread := connect(t, near, far)
		go func() {
			n, err := full.Write(make([]byte, 3*window))
			if n != window || !errors.Is(err, io.ErrClosedPipe) {
				t.Errorf("Write = %d, %v; want one window and a closed pipe", n, err)
			}
		}()
		synctest.Wait()

		a, b := connect(t, near, far)
		write(t, a, []byte("past"))
		check(t, a.Close())
		if got, err := io.ReadAll(b); string(got) != "past" || err != nil {
			t.Errorf("the other stream read %q, %v", got, err)
		}
		check(t, unread.Close())
		<-full.Closed()
		synctest.Wait()
	})
}

func TestClosingAStream(t *testing.T) {
	near, far := pipePair(t, Config{})
	a, b := connect(t, near, far)
	write(t, a, []byte("last words"))
	check(t, a.Close())
	_, _ = b.Write([]byte("may cross the Close on the link"))

	<-b.Closed()
	_, err := b.Write([]byte("x"))
	wantError(t, "write after the peer's Close", err, io.ErrClosedPipe)
	if got, err := io.ReadAll(b); string(got) != "last words" || err != nil {
		t.Errorf("read %q, %v", got, err)
	}
	_, err = a.Read(make([]byte, 1))
	wantError(t, "read after Close", err, ErrClosed)

	check(t, errors.Join(a.Close(), b.Close(), near.Err(), far.Err()))
	connect(t, near, far)
	for _, s := range []*Session{near, far} {
		s.mu.Lock()
		if len(s.streams) != 1 {
			t.Errorf("%d streams are kept, want only the open one", len(s.streams))
		}
		s.mu.Unlock()
	}
}

func TestClosingASessionSendsWhatWasWritten(t *testing.T) {
	near, far := pipePair(t, Config{})
	a, err := near.Open()
	check(t, err)
	write(t, a, make([]byte, 1<<20))
	check(t, near.Close())
	wantError(t, "this end", near.Err(), ErrClosed)

	<-far.Done()
	wantError(t, "the other end", far.Err(), io.EOF)
	b, err := far.Accept()
	check(t, err)
	if n, err := io.Copy(io.Discard, b); n != 1<<20 || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("read %d bytes, %v; want all, and no clean end", n, err)
	}
}

func TestOnlyOneEndOpens(t *testing.T) {
	near, far := pipePair(t, Config{})
	connect(t, near, far)
	if _, err := far.Open(); err == nil {
		t.Error("the accepting end opened a stream")
	}
}

// A gate is a link that counts writes, and takes none until it is opened.
type gate struct {
	open   chan struct{}
	writes atomic.Int32
}

func (g *gate) Write(p []byte) (int, error) {
	<-g.open
	g.writes.Add(1)
	return len(p), nil
}

func TestSmallWritesShareASystemCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := io.Pipe()
		link := &gate{open: make(chan struct{})}
		s := start(t, r, link, Config{})
		for range 500 {
			st, err := s.Open()
			check(t, err)
			write(t, st, []byte("a record\n"))
		}
		close(link.open)
		synctest.Wait()
		if n := link.writes.Load(); n < 1 || n > 2 {
			t.Errorf("the link was written %d times, want 1 or 2", n)
		}
	})
}

func TestTinyChunksShareBlocks(t *testing.T) {
	var q buffer
	for range blockSize + 1 {
		b, err := readBlock(bytes.NewReader([]byte{1}), 1)
		check(t, err)
		q.push(b)
	}
	if q.head.next != q.tail || q.tail.end != 1 {
		t.Error("a block and a byte take more than two blocks")
	}
	if n := q.read(make([]byte, 2*blockSize)); n != blockSize+1 || q != (buffer{}) {
		t.Errorf("read %d bytes, leaving %v", n, q)
	}
}

func BenchmarkThroughput(b *testing.B) {
	for _, size := range []int{64, 1 << 20} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			near, far := pipePair(b, Config{})
			w, r := connect(b, near, far)
			drained := make(chan struct{})
			go func() {
				defer close(drained)
				for buf := make([]byte, blockSize); ; {
					if _, err := r.Read(buf); err != nil {
						return
					}
				}
			}()
			data := make([]byte, size)
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := w.Write(data); err != nil {
					b.Fatal(err)
				}
			}
			check(b, w.Close())
			<-drained
		})
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	near, far := pipePair(b, Config{})
	st, echo := connect(b, near, far)
	go func() { _, _ = io.Copy(echo, echo) }()
	buf := make([]byte, 1)
	for b.Loop() {
		write(b, st, buf)
		_, err := st.Read(buf)
		check(b, err)
	}
}
