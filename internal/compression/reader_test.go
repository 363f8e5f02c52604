package compression

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func decompress(k Kind, file []byte) ([]byte, error) {
	r, err := NewReader(k, bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	plain, err := io.ReadAll(r)
	return plain, errors.Join(err, r.Close())
}

// gzipMember makes a member with the standard library.
func gzipMember(t *testing.T, header gzip.Header, plain string) []byte {
	t.Helper()
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	w.Header = header
	if _, err := io.WriteString(w, plain); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot make a gzip member")
	}
	return member.Bytes()
}

func TestByName(t *testing.T) {
	for path, want := range map[string]Kind{
		"a.gz": Gzip, "a.BGZ": BGZF, "a.vcf.gz": BGZF, "a.Zst": Zstd, "a.XZ": XZ, "a.bz2": Bzip2, "a.Z": Unsupported, "a.csv.zip": Unsupported,
		"a.gz/b": None, "gz": None, "-": None,
	} {
		if got := ByName(path); got != want {
			t.Errorf("ByName(%q) = %v, want %v", path, got, want)
		}
	}
}

func TestReaderSeesEveryTruncation(t *testing.T) {
	const skippable = "\x50\x2a\x4d\x18\x02\x00\x00\x00hi"
	text := string(sampleText(300))
	named := gzip.Header{Name: "name", Comment: "comment", Extra: []byte("XY\x02\x00BC")}
	for k, members := range map[Kind][][]byte{
		Gzip:  {gzipMember(t, named, text), compress(t, Gzip, nil), gzipMember(t, named, text)},
		Zstd:  {compress(t, Zstd, []byte(text)), []byte(skippable), compress(t, Zstd, nil), compress(t, Zstd, []byte(text))},
		XZ:    {compress(t, XZ, []byte(text)), compress(t, XZ, nil), compress(t, XZ, []byte(text))},
		Bzip2: {compress(t, Bzip2, []byte(text)), compress(t, Bzip2, nil), compress(t, Bzip2, []byte(text))},
	} {
		var file []byte
		for _, member := range members {
			for n := range len(member) {
				_, err := decompress(k, slices.Concat(file, member[:n]))
				if atBoundary := n == 0 && len(file) > 0; atBoundary != (err == nil) || err != nil && !errors.Is(err, errTruncated) {
					t.Errorf("%v cut %d bytes after %d: %v", k, n, len(file), err)
				}
			}
			file = append(file, member...)
		}
		if got, err := decompress(k, file); err != nil || string(got) != text+text {
			t.Errorf("%v: read %q, %v", k, got, err)
		}
	}
}

func TestReaderSeesCorruption(t *testing.T) {
	text := sampleText(300)
	for _, k := range []Kind{Gzip, Zstd, XZ, Bzip2} {
		file := compress(t, k, text)
		for i := range file {
			changed := bytes.Clone(file)
			changed[i] ^= 0x10
			if got, err := decompress(k, changed); err == nil && !bytes.Equal(got, text) {
				t.Errorf("%v: a change to byte %d went unnoticed", k, i)
			}
		}
		for i, foreign := range [][]byte{text, slices.Concat(file, []byte("stray"))} {
			named := i == 0 || k == Gzip || k == Zstd // the other libraries do not tell stray bytes from damage
			if _, err := decompress(k, foreign); err == nil || named && !strings.Contains(err.Error(), "not "+k.String()) {
				t.Errorf("%v: foreign data gave %v", k, err)
			}
		}
	}
}

func TestBGZFNeedsItsLastBlock(t *testing.T) {
	const last = "\x1f\x8b\x08\x04\x00\x00\x00\x00\x00\xff\x06\x00BC\x02\x00\x1b\x00\x03\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	block := string(gzipMember(t, gzip.Header{Extra: []byte("XY\x01\x00zBC\x02\x00\x00\x00")}, "a\n"))
	if got, err := decompress(Gzip, []byte(block+last+block+last)); err != nil || string(got) != "a\na\n" {
		t.Errorf("two whole files: read %q, %v", got, err)
	}
	for _, cut := range []string{block, block + last + block} {
		if _, err := decompress(Gzip, []byte(cut)); !errors.Is(err, errTruncated) {
			t.Errorf("a file cut between blocks gave %v", err)
		}
	}
}

func TestReaderBoundsTheWindow(t *testing.T) {
	frame := func(windowLog byte) []byte {
		return []byte{0x28, 0xb5, 0x2f, 0xfd, 0, (windowLog - 10) << 3, 1, 0, 0}
	}
	if _, err := decompress(Zstd, frame(27)); err != nil {
		t.Errorf("a 128 MiB window gave %v", err)
	}
	if _, err := decompress(Zstd, frame(28)); err == nil || !strings.Contains(err.Error(), "over 128 MiB") {
		t.Errorf("a 256 MiB window gave %v", err)
	}
}

func TestReadErrorIsNotTheEnd(t *testing.T) {
	failure := errors.New("input/output error")
	for _, k := range []Kind{None, Gzip, Zstd, XZ, Bzip2} {
		r, err := NewReader(k, io.MultiReader(bytes.NewReader(compress(t, k, []byte("a\n"))), iotest.ErrReader(failure)))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadAll(r); !errors.Is(err, failure) {
			t.Errorf("%v: got %v, want %v", k, err, failure)
		}
	}
}

func TestUnsupportedIsNeitherReadNorWritten(t *testing.T) {
	if _, err := decompress(Unsupported, []byte("PK")); !errors.Is(err, ErrUnsupported) {
		t.Errorf("reading gave %v", err)
	}
	var file bytes.Buffer
	if _, err := NewWriter(Unsupported, &file, 1).Write([]byte("a")); !errors.Is(err, ErrUnsupported) || file.Len() > 0 {
		t.Errorf("writing left %q and gave %v", &file, err)
	}
}

func TestPadding(t *testing.T) {
	zeros := make([]byte, 2*readSize)
	for _, k := range []Kind{Gzip, XZ} {
		if got, err := decompress(k, slices.Concat(compress(t, k, []byte("a\n")), zeros)); err != nil || string(got) != "a\n" {
			t.Errorf("%v: read %q, %v", k, got, err)
		}
		if _, err := decompress(k, zeros); err == nil {
			t.Errorf("%v: a file of zeros passed for an empty one", k)
		}
	}
	member := compress(t, Gzip, []byte("a\n"))
	if _, err := decompress(Gzip, slices.Concat(member, zeros, member)); err == nil {
		t.Error("a hole between two members went unnoticed")
	}
}

func TestGzipHeaderOfAnyLength(t *testing.T) {
	header := gzip.Header{Name: strings.Repeat("n", 600), Comment: strings.Repeat("c", 2*readSize), Extra: make([]byte, 1<<16-1)}
	if got, err := decompress(Gzip, gzipMember(t, header, "a\n")); err != nil || string(got) != "a\n" {
		t.Errorf("read %q, %v", got, err)
	}
}
