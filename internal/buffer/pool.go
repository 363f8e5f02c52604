package buffer

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// small is the size below which a piece is not worth a page of its own.
	small = 32 << 10
	// hugePage is the size of a block: one fault fills it.
	hugePage = 2 << 20
	// spareBlocks is how many free blocks wait for reuse: those of a batch, and a few.
	spareBlocks = 12
	// spoolSize is when a new temporary file is begun, so that the disk space
	// of the last comes back once its pieces are released.
	spoolSize = 256 << 20
)

// A Pool hands out pieces and counts their memory. It is safe for concurrent use.
type Pool struct {
	budget    int64
	blockSize int
	used      atomic.Int64

	parked, mostParked atomic.Int64 // the capacity that pipes have, and may have

	carving sync.Mutex
	mu      sync.Mutex
	room    Piece // what is left of the newest block
	spool   Piece // what is left of the newest temporary file
	spare   [][]byte
	closed  bool
}

// NewPool returns a Pool whose blocks are small beside budget. Keeping within
// the budget is the caller's job.
func NewPool(budget int64) *Pool {
	return &Pool{budget: budget, blockSize: int(min(hugePage, max(budget/16, 4<<10)))}
}

// Budget returns what p was made with.
func (p *Pool) Budget() int64 { return p.budget }

// Used returns the bytes of memory that unreleased pieces keep alive.
func (p *Pool) Used() int64 { return p.used.Load() }

// BlockSize returns the size of piece that wastes least.
func (p *Pool) BlockSize() int { return p.blockSize }

// Adopt returns a Piece of data, which the caller gives up.
func (p *Pool) Adopt(data []byte) Piece { return p.count(&block{memory: data}) }

// Alloc returns size bytes of memory to fill. A short run never needs a block.
func (p *Pool) Alloc(size int) Piece {
	switch {
	case size < small || int64(size)+p.Used() < hugePage/16 || p.blockSize < hugePage && size < hugePage:
		return p.Adopt(make([]byte, size))
	case size > hugePage/2+small:
		whole := p.mapBlock((size + hugePage - 1) &^ (hugePage - 1))
		defer whole.Release()
		return whole.Slice(0, size)
	}
	p.carving.Lock() // or many who find no room at once would each make a block
	defer p.carving.Unlock()
	p.mu.Lock()
	if p.room.size < size {
		p.mu.Unlock()
		fresh := p.mapBlock(hugePage)
		p.mu.Lock()
		defer p.room.Release() // the old one, once the lock is free
		p.room = fresh
	}
	defer p.mu.Unlock()
	return carve(&p.room, size)
}

// carve takes the first size bytes of room.
func carve(room *Piece, size int) Piece {
	front, rest := room.Slice(0, size), room.Slice(size, room.size)
	room.Release()
	*room = rest
	return front
}

// Clone returns a Piece with a copy of data.
func (p *Pool) Clone(data []byte) Piece {
	piece := p.Alloc(len(data))
	copy(piece.data, data)
	return piece
}

// Read returns the next size bytes of r. The Piece needs releasing even if that fails.
func (p *Pool) Read(r io.Reader, size int) (Piece, error) {
	piece := p.Alloc(size)
	_, err := io.ReadFull(r, piece.data)
	return piece, err
}

// Load returns piece in memory, and releases the original.
func (p *Pool) Load(piece Piece) (Piece, error) {
	if piece.parked() {
		defer piece.Release()
		return p.Read(piece.block.lot.fd, piece.size)
	}
	if piece.file == nil {
		return piece, nil
	}
	loaded := p.Alloc(piece.size)
	if err := piece.ReadAt(loaded.data, 0); err != nil {
		loaded.Release()
		return piece, err
	}
	piece.Release()
	return loaded, nil
}

// Spill moves a piece from memory to a file, and releases the original.
func (p *Pool) Spill(piece Piece) (Piece, error) {
	if len(piece.data) == 0 {
		return piece, nil
	}
	spilled, err := p.allocSpool(piece.size)
	if err == nil {
		_, err = spilled.file.WriteAt(piece.data, spilled.offset)
	}
	if err != nil {
		spilled.Release()
		return piece, fmt.Errorf("no room in memory, nor in a temporary file (TMPDIR moves it): %w", err)
	}
	piece.Release()
	return spilled, nil
}

func (p *Pool) allocSpool(size int) (Piece, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spool.size < size {
		file, err := UnlinkedFile(os.TempDir())
		if err != nil {
			return Piece{}, err
		}
		p.spool.Release()
		p.spool = Piece{file: file, size: max(size, spoolSize), block: &block{pool: p, spool: file}}
		p.spool.block.refs.Store(1)
	}
	return carve(&p.spool, size), nil
}

// Close frees the storage that no piece uses. The rest goes with its pieces.
func (p *Pool) Close() {
	p.mu.Lock()
	room, spool, spare := p.room, p.spool, p.spare
	p.room, p.spool, p.spare, p.closed = Piece{}, Piece{}, nil, true
	p.mu.Unlock()
	room.Release()
	spool.Release()
	for _, memory := range spare {
		unmap(memory)
	}
}

func (p *Pool) count(b *block) Piece {
	b.pool = p
	b.refs.Store(1)
	p.used.Add(b.footprint())
	return Piece{data: b.memory, size: len(b.memory), block: b}
}

func (p *Pool) mapBlock(size int) Piece {
	var memory []byte
	p.mu.Lock()
	if last := len(p.spare) - 1; last >= 0 && size == hugePage {
		memory, p.spare = p.spare[last], p.spare[:last]
	}
	p.mu.Unlock()
	if memory == nil {
		if memory = mapAligned(size); memory == nil {
			return p.Adopt(make([]byte, size))
		}
		preparePages(memory)
	}
	return p.count(&block{memory: memory, mapped: true})
}

// free reuses a block's memory unless it was lent. Lent pages are unmapped,
// which leaves them unchanged for as long as any pipe refers to them.
func (p *Pool) free(b *block) {
	p.used.Add(-b.footprint())
	if b.lot != nil {
		p.vacate(b.lot)
	}
	if b.spool != nil {
		_ = b.spool.Close() // nobody needs its contents
	}
	if !b.mapped {
		return
	}
	p.mu.Lock()
	keep := !b.lent.Load() && !p.closed && len(b.memory) == hugePage && len(p.spare) < spareBlocks
	if keep {
		p.spare = append(p.spare, b.memory)
	}
	p.mu.Unlock()
	if !keep {
		unmap(b.memory)
	}
}

// mapAligned returns fresh memory that starts at a huge page, or nil. Older
// kernels do not align it themselves, so it maps more and trims.
func mapAligned(size int) []byte {
	start, err := unix.MmapPtr(-1, 0, nil, uintptr(size+hugePage), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil
	}
	all, skip := unsafe.Slice((*byte)(start), size+hugePage), int(-uintptr(start)%hugePage)
	if skip > 0 {
		unmap(all[:skip])
	}
	unmap(all[skip+size:])
	return all[skip : skip+size : skip+size]
}

func unmap(memory []byte) {
	_ = unix.MunmapPtr(unsafe.Pointer(&memory[0]), uintptr(len(memory))) // fails only on a bad address
}

// createAndUnlink makes a temporary file that has a name for a moment only.
func createAndUnlink(folder string) (*os.File, error) {
	file, err := os.CreateTemp(folder, "gomap")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
