// Package compression reads and writes gzip and zstd files, so that gomap can
// stand in for the decompressor and the compressor at either end of a pipeline.
//
// Both formats allow a file to be a series of independent members (zstd calls
// them frames). That lets the [Writer] use every core, and lets an interrupted
// file be cut at the end of a member and continued.
package compression

import (
	"path/filepath"
	"strings"
)

// A Kind is a compression format.
type Kind int

// The formats. Gzip includes BGZF for reading.
const (
	None Kind = iota
	Gzip
	Zstd
)

// ByName returns the format that a file's name implies, in any letter case.
func ByName(path string) Kind {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".gz", ".bgz":
		return Gzip
	case ".zst":
		return Zstd
	}
	return None
}

func (k Kind) String() string {
	switch k {
	case Gzip:
		return "gzip"
	case Zstd:
		return "zstd"
	}
	return "uncompressed"
}
