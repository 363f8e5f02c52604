// Package compression reads and writes gzip, zstd, xz and bzip2 files, so that
// gomap can stand in for the decompressor and the compressor at either end of a
// pipeline.
//
// Each format allows a file to be a series of independent members (also called
// frames or streams). That lets the [Writer] and [Ahead] use every core, and lets
// an interrupted file be cut at the end of a member and continued.
package compression

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// A Kind is a compression format.
type Kind int

// The formats.
const (
	None Kind = iota
	Gzip
	BGZF // gzip in small members that say their size, so that tabix can index it
	Zstd
	XZ
	Bzip2
	Unsupported // compressed in some other way: it is neither read nor written
)

// ErrUnsupported is the error for reading or writing the kind Unsupported.
var ErrUnsupported = errors.New("its name says that it is compressed, but not as .gz, .zst, .xz or .bz2 (use a pipe, which passes bytes untouched)")

// An encoder makes one member at a time: it writes to member the whole of plain.
type encoder func(member io.Writer, plain []byte) error

var formats = [...]struct {
	name       string
	extensions []string
	magic      string // that a member starts with
	newDecoder func(*bufio.Reader) (io.ReadCloser, error)
	newEncoder func() (encoder, error)
}{
	None:  {name: "uncompressed"},
	Gzip:  {"gzip", []string{".gz", ".gzip", ".tgz"}, gzipMagic, newGzipDecoder, newGzipEncoder},
	BGZF:  {"gzip", []string{".bgz", ".bgzf"}, gzipMagic, newGzipDecoder, newBGZFEncoder},
	Zstd:  {"zstd", []string{".zst", ".zstd", ".tzst"}, zstdMagic, newZstdDecoder, newZstdEncoder},
	XZ:    {"xz", []string{".xz", ".txz"}, xzMagic, newXZDecoder, newXZEncoder},
	Bzip2: {"bzip2", []string{".bz2", ".bzip2", ".tbz", ".tbz2"}, bzip2Start, newBzip2Decoder, newBzip2Encoder},
	Unsupported: {name: "compressed", extensions: []string{
		".7z", ".br", ".bz", ".bz3", ".deflate", ".lrz", ".lz", ".lz4", ".lzma", ".lzo", ".rar", ".snappy", ".sz", ".taz", ".tlz", ".z", ".zip", ".zlib", ".zz",
	}},
}

// ByName returns the format that a file's name implies, in any letter case.
func ByName(path string) Kind {
	path = strings.ToLower(path)
	if strings.HasSuffix(path, ".vcf.gz") {
		return BGZF
	}
	extension := filepath.Ext(path)
	for k, format := range formats {
		if slices.Contains(format.extensions, extension) {
			return Kind(k)
		}
	}
	return None
}

// TrimExt returns path without the extension that says how it is compressed, if it has one.
func TrimExt(path string) string {
	if ByName(path) == None {
		return path
	}
	return strings.TrimSuffix(path, filepath.Ext(path))
}

// SignatureSize is how many bytes Starts needs at most.
const SignatureSize = len(bzip2Start)

// Starts reports whether data starts as a file of kind k does.
func (k Kind) Starts(data []byte) bool {
	switch magic := formats[k].magic; k {
	case Bzip2:
		const level = len(bzip2Magic)
		return len(data) >= len(magic) && string(data[:level]) == bzip2Magic && slices.Contains([]string{magic[level+1:], bzip2End}, string(data[level+1:len(magic)]))
	case Zstd:
		return bytes.HasPrefix(data, []byte(magic)) || bytes.HasPrefix(data, []byte(zstdSkippable))
	default:
		return magic != "" && bytes.HasPrefix(data, []byte(magic))
	}
}

func (k Kind) String() string { return formats[k].name }
