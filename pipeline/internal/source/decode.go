package source

import (
	"bufio"
	"io"
	"io/fs"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gomap/gomap/internal/compression"
	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// readFunc makes a function an io.Reader.
type readFunc func(p []byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }

// decode opens in, and returns its bytes: decompressed if its name says so, and
// as UTF-8 if they are a list of arguments.
func (r *reader) decode(in *file) (io.ReadCloser, error) {
	if err := in.open(); err != nil {
		return nil, err
	}
	raw := in.stream
	switch {
	case in.File == nil:
	case in.info.Mode()&fs.ModeNamedPipe != 0 && in.path == "":
		raw = gathering(fdio.Of(in.File))
	case in.path == "" && !in.regular():
		raw = fdio.Of(in.File) // it may be non-blocking
	default:
		raw = in.File
	}
	var src io.Reader = readFunc(func(p []byte) (int, error) {
		n, err := raw.Read(p)
		r.raw, in.end = r.raw+int64(n), in.end+int64(n)
		return n, err
	})

	closer := io.NopCloser(nil)
	if kind := compression.ByName(in.path); kind != compression.None {
		var err error
		if closer, err = compression.NewReader(kind, src); err != nil {
			return nil, readError(in, err)
		}
		if src = closer; in.regular() {
			src = filling(src)
		}
	}
	if r.text {
		src = asUTF8(src)
	}
	return struct {
		io.Reader
		io.Closer
	}{src, closer}, nil
}

// gathering reads a pipe, and lets the small writes of a fast producer gather.
func gathering(pipe fdio.FD) io.Reader {
	var (
		nap      fdio.Nap
		last     int
		capacity = pipe.Grow(span.Size)
	)
	return readFunc(func(p []byte) (n int, err error) {
		if last >= bufferedRun {
			nap.WhileFilling(pipe, capacity)
		}
		last, err = pipe.Read(p)
		return last, err
	})
}

// filling makes long reads of a source that never keeps one waiting.
func filling(src io.Reader) io.Reader {
	return readFunc(func(p []byte) (done int, err error) {
		for done < len(p) && err == nil {
			var n int
			n, err = src.Read(p[done:])
			done += n
		}
		return done, err
	})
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
