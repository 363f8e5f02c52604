package compression

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
)

// BGZF, from section 4.1 of the SAM specification.
const (
	// bgzfPlain is the most bytes in a block. Even stored as they are, they fit in 64 KiB.
	bgzfPlain = 0xff00
	// bgzfSizeAt is where the header has the block's size, less one.
	bgzfSizeAt = 16
	// bgzfEnd is the empty block that ends a file.
	bgzfEnd = "\x1f\x8b\x08\x04\x00\x00\x00\x00\x00\xff\x06\x00BC\x02\x00\x1b\x00\x03\x00\x00\x00\x00\x00\x00\x00\x00\x00"
)

func newBGZFEncoder() (encoder, error) {
	w, err := gzip.NewWriterLevel(nil, gzipLevel)
	var block bytes.Buffer
	return func(blocks io.Writer, plain []byte) error {
		for part := range slices.Chunk(plain, bgzfPlain) {
			block.Reset()
			w.Reset(&block)
			w.Extra = []byte("BC\x02\x00\x00\x00")
			if err := writeAndClose(w, part); err != nil {
				return err
			}
			binary.LittleEndian.PutUint16(block.Bytes()[bgzfSizeAt:], uint16(block.Len()-1))
			if _, err := block.WriteTo(blocks); err != nil {
				return err
			}
		}
		return nil
	}, err
}

// isBGZF reports whether a member's extra field has the subfield "BC".
func isBGZF(extra []byte) bool {
	for len(extra) >= 4 {
		if string(extra[:2]) == "BC" {
			return true
		}
		size := 4 + int(binary.LittleEndian.Uint16(extra[2:]))
		extra = extra[min(size, len(extra)):]
	}
	return false
}
