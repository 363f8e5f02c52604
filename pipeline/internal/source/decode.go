package source

import (
	"bufio"
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/compression"
	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/pipeline/internal/failure"
)

// readFunc makes a function an io.Reader.
type readFunc func(p []byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }

// decompressAhead starts on those of files that are regular and compressed.
func decompressAhead(files []*file, pool *buffer.Pool) *compression.Ahead {
	var paths []string
	for _, f := range files {
		if f.regular() && !f.plain() {
			paths = append(paths, f.path)
		}
	}
	if paths == nil {
		return nil
	}
	return compression.ReadAhead(paths, min(machine.CPUs(), mostDecoders)+1, pool.Budget()/aheadShare)
}

// contents opens f, and returns its bytes, decompressed if its name says so.
func (r *reader) contents(f *file) (io.ReadCloser, error) {
	if f.regular() && !f.plain() && r.ahead != nil {
		plain := r.ahead.Next()
		return readCloser{readFunc(func(p []byte) (int, error) {
			n, err := plain.Read(p)
			f.end = max(f.end, plain.Offset())
			return n, err
		}), plain}, nil
	}
	if err := f.open(); err != nil {
		return nil, err
	}
	raw := f.stream
	if f.regular() {
		raw = f.File
	} else if f.File != nil {
		raw = &stream{file: f.File, closed: r.closed}
	}
	plain, err := compression.NewReader(compression.ByName(f.path), readFunc(func(p []byte) (int, error) {
		if r.closed.Load() {
			return 0, failure.ErrOver
		}
		n, err := raw.Read(p)
		f.end += int64(n)
		return n, err
	}))
	if err != nil {
		return nil, failure.Cannot("read", f.Name, err)
	}
	return plain, nil
}

type readCloser struct {
	io.Reader
	io.Closer
}

// asUTF8 decodes text by its byte-order mark. The decoder waits for three bytes,
// which would hold up a short live line, so it sees only text that may have one.
func asUTF8(src io.Reader) io.Reader {
	buffered := bufio.NewReader(src)
	var text io.Reader
	return readFunc(func(p []byte) (int, error) {
		if text == nil {
			first, err := buffered.Peek(1)
			if err != nil {
				return 0, err
			}
			if text = buffered; first[0] >= byteOrderMark[0] {
				text = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
			}
		}
		return text.Read(p)
	})
}

// withNewlines makes carriage returns the ends of lines, if no newline comes with
// the first of them.
func withNewlines(src io.Reader) io.Reader {
	var newlines, returns bool // which of them the text is known to use
	return readFunc(func(p []byte) (int, error) {
		n, err := src.Read(p)
		if newlines = newlines || !returns && bytes.Contains(p[:n], []byte("\n")); !newlines {
			for i, c := range p[:n] {
				if c == '\r' {
					p[i], returns = '\n', returns || i < n-1
				}
			}
		}
		return n, err
	})
}
