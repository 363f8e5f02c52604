package mux

import (
	"io"
	"sync"
)

// blockSize is the most that one chunk carries.
const blockSize = 64 << 10

// A block holds received bytes; data[start:end] are unread.
type block struct {
	data       *[blockSize]byte
	start, end int
	next       *block
}

var blocks = sync.Pool{New: func() any { return &block{data: new([blockSize]byte)} }}

// readBlock reads n bytes into a block. After an error it holds those that came.
func readBlock(r io.Reader, n int) (b *block, err error) {
	b = blocks.Get().(*block)
	b.end, err = io.ReadFull(r, b.data[:n])
	return b, err
}

func (b *block) bytes() []byte { return b.data[b.start:b.end] }

func (b *block) release() {
	*b = block{data: b.data}
	blocks.Put(b)
}

// A buffer is a queue of bytes that holds no memory while it is empty.
type buffer struct{ head, tail *block }

func (q *buffer) empty() bool { return q.head == nil }

// push takes b over. Bytes that fit in the last block are moved there, so blocks
// are half full on average at the worst, however small the chunks.
func (q *buffer) push(b *block) {
	switch {
	case b.end == 0:
		b.release()
	case q.empty():
		q.head, q.tail = b, b
	case q.tail.end+b.end <= blockSize:
		q.tail.end += copy(q.tail.data[q.tail.end:], b.bytes())
		b.release()
	default:
		q.tail.next, q.tail = b, b
	}
}

func (q *buffer) read(p []byte) (n int) {
	for n < len(p) && !q.empty() {
		copied := copy(p[n:], q.head.bytes())
		n += copied
		if q.head.start += copied; q.head.start == q.head.end {
			q.pop()
		}
	}
	return n
}

func (q *buffer) discard() {
	for !q.empty() {
		q.pop()
	}
}

func (q *buffer) pop() {
	b := q.head
	if q.head = b.next; q.empty() {
		q.tail = nil
	}
	b.release()
}
