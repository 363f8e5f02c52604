package compression

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// sampleText returns size bytes of JSON lines.
func sampleText(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for id := 0; len(text) < size; id++ {
		text = fmt.Appendf(text, `{"id":%d,"user":"user%d","event":"page view","ms":%d}`+"\n", id, random.IntN(5000), random.IntN(900))
	}
	return text[:size]
}

func compress(t testing.TB, k Kind, plain []byte) []byte {
	t.Helper()
	var file bytes.Buffer
	w := NewWriter(k, &file, 4)
	for piece := range slices.Chunk(plain, 300_000) {
		if n, err := w.Write(piece); n != len(piece) || err != nil {
			t.Fatalf("wrote %d of %d bytes: %v", n, len(piece), err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestRoundTrip(t *testing.T) {
	text := sampleText(3*blockSize + 1)
	for _, k := range []Kind{None, Gzip, BGZF, Zstd, XZ, Bzip2} {
		for _, size := range []int{0, 1, blockSize, len(text)} {
			file := compress(t, k, text[:size])
			if got, err := decompress(k, file); err != nil || !bytes.Equal(got, text[:size]) {
				t.Errorf("%v: %d bytes came back as %d, %v", k, size, len(got), err)
			}
			if tool, err := exec.LookPath(k.String()); err == nil {
				cmd := exec.Command(tool, "-dc")
				cmd.Stdin = bytes.NewReader(file)
				if got, err := cmd.Output(); err != nil || !bytes.Equal(got, text[:size]) {
					t.Errorf("%s -dc: %d bytes came back as %d, %v", tool, size, len(got), err)
				}
			}
		}
	}
}

func TestFlushLeavesAFileThatCanBeContinued(t *testing.T) {
	text := sampleText(blockSize + 200)
	first, second := text[:blockSize+100], text[blockSize+100:]
	for _, k := range []Kind{None, Gzip, Zstd, XZ, Bzip2} {
		var file bytes.Buffer
		w := NewWriter(k, &file, 4)
		if _, err := w.Write(first); errors.Join(err, w.Flush()) != nil {
			t.Fatal("cannot write")
		}
		flushed := file.Len()
		if err := errors.Join(w.Flush(), w.Close()); err != nil || file.Len() != flushed {
			t.Errorf("%v: with nothing to write, the file grew by %d bytes, %v", k, file.Len()-flushed, err)
		}
		if _, err := w.Write(second); err == nil {
			t.Errorf("%v: a write after Close succeeded", k)
		}
		file.Write(compress(t, k, second))
		if got, err := decompress(k, file.Bytes()); err != nil || !bytes.Equal(got, text) {
			t.Errorf("%v: read %d of %d bytes, %v", k, len(got), len(text), err)
		}
	}
}

var errFull = errors.New("no space left on device")

// A fullDisk counts the writes that it refuses.
type fullDisk int

func (d *fullDisk) Write([]byte) (int, error) {
	*d++
	return 0, errFull
}

func TestWriterStopsAtTheFirstError(t *testing.T) {
	var disk fullDisk
	w := NewWriter(Zstd, &disk, 2)
	n, err := w.Write(make([]byte, 8*blockSize))
	if !errors.Is(err, errFull) || n > 3*blockSize {
		t.Errorf("Write took %d bytes and gave %v; want at most three blocks and an error", n, err)
	}
	if err := w.Close(); !errors.Is(err, errFull) || disk != 1 {
		t.Errorf("Close gave %v after %d writes; want the error of the only one", err, disk)
	}
}

func BenchmarkWriter(b *testing.B) {
	text := sampleText(16 * blockSize)
	for _, k := range []Kind{Gzip, Zstd, XZ, Bzip2} {
		b.Run(k.String(), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			var file []byte
			for b.Loop() {
				file = compress(b, k, text)
			}
			b.ReportMetric(float64(len(text))/float64(len(file)), "ratio")
		})
	}
}

func BenchmarkReader(b *testing.B) {
	text := sampleText(16 * blockSize)
	for _, k := range []Kind{Gzip, Zstd, XZ, Bzip2} {
		b.Run(k.String(), func(b *testing.B) {
			file := compress(b, k, text)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				r, err := NewReader(k, bytes.NewReader(file))
				if err != nil {
					b.Fatal(err)
				}
				if n, err := io.Copy(io.Discard, r); n != int64(len(text)) || err != nil {
					b.Fatalf("read %d of %d bytes: %v", n, len(text), err)
				}
			}
		})
	}
}
