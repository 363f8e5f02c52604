package fdio

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func pipe(t *testing.T) (r, w FD) {
	t.Helper()
	r, w, err := Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	if err := syscall.SetNonblock(int(w), true); err != nil {
		t.Fatal(err)
	}
	return r, w
}

func TestEachWayToWriteGivesTheSameBytes(t *testing.T) {
	data := make([]byte, 5*DefaultPipeSize+17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	path := filepath.Join(t.TempDir(), "data")
	if err := os.WriteFile(path, append([]byte("skip"), data...), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()

	for name, write := range map[string]func(*Writer) error{
		"Write":    func(w *Writer) error { _, err := w.Write(data); return err },
		"Lend":     func(w *Writer) error { _, err := w.Lend(data); return err },
		"CopyFile": func(w *Writer) error { return w.CopyFile(Of(file), 4, len(data)) },
		"CopyPipe": func(w *Writer) error {
			src, feed := pipe(t)
			go func() { _, _ = feed.Write(data); feed.Close() }()
			_, err := w.CopyPipe(src, len(data))
			return err
		},
	} {
		for _, capacity := range []int{0, DefaultPipeSize} { // copying, and splicing
			r, w := pipe(t)
			done := make(chan error)
			go func() { err := write(NewWriter(w, capacity)); w.Close(); done <- err }()
			got, _ := io.ReadAll(r)
			if err := <-done; err != nil || !bytes.Equal(got, data) {
				t.Errorf("%s with capacity %d: %d of %d bytes, %v", name, capacity, len(got), len(data), err)
			}
		}
	}
}

func TestStopEndsAWriteToAFullPipe(t *testing.T) {
	r, fd := pipe(t)
	defer fd.Close()
	w, done := NewWriter(fd, fd.Grow(0)), make(chan error)
	go func() { _, err := w.Write(make([]byte, 4<<20)); done <- err }()
	r.Readable(Forever)
	written := w.Stop()
	if err := <-done; !errors.Is(err, ErrStopped) || written != int64(r.Pending()) {
		t.Errorf("got %v after %d bytes, and the pipe holds %d", err, written, r.Pending())
	}
}
