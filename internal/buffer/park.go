package buffer

import (
	"io"
	"math/bits"

	"github.com/gomap/gomap/internal/fdio"
)

const (
	// parkWorthy is the size below which a copy costs little more than a pipe.
	parkWorthy = 192 << 10
	// largestPipe is what Linux allows by default.
	largestPipe = 1 << 20
)

// A Splicer is a reader whose bytes can also be moved without a copy.
type Splicer interface {
	io.Reader
	// SpliceTo moves up to size bytes to a pipe, and waits for them if need be. It
	// stops short when the pipe is full, or at any error, which Read then reports.
	SpliceTo(pipe fdio.FD, size int) int
}

// A lot is a pipe in which one piece is parked.
type lot struct {
	fd       fdio.FD
	capacity int
	size     int
}

// AllowParking lets p have pipes of so many bytes of capacity at a time.
func (p *Pool) AllowParking(capacity int) { p.parking.Store(int64(capacity)) }

// Park takes size bytes from src that are bound for a pipe. If there is room they
// wait in a pipe of their own, which only refers to their pages. That saves the
// copy, and the fresh pages that lending uses up. Otherwise they are read.
//
// The Piece can be read only once and only whole, by WriteTo or by Load.
func (p *Pool) Park(src Splicer, size int) (Piece, error) {
	rest := io.Reader(src)
	if l := p.park(src, size); l != nil {
		parked := p.count(&block{lot: l})
		if parked.size = l.size; l.size == size {
			return parked, nil
		}
		defer parked.Release()
		rest = io.MultiReader(l.fd, src)
	}
	return p.Read(rest, size)
}

// park returns a lot with as many of the bytes as would go, or nil.
func (p *Pool) park(src Splicer, size int) *lot {
	if size < parkWorthy || p.parking.Load() < int64(size) {
		return nil
	}
	r, w, err := fdio.Pipe()
	if err != nil {
		return nil
	}
	defer w.Close()
	// A pipe holds pages, which may be part empty, so it may have to grow again.
	l := &lot{fd: r}
	for capacity := 1 << bits.Len(uint(size-1)); l.size < size && p.widen(l, capacity); capacity *= 2 {
		l.size += src.SpliceTo(w, size-l.size)
	}
	return l
}

// widen gives l that capacity, if both we and the kernel can spare it.
func (p *Pool) widen(l *lot, capacity int) bool {
	more := int64(capacity - l.capacity)
	if p.parking.Add(-more) < 0 || capacity > largestPipe || l.fd.Grow(capacity) < capacity {
		p.parking.Add(more)
		return false
	}
	l.capacity = capacity
	return true
}

func (p *Pool) vacate(l *lot) {
	l.fd.Close()
	p.parking.Add(int64(l.capacity))
}
