package compression

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// noise returns bytes that do not compress, so that a file of them has many parts.
func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	return data
}

func TestAhead(t *testing.T) {
	text := noise(3*blockSize + 1)
	bgzf, gz := compress(t, BGZF, text), compress(t, Gzip, text)
	damaged := bytes.Clone(gz)
	damaged[blockSize+blockSize/2] ^= 1

	// A member that stores other members has many places that look like a start.
	var nested bytes.Buffer
	w, _ := gzip.NewWriterLevel(&nested, gzip.NoCompression)
	if err := writeAndClose(w, bgzf); err != nil {
		t.Fatal(err)
	}
	cases := []struct {
		name       string
		file, want []byte // want is nil for an error
	}{
		{"members.gz", gz, text},
		{"blocks.bgz", bgzf, text},
		{"damaged.gz", damaged, nil},
		{"nested.gz", slices.Concat(gz, nested.Bytes(), gz), slices.Concat(text, bgzf, text)},
		{"unended.bgz", bgzf[:len(bgzf)-len(bgzfEnd)], nil},
		{"hole.gz", slices.Concat(gz, make([]byte, 512), gz), nil},
		{"frames.zst", compress(t, Zstd, text), text},
		{"empty.gz", []byte{}, nil},
		{"missing.gz", nil, nil},
		{"small.xz", compress(t, XZ, []byte("a")), []byte("a")},
	}
	var paths []string
	for _, c := range cases {
		if paths = append(paths, filepath.Join(t.TempDir(), c.name)); c.file != nil {
			if err := os.WriteFile(paths[len(paths)-1], c.file, 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, parallel := range []int{1, 4} {
		ahead := ReadAhead(slices.Concat(paths, paths), parallel, 1<<20) // the second half is never read
		for _, c := range cases {
			f := ahead.Next()
			got, err := io.ReadAll(f)
			if err = errors.Join(err, f.Close()); (err != nil) != (c.want == nil) || err == nil && !bytes.Equal(got, c.want) {
				t.Errorf("%s, %d at once: read %d of %d bytes, %v", c.name, parallel, len(got), len(c.want), err)
			}
		}
		ahead.Close()
	}
}

func TestBGZFBlocksSayTheirSize(t *testing.T) {
	file := compress(t, BGZF, slices.Concat(noise(3*bgzfPlain), sampleText(blockSize)))
	for len(file) > len(bgzfEnd) {
		if string(file[10:bgzfSizeAt]) != bgzfEnd[10:bgzfSizeAt] {
			t.Fatalf("a block starts with %q", file[:bgzfSizeAt])
		}
		file = file[int(binary.LittleEndian.Uint16(file[bgzfSizeAt:]))+1:]
	}
	if string(file) != bgzfEnd {
		t.Errorf("the file ends in %q", file)
	}
}
