package buffer

import (
	"bytes"
	"cmp"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/gomap/gomap/internal/fdio"
)

// source is a pipe that has all of its bytes already.
type source struct{ fdio.FD }

func (s source) SpliceTo(pipe fdio.FD, size int) int {
	n, _ := s.FD.SpliceTo(pipe, size)
	return max(n, 0)
}

// newSource returns random bytes, and a pipe that holds them so many to a page.
func newSource(t *testing.T, size, perPage int) (source, []byte) {
	r, w, err := fdio.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	defer w.Close()
	if w.Grow(largestPipe) < largestPipe {
		t.Skip("this user's pipes cannot grow")
	}
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for from := 0; from < size; from += perPage { // two such writes do not share a page
		if _, err := w.Write(data[from:min(from+perPage, size)]); err != nil {
			t.Fatal(err)
		}
	}
	return source{r}, data
}

func TestParkedBytesComeBackWhole(t *testing.T) {
	const size = 500 << 10
	for name, c := range map[string]struct {
		room, perPage int
		parked        int
	}{
		"full pages":                     {512 << 10, 4096, size},
		"half-empty pages":               {1 << 20, 2100, size},
		"half-empty pages, little room":  {512 << 10, 2100, 128 * 2100},
		"room for the bytes, not a pipe": {size, 4096, 0},
		"no room":                        {0, 4096, 0},
	} {
		for way, fetch := range map[string]func(*Pool, Piece) ([]byte, error){"written": written, "loaded": loaded} {
			t.Run(name+", "+way, func(t *testing.T) {
				src, want := newSource(t, size, c.perPage)
				pool := NewPool(1 << 30)
				pool.AllowParking(c.room)
				piece, err := pool.Park(src, size)
				taken := cmp.Or(c.parked, size)
				if err != nil || piece.parked() != (c.parked > 0) || piece.Footprint() != int64(taken) || pool.Used() < int64(taken) {
					t.Fatalf("Park: %v, parked %t, footprint %d, %d in use", err, piece.parked(), piece.Footprint(), pool.Used())
				}
				got, err := fetch(pool, piece)
				if rest, _ := io.ReadAll(src); err != nil || !bytes.Equal(append(got, rest...), want) {
					t.Errorf("got %d bytes that differ, %v", len(got), err)
				}
				if pool.Close(); pool.Used() != 0 || pool.parked.Load() != 0 {
					t.Errorf("afterwards %d bytes are in use, and %d in pipes", pool.Used(), pool.parked.Load())
				}
			})
		}
	}
}

func written(_ *Pool, piece Piece) ([]byte, error) {
	defer piece.Release()
	var out bytes.Buffer
	_, err := piece.WriteTo(&out)
	return out.Bytes(), err
}

func loaded(pool *Pool, piece Piece) ([]byte, error) {
	piece, err := pool.Load(piece)
	defer piece.Release()
	return bytes.Clone(piece.Bytes()), err
}

func TestParkingASourceThatEndsEarlyFails(t *testing.T) {
	src, _ := newSource(t, 300<<10, 4096)
	pool := NewPool(1 << 30)
	defer pool.Close()
	pool.AllowParking(1 << 20)
	first, _ := pool.Park(src, 600<<10)
	defer first.Release()
	rest, err := pool.Park(src, 600<<10-first.Len())
	if rest.Release(); first.Len() != 300<<10 || err == nil {
		t.Error("Park made up the missing bytes")
	}
}
