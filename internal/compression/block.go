package compression

import (
	"bytes"
	"sync"
)

// blockSize is large enough that starting each member afresh costs little in
// ratio, and small enough to keep one for every CPU.
const blockSize = 1 << 20

// A block is the buffers and the encoder that make one member at a time.
// Between start and wait they belong to the block's goroutine.
type block struct {
	kind   Kind
	encode encoder // made on first use
	plain  []byte
	member bytes.Buffer
	done   chan error
}

// spareBlocks spares each of many small files the making of an encoder.
var spareBlocks [len(formats)]sync.Pool

func newBlock(k Kind) *block {
	if b, ok := spareBlocks[k].Get().(*block); ok {
		return b
	}
	return &block{kind: k, plain: make([]byte, 0, blockSize), done: make(chan error, 1)}
}

// fill copies as much of p as fits, and returns how much that was.
func (b *block) fill(p []byte) int {
	n := min(len(p), blockSize-len(b.plain))
	b.plain = append(b.plain, p[:n]...)
	return n
}

func (b *block) full() bool { return len(b.plain) == blockSize }

func (b *block) start() { go func() { b.done <- b.compress() }() }

// ready reports whether wait would return at once.
func (b *block) ready() bool { return len(b.done) > 0 }

// wait returns the member, which is valid until the next start, and empties b.
func (b *block) wait() ([]byte, error) {
	err := <-b.done
	b.plain = b.plain[:0]
	return b.member.Bytes(), err
}

func (b *block) compress() (err error) {
	if b.encode == nil {
		if b.encode, err = formats[b.kind].newEncoder(); err != nil {
			return err
		}
	}
	b.member.Reset()
	return b.encode(&b.member, b.plain)
}
