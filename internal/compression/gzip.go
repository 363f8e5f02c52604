package compression

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
)

const gzipLevel = 6

// The header of a member, from RFC 1952.
const (
	gzipMagic     = "\x1f\x8b\x08"
	gzipFixedSize = 10

	flagHeaderCRC = 1 << 1
	flagExtra     = 1 << 2
	flagName      = 1 << 3
	flagComment   = 1 << 4
	flagsReserved = 7 << 5
)

func newGzipEncoder() (encoder, error) {
	w, err := gzip.NewWriterLevel(nil, gzipLevel)
	return func(member io.Writer, plain []byte) error {
		w.Reset(member)
		return writeAndClose(w, plain)
	}, err
}

// A gzipDecoder reads a gzip file a member at a time, to see how it ends. A plain
// file may end after any member, but BGZF must end with an empty one: writers
// emit whole blocks, so one that is killed leaves a file that looks complete.
//
// It reads the headers itself, since the libraries refuse a comment of 512 bytes.
type gzipDecoder struct {
	src      *bufio.Reader
	inflate  io.ReadCloser // nil before the first member
	inMember bool
	front    bool // more members follow src, so it ends in no padding and no end-of-file block

	// Of the latest member.
	bgzf bool
	crc  uint32
	size int64
}

func newGzipDecoder(src *bufio.Reader) (io.ReadCloser, error) {
	return &gzipDecoder{src: src}, nil
}

func (*gzipDecoder) Close() error { return nil }

func (g *gzipDecoder) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil {
		if !g.inMember {
			if err := g.nextMember(); err != nil {
				return 0, err
			}
		}
		n, err = g.inflate.Read(p)
		g.crc, g.size = crc32.Update(g.crc, crc32.IEEETable, p[:n]), g.size+int64(n)
		if errors.Is(err, io.EOF) {
			g.inMember, err = false, midway(g.readTrailer())
		}
	}
	return n, err
}

// nextMember opens the next member, or returns io.EOF if the file is complete.
func (g *gzipDecoder) nextMember() error {
	next, err := g.src.Peek(1)
	if err == nil && next[0] == 0 && g.inflate != nil && !g.front {
		err = g.skipPadding()
	}
	if errors.Is(err, io.EOF) && g.bgzf && g.size > 0 && !g.front {
		return fmt.Errorf("BGZF data is %w: it lacks the end-of-file block", errTruncated)
	} else if err != nil {
		return err
	}
	if err := g.readHeader(); err != nil {
		return midway(err)
	}
	g.inMember, g.crc, g.size = true, 0, 0
	if g.inflate == nil {
		g.inflate = flate.NewReader(g.src)
		return nil
	}
	return g.inflate.(flate.Resetter).Reset(g.src, nil)
}

// skipPadding reads the zeros with which tapes and block devices fill a file's
// last block, and returns io.EOF. Zeros that something follows are a hole.
func (g *gzipDecoder) skipPadding() error {
	for {
		if b, err := g.src.ReadByte(); err != nil {
			return err
		} else if b != 0 {
			return errForeign
		}
	}
}

func (g *gzipDecoder) readHeader() error {
	if err := expect(g.src, gzipMagic); err != nil {
		return err
	}
	fixed, err := g.take(gzipFixedSize)
	if err != nil {
		return err
	}
	flags := fixed[len(gzipMagic)]
	if flags&flagsReserved != 0 {
		return errForeign
	}
	g.bgzf = false
	if flags&flagExtra != 0 {
		size, err := g.take(2)
		if err != nil {
			return err
		}
		extra, err := g.take(int(binary.LittleEndian.Uint16(size)))
		if err != nil {
			return err
		}
		g.bgzf = isBGZF(extra)
	}
	for _, text := range []byte{flagName, flagComment} {
		for b := flags & text; b != 0 && err == nil; {
			b, err = g.src.ReadByte()
		}
	}
	if flags&flagHeaderCRC != 0 && err == nil {
		_, err = g.take(2)
	}
	return err
}

func (g *gzipDecoder) readTrailer() error {
	trailer, err := g.take(8)
	if err == nil && binary.LittleEndian.Uint64(trailer) != uint64(g.size)<<32|uint64(g.crc) {
		return gzip.ErrChecksum
	}
	return err
}

// take returns the next n bytes, which are valid until the next read.
func (g *gzipDecoder) take(n int) ([]byte, error) {
	p, err := g.src.Peek(n)
	if err == nil {
		_, err = g.src.Discard(n)
	}
	return p, err
}
