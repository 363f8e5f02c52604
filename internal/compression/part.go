package compression

import (
	"bytes"
	"context"
	"io"
	"math"
	"os"
	"sync"
)

const (
	// shortestPart is the compressed bytes that repay starting a decoder.
	shortestPart = 256 << 10
	// longestSearch is how far to look for the next member. Past that, it would be
	// too long a wait in memory to be of use, so the rest of the file is one part.
	longestSearch = 16 << 20
	// chunkSize is the decompressed bytes that pass between goroutines at once.
	chunkSize = 256 << 10

	endOfFile = math.MaxInt64
)

// A part is a stretch of a compressed file that one goroutine decodes. Its end only
// looks like the start of a member: that it is one shows when the part decodes cleanly.
type part struct {
	start, end int64
	chunks     chan *chunk // closed after the last
	err        error       // why, once it is closed
}

// A chunk is decompressed bytes.
type chunk struct {
	room   [chunkSize]byte
	data   []byte
	offset int64 // in the file, up to which it had been read
}

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// decode fills p.chunks, and closes it.
func (p *part) decode(ctx context.Context, k Kind, file *os.File) {
	defer close(p.chunks)
	src := io.NewSectionReader(file, p.start, p.end-p.start)
	var r io.ReadCloser
	if r, p.err = newReader(k, src, p.end != endOfFile); p.err != nil {
		return
	}
	defer r.Close()
	for p.err == nil {
		c := chunks.Get().(*chunk)
		for c.data = c.room[:0]; len(c.data) < chunkSize && p.err == nil; {
			var n int
			n, p.err = r.Read(c.room[len(c.data):])
			c.data = c.room[:len(c.data)+n]
		}
		read, _ := src.Seek(0, io.SeekCurrent) // it only reports
		c.offset = p.start + read
		select {
		case p.chunks <- c:
		case <-ctx.Done():
			p.err = ctx.Err()
		}
	}
}

// nextMember returns where a member seems to start, soon after from, or endOfFile.
func nextMember(k Kind, file *os.File, from int64) int64 {
	const overlap = 16 // more than a header that is looked at
	c := chunks.Get().(*chunk)
	defer chunks.Put(c)
	window := c.room[:64<<10]
	for at := from; at < from+longestSearch; at += int64(len(window) - overlap) {
		if n, _ := file.ReadAt(window, at); n < len(window) { // a decoder will meet any error
			break
		}
		for i := 0; ; i++ {
			skip := bytes.Index(window[i:], []byte(formats[k].magic))
			if i += skip; skip < 0 || i >= len(window)-overlap {
				break
			}
			if formats[k].magic != gzipMagic || isUsualGzipHeader(window[i:]) {
				return at + int64(i)
			}
		}
	}
	return endOfFile
}

// isUsualGzipHeader makes up for a magic number so short that it comes by chance
// every 16 MB. It checks the flags, the level and the operating system.
func isUsualGzipHeader(header []byte) bool {
	return header[3]&flagsReserved == 0 && header[8]&^6 == 0 && (header[9] <= 13 || header[9] == 255)
}
