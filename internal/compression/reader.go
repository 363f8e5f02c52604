package compression

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/zstd"
)

const (
	readSize = 128 << 10 // more than a gzip header's extra field

	// maxWindow bounds the memory that a zstd or xz file can demand. It is the zstd
	// command's own limit, and covers all levels of both, and zstd's plain --long.
	maxWindow = 128 << 20
)

// errTruncated does not wrap io.ErrUnexpectedEOF, which callers of io.ReadFull
// take for an ordinary short read.
var errTruncated = errors.New("truncated")

// errForeign is for bytes that do not start a member, where one must start.
var errForeign = errors.New("foreign data")

// NewReader returns the decompressed contents of r: all of its members, in order.
//
// Read returns io.EOF only after a complete file. Input that is empty,
// truncated or corrupt gives another error, here or from Read. Decompression
// runs on the caller's goroutine, and Close does not close r.
func NewReader(k Kind, r io.Reader) (io.ReadCloser, error) { return newReader(k, r, false) }

// newReader is NewReader, for what may be only the front of a file.
func newReader(k Kind, r io.Reader, front bool) (io.ReadCloser, error) {
	switch k {
	case None:
		return io.NopCloser(r), nil
	case Unsupported:
		return nil, ErrUnsupported
	}
	src := bufio.NewReaderSize(r, readSize)
	if _, err := src.Peek(1); errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%v data is %w: the file is empty", k, errTruncated)
	} else if err != nil {
		return nil, err
	}
	decoder, err := formats[k].newDecoder(src)
	if err != nil {
		return nil, explain(k, err)
	}
	if g, ok := decoder.(*gzipDecoder); ok {
		g.front = front
	}
	return &reader{kind: k, decoder: decoder}, nil
}

// expect checks that src goes on with magic, and consumes nothing.
func expect(src *bufio.Reader, magic string) error {
	next, err := src.Peek(len(magic))
	if !strings.HasPrefix(magic, string(next)) {
		return errForeign
	}
	return midway(err)
}

// midway returns the error of a read at a place where the file may not end.
func midway(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// A reader puts a decoder's errors into words, and repeats the first.
type reader struct {
	kind    Kind
	decoder io.ReadCloser
	err     error
}

func (r *reader) Read(p []byte) (n int, err error) {
	if r.err == nil && len(p) > 0 {
		n, err = r.decoder.Read(p)
		r.err = explain(r.kind, err)
	}
	return n, r.err
}

func (r *reader) Close() error { return r.decoder.Close() }

func explain(k Kind, err error) error {
	switch {
	case err == nil, errors.Is(err, io.EOF), errors.Is(err, errTruncated):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%v data is %w", k, errTruncated)
	case errors.Is(err, errForeign), errors.Is(err, zstd.ErrMagicMismatch):
		return fmt.Errorf("found data that is not %v, despite the file's name", k)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("zstd data is corrupt or needs a window of over %d MiB (pipe it through zstd -dc --long=31)", maxWindow>>20)
	case k == XZ && strings.HasSuffix(err.Error(), "unsupported filter count"): // the library has no value for it
		return errors.New("xz data has a filter such as --x86 or --delta, which gomap cannot undo (pipe it through xz -dc)")
	}
	return fmt.Errorf("decompressing %v data: %w", k, err)
}

// OpenFront returns the contents of the first size bytes of a file, which end where
// a member does.
func OpenFront(path string, size int64) (io.ReadCloser, error) {
	if size == 0 {
		return io.NopCloser(strings.NewReader("")), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	plain, err := newReader(ByName(path), io.LimitReader(file, size), true)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return opened{plain, file}, nil
}

// opened is the contents of a file, which it closes too.
type opened struct {
	io.ReadCloser
	file *os.File
}

func (o opened) Close() error { return errors.Join(o.ReadCloser.Close(), o.file.Close()) }
