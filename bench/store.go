package main

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gomap/gomap/internal/compression"
)

// A store keeps generated input files, and makes each when it is first needed.
type store struct {
	dir   string
	scale float64
}

// records returns how many records d's file has.
func (s store) records(d dataset) int {
	if d.unscaled {
		return d.records
	}
	return max(int(float64(d.records)*s.scale), 1)
}

// file returns the path of d's file.
func (s store) file(ctx context.Context, d dataset) (string, error) {
	records := s.records(d)
	path := filepath.Join(s.dir, fmt.Sprintf("%d-%s", records, d.name))
	err := createOnce(path, func(w io.Writer) error {
		var z io.WriteCloser = compression.NewWriter(compression.ByName(path), w, cores)
		if filepath.Ext(path) == ".gz" { // one member, as gzip writes it
			z = gzip.NewWriter(w)
		}
		return errors.Join(generate(ctx, z, d, records), z.Close())
	})
	if err != nil {
		return "", err
	}
	return path, linkShards(path, d.shards)
}

// linkShards makes so many more names for the file at path, beside it.
func linkShards(path string, n int) error {
	for i := range n {
		if err := os.Link(path, fmt.Sprintf("%s.%02d.gz", path, i)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func generate(ctx context.Context, w io.Writer, d dataset, records int) error {
	r, buf := seeded(), []byte(d.header)
	for i := range records {
		if buf = d.record(buf, i, r); len(buf) < mebibyte && i < records-1 {
			continue
		}
		if _, err := w.Write(buf); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		buf = buf[:0]
	}
	return nil
}

// split cuts a file at newlines into n files of about equal size.
func split(path string, n int) ([]string, error) {
	if n == 1 {
		return []string{path}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}

	pieces := make([]string, n)
	var start int64
	for i := range pieces {
		end := max(start, size*int64(i+1)/int64(n)-1) // the last byte of an even share
		rest, err := bufio.NewReader(io.NewSectionReader(file, end, size-end)).ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		end += int64(len(rest))
		pieces[i] = fmt.Sprintf("%s.%d-of-%d", path, i+1, n)
		if err := createOnce(pieces[i], func(w io.Writer) error {
			_, err := io.CopyBuffer(struct{ io.Writer }{w}, io.NewSectionReader(file, start, end-start), make([]byte, mebibyte))
			return err
		}); err != nil {
			return nil, err
		}
		start = end
	}
	return pieces, nil
}

// createOnce writes a file unless it exists. The file appears only when it is
// whole, and on disk, so that writing it back does not disturb a timed run.
func createOnce(path string, write func(io.Writer) error) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".partial-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
