package compression

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

const (
	zstdMagic     = "\x28\xb5\x2f\xfd"
	zstdSkippable = "\x50\x2a\x4d\x18" // that pzstd starts with
	bzip2Magic    = "BZh"
	bzip2Start    = bzip2Magic + "91AY&SY" // at the usual level, with the magic of the first block
	bzip2End      = "\x17rE8P\x90"         // which an empty stream has in that place
	xzMagic       = "\xfd7zXZ\x00"
	xzEnd         = "YZ"
)

func newZstdDecoder(src *bufio.Reader) (io.ReadCloser, error) {
	frames, err := zstd.NewReader(src, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return nil, err
	}
	return frames.IOReadCloser(), nil
}

func newZstdEncoder() (encoder, error) {
	w, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(blockSize), zstd.WithZeroFrames(true))
	var frame []byte
	return func(member io.Writer, plain []byte) error {
		frame = w.EncodeAll(plain, frame[:0])
		_, err := member.Write(frame)
		return err
	}, err
}

func newBzip2Decoder(src *bufio.Reader) (io.ReadCloser, error) {
	if err := expect(src, bzip2Magic); err != nil {
		return nil, err
	}
	streams, err := bzip2.NewReader(src, nil)
	return io.NopCloser(streams), err // its Close only repeats a read's error
}

func newBzip2Encoder() (encoder, error) {
	w, err := bzip2.NewWriter(nil, &bzip2.WriterConfig{Level: bzip2.BestCompression})
	return func(member io.Writer, plain []byte) error {
		return errors.Join(w.Reset(member), writeAndClose(w, plain))
	}, err
}

func newXZDecoder(src *bufio.Reader) (io.ReadCloser, error) {
	if err := expect(src, xzMagic); err != nil {
		return nil, err
	}
	streams, err := xz.ReaderConfig{DictCap: maxWindow}.NewReader(&xzSource{src: src})
	return io.NopCloser(streams), err
}

func newXZEncoder() (encoder, error) {
	return func(member io.Writer, plain []byte) error {
		w, err := xz.WriterConfig{DictCap: blockSize}.NewWriter(member)
		if err != nil {
			return err
		}
		return writeAndClose(w, plain)
	}, nil
}

// An xzSource ends only after the footer of a stream, and any zeros that pad it.
// The library takes a file that is cut between two blocks for a whole one.
type xzSource struct {
	src  io.Reader
	last [len(xzEnd)]byte // the latest bytes that were not trailing zeros
}

func (s *xzSource) Read(p []byte) (int, error) {
	n, err := s.src.Read(p)
	data := bytes.TrimRight(p[:n], "\x00")
	for _, b := range data[max(len(data)-len(s.last), 0):] {
		s.last = [...]byte{s.last[1], b}
	}
	if string(s.last[:]) != xzEnd {
		err = midway(err)
	}
	return n, err
}

func writeAndClose(w io.WriteCloser, plain []byte) error {
	_, err := w.Write(plain)
	return errors.Join(err, w.Close())
}
