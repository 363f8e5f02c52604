package main

import (
	"bytes"
	"io"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// compress returns data as a file of the given name should hold it.
func compress(name string, data []byte) ([]byte, error) {
	var (
		packed bytes.Buffer
		w      io.WriteCloser
		err    error
	)
	switch filepath.Ext(name) {
	case ".gz":
		w, err = gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	case ".zst":
		w, err = zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	default:
		return data, nil
	}
	if err != nil {
		return nil, err
	}
	if _, err := w.Write(data); err != nil {
		return nil, err
	}
	err = w.Close()
	return packed.Bytes(), err
}

// decompress undoes compress, as far as it can.
func decompress(name string, packed []byte) ([]byte, error) {
	switch filepath.Ext(name) {
	case ".gz":
		r, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(r)
	case ".zst":
		if len(packed) == 0 {
			return nil, io.ErrUnexpectedEOF
		}
		r, err := zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		defer r.Close()
		return io.ReadAll(r)
	}
	return packed, nil
}
