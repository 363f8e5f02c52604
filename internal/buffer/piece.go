// Package buffer holds the bytes that wait between input and output: in
// counted memory whose pages may be lent to a pipe, parked in a pipe, or in a file.
package buffer

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gomap/gomap/internal/fdio"
)

// A Piece is a run of bytes in memory, in a pipe or in a file. It holds one
// reference to its storage, which its owner must Release exactly once.
type Piece struct {
	data   []byte // nil unless the bytes are in memory
	file   *os.File
	offset int64
	size   int
	block  *block // nil if the storage belongs to someone else
	onLoan bool   // see Loans
}

// A block is storage that pieces share.
type block struct {
	pool   *Pool
	memory []byte
	mapped bool     // memory is outside the Go heap
	spool  *os.File // in place of memory
	lot    *lot     // likewise
	refs   atomic.Int32
	lent   atomic.Bool
}

// footprint returns the memory that b takes, ours or the kernel's.
func (b *block) footprint() int64 {
	if b.lot != nil {
		return int64(b.lot.size)
	}
	return int64(cap(b.memory))
}

// Static returns a Piece of data, which must not change. It is not counted.
func Static(data []byte) Piece { return Piece{data: data, size: len(data)} }

// Range returns a Piece of a file that stays open as long as the Piece is used.
func Range(file *os.File, offset int64, size int) Piece {
	return Piece{file: file, offset: offset, size: size}
}

// Len returns the number of bytes.
func (p Piece) Len() int { return p.size }

// Bytes returns the bytes of a Piece in memory. They are valid until Release.
func (p Piece) Bytes() []byte { return p.data }

// Footprint returns the memory that the bytes take, ours or the kernel's.
func (p Piece) Footprint() int64 {
	if p.file != nil {
		return 0
	}
	return int64(p.size)
}

func (p Piece) parked() bool { return p.block != nil && p.block.lot != nil }

// File returns the file that has the bytes, if one does.
func (p Piece) File() (file *os.File, offset int64) { return p.file, p.offset }

// Slice returns bytes from to to, with a reference of its own.
func (p Piece) Slice(from, to int) Piece {
	if p.block != nil {
		p.block.refs.Add(1)
	}
	if p.file == nil {
		p.data = p.data[from:to]
	}
	p.offset += int64(from)
	p.size = to - from
	return p
}

// Hold returns the same bytes with a reference of its own.
func (p Piece) Hold() Piece { return p.Slice(0, p.size) }

// Release gives up the Piece.
func (p Piece) Release() {
	if p.block != nil && p.block.refs.Add(-1) == 0 {
		p.block.pool.free(p.block)
	}
}

// A Lender can take pages without copying them, if they never change again.
type Lender interface {
	Lend(p []byte) (int, error)
}

// WriteTo implements io.WriterTo. It lends large pieces to a Lender, and then
// sees to it that their pages are never reused, unless they are among Loans.
func (p Piece) WriteTo(w io.Writer) (int64, error) {
	if p.file != nil {
		return p.writeFromFile(w)
	}
	if p.parked() {
		return p.writeFromPipe(w)
	}
	write := w.Write
	if lender, ok := w.(Lender); ok && p.block != nil && p.block.mapped && p.size >= small {
		if write = lender.Lend; !p.onLoan {
			p.block.lent.Store(true)
		}
	}
	n, err := write(p.data)
	return int64(n), err
}

func (p Piece) writeFromPipe(w io.Writer) (int64, error) {
	if pipe, ok := w.(*fdio.Writer); ok {
		n, err := pipe.CopyPipe(p.block.lot.fd, p.size)
		return int64(n), err
	}
	return io.CopyN(w, p.block.lot.fd, int64(p.size))
}

// A copyBuffer is small enough to stay in a core's cache.
type copyBuffer [128 << 10]byte

var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

func (p Piece) writeFromFile(w io.Writer) (done int64, err error) {
	buf := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buf)
	for done < int64(p.size) {
		part := buf[:min(len(buf), p.size-int(done))]
		if err := p.ReadAt(part, done); err != nil {
			return done, err
		}
		if _, err := w.Write(part); err != nil {
			return done, err
		}
		done += int64(len(part))
	}
	return done, nil
}

var scratch = sync.Pool{New: func() any { return new([]byte) }}

// Inspect calls look with the bytes of a Piece in memory or in a file, and leaves it there.
func (p Piece) Inspect(look func([]byte)) error {
	if p.file == nil {
		look(p.data)
		return nil
	}
	buf := scratch.Get().(*[]byte)
	defer scratch.Put(buf)
	*buf = slices.Grow((*buf)[:0], p.size)[:p.size]
	err := p.ReadAt(*buf, 0)
	if err == nil {
		look(*buf)
	}
	return err
}

// ReadAt fills dst from a Piece in a file, starting at its byte from. Its error
// is a *ReadError.
func (p Piece) ReadAt(dst []byte, from int64) error {
	_, err := p.file.ReadAt(dst, p.offset+from)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF):
		err = fmt.Errorf("%s shrank while it was being read", p.file.Name())
	}
	return &ReadError{err}
}

// A ReadError tells a failure to read a Piece from one to write it.
type ReadError struct{ error }
