package main

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"time"
)

// A digest is the size and checksum of what is written to it.
type digest struct {
	size    int64
	sum     uint32
	skipSum bool
}

func (d *digest) Write(p []byte) (int, error) {
	d.size += int64(len(p))
	if !d.skipSum {
		d.sum = crc32.Update(d.sum, crc32.IEEETable, p)
	}
	return len(p), nil
}

// addFiles adds the contents of the files that match pattern.
func (d *digest) addFiles(pattern string) error {
	names, err := filepath.Glob(pattern)
	for _, name := range names {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		if err := errors.Join(drain(d, file), file.Close()); err != nil {
			return err
		}
	}
	return err
}

// compare returns how d differs from want.
func (d *digest) compare(want digest, how check) error {
	switch {
	case how == unchecked:
	case d.size != want.size:
		return fmt.Errorf("wrong output: %d bytes, want %d", d.size, want.size)
	case how == byChecksum && !d.skipSum && d.sum != want.sum:
		return fmt.Errorf("wrong output: checksum %08x, want %08x", d.sum, want.sum)
	}
	return nil
}

// drain copies r to w with plain reads of 16 KiB, as wc -c reads a pipe.
func drain(w io.Writer, r io.Reader) error {
	// Hiding their other methods keeps io from choosing a faster way to copy.
	_, err := io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, make([]byte, 16<<10))
	return err
}

// throttle limits w to rate bytes a second, unless rate is 0.
func throttle(w io.Writer, rate float64) io.Writer {
	if rate == 0 {
		return w
	}
	return &throttled{w: w, rate: rate}
}

type throttled struct {
	w    io.Writer
	rate float64
	due  time.Time // when the bytes so far have been paid for
}

func (t *throttled) Write(p []byte) (int, error) {
	// Oversleeping is made up for. A longer stall is lost, as it would be on a slow device.
	const slack = 5 * time.Millisecond
	if floor := time.Now().Add(-slack); t.due.Before(floor) {
		t.due = floor
	}
	t.due = t.due.Add(time.Duration(float64(len(p)) / t.rate * float64(time.Second)))
	time.Sleep(time.Until(t.due))
	return t.w.Write(p)
}
