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
	"time"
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
		"Write": func(w *Writer) error { _, err := w.Write(data); return err },
		"Lend":  func(w *Writer) error { _, err := w.Lend(data); return err },
		"TryCopy": func(w *Writer) error {
			offset := int64(4)
			_, err := w.finish(func(done int) (int, error) { return w.TryCopy(Of(file), &offset, len(data)-done) })
			return err
		},
		"CopyPipe": func(w *Writer) error {
			src, feed := pipe(t)
			go func() { _, _ = feed.Write(data); feed.Close() }()
			for src.Readable(Forever) && src.Pending() > 0 {
				if _, err := w.CopyPipe(src, src.Pending()); err != nil {
					return err
				}
			}
			return nil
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

func TestTryCopyStopsAtAFullPipeAndLosesNothing(t *testing.T) {
	data := bytes.Repeat([]byte("0123456"), 3*DefaultPipeSize)
	path := filepath.Join(t.TempDir(), "data")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for _, capacity := range []int{0, DefaultPipeSize} { // copying, and splicing
		r, fd := pipe(t)
		w, got, offset := NewWriter(fd, capacity), new(bytes.Buffer), int64(0)
		for err = ErrFull; errors.Is(err, ErrFull); _, _ = io.CopyN(got, r, int64(r.Pending())) {
			_, err = w.TryCopy(Of(file), &offset, len(data)-int(offset))
			if unread := w.Written() - int64(got.Len()); unread != int64(r.Pending()) {
				t.Fatalf("it counts %d unread bytes, and the pipe holds %d", unread, r.Pending())
			}
		}
		if fd.Close(); err != nil || !bytes.Equal(got.Bytes(), data) {
			t.Errorf("capacity %d: %d of %d bytes, %v", capacity, got.Len(), len(data), err)
		}
	}
}

func TestAWaitSeesOnlyWhatItWatches(t *testing.T) {
	for _, w := range []Waiter{{}, {Alone: true}} {
		r, fd := pipe(t)
		_, _ = fd.Write([]byte("x"))
		if got := w.Wait(Forever, r.HangUp(), None.Bytes(), r.Bytes(), fd.Room()); got != 0b1100 {
			t.Errorf("with a byte in the pipe: %04b", got)
		}
		time.AfterFunc(slotPatience*5/4, fd.Close)
		if got := w.Wait(Forever, r.HangUp()); got != 1 {
			t.Errorf("after a late hang-up: %b", got)
		}
	}
}
