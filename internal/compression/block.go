package compression

import (
	"bytes"
	"errors"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	// blockSize is large enough that starting each member afresh costs little
	// in ratio, and small enough to keep one for every CPU.
	blockSize = 1 << 20

	gzipLevel = 6
)

// A block is the buffers and the encoder that make one member at a time.
// Between start and wait they belong to the block's goroutine.
type block struct {
	kind   Kind
	plain  []byte
	member []byte
	done   chan error

	// One of these is made on first use.
	gzip *gzip.Writer
	zstd *zstd.Encoder
}

func newBlock(k Kind) *block {
	return &block{kind: k, plain: make([]byte, 0, blockSize), done: make(chan error, 1)}
}

// fill copies as much of p as fits, and returns how much that was.
func (b *block) fill(p []byte) int {
	n := min(len(p), blockSize-len(b.plain))
	b.plain = append(b.plain, p[:n]...)
	return n
}

func (b *block) full() bool { return len(b.plain) == blockSize }

func (b *block) start() {
	compress := b.compressGzip
	if b.kind == Zstd {
		compress = b.compressZstd
	}
	go func() { b.done <- compress() }()
}

// ready reports whether wait would return at once.
func (b *block) ready() bool { return len(b.done) > 0 }

// wait returns the member, which is valid until the next start, and empties b.
func (b *block) wait() ([]byte, error) {
	err := <-b.done
	b.plain = b.plain[:0]
	return b.member, err
}

func (b *block) compressGzip() (err error) {
	if b.gzip == nil {
		if b.gzip, err = gzip.NewWriterLevel(nil, gzipLevel); err != nil {
			return err
		}
	}
	member := bytes.NewBuffer(b.member[:0])
	b.gzip.Reset(member)
	_, err = b.gzip.Write(b.plain)
	err = errors.Join(err, b.gzip.Close())
	b.member = member.Bytes()
	return err
}

func (b *block) compressZstd() (err error) {
	if b.zstd == nil {
		b.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(blockSize), zstd.WithZeroFrames(true))
		if err != nil {
			return err
		}
	}
	b.member = b.zstd.EncodeAll(b.plain, b.member[:0])
	return nil
}
