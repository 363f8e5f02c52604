package main

import (
	"compress/gzip"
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

// addFile adds a file's contents, decompressed if its name ends in .gz.
func (d *digest) addFile(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	var r io.Reader = file
	if filepath.Ext(name) == ".gz" {
		if r, err = gzip.NewReader(file); err != nil {
			return err
		}
	}
	return drain(d, r)
}

// compare returns how d differs from want. Unordered writers may interleave
// anywhere, even inside a line, so only their size is known.
func (d *digest) compare(want digest, unordered bool) error {
	switch {
	case d.size != want.size:
		return fmt.Errorf("wrong output: %d bytes, want %d", d.size, want.size)
	case !d.skipSum && !unordered && d.sum != want.sum:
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
