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
func (p *Pool) AllowParking(capacity int) { p.mostParked.Store(int64(capacity)) }

// Park takes up to size bytes from src that are bound for a pipe. As many as there is
// room for wait in a pipe of their own, which only refers to their pages. That saves the
// copy, and the fresh pages that lending uses up. If there is no room, all are read.
//
// The Piece can be read only once and only whole, by WriteTo or by Load.
func (p *Pool) Park(src Splicer, size int) (Piece, error) {
	if l := p.park(src, size); l != nil {
		parked := p.count(&block{lot: l})
		if parked.size = l.size; l.size > 0 {
			return parked, nil
		}
		parked.Release()
	}
	return p.Read(src, size)
}

// park returns a lot with as many of the bytes as would go, or nil.
func (p *Pool) park(src Splicer, size int) *lot {
	if size < parkWorthy || p.parked.Load()+int64(size) > p.mostParked.Load() {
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
	if p.parked.Add(more) > p.mostParked.Load() || capacity > largestPipe {
		p.parked.Add(-more)
		return false
	}
	if l.fd.Grow(capacity) < capacity {
		// The user's pipes are used up, so that new ones are tiny. Commands need them more.
		p.mostParked.Store(p.parked.Add(-more) / 2)
		return false
	}
	l.capacity = capacity
	return true
}

func (p *Pool) vacate(l *lot) {
	l.fd.Close()
	p.parked.Add(-int64(l.capacity))
}
