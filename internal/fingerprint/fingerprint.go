// Package fingerprint tells whether a file or a folder is as it was.
//
// A size and a time do not show that, since archives and builds give many files the same.
// The time at which an inode last changed does, as no program can set it, but it is new in
// every copy. So a [Print] has both, and may have a checksum, which settles a doubt.
package fingerprint

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// A Print describes a regular file, or those below a folder, by checksums. It is stored as JSON.
type Print struct {
	Look    uint32 `json:",omitempty"` // of names, sizes and times
	Inodes  uint32 `json:",omitempty"` // of their numbers, and of when they changed
	Content uint32 `json:",omitempty"` // 0 unless they have been read
	Written bool   `json:",omitempty"` // it is what jobs write, not what they read, and holds for anything

	path  string
	info  fs.FileInfo
	files int64
	bytes int64
}

// unsure is the Inodes of files that may change without a trace in them.
const unsure = 1

// UnmarshalJSON also reads a Print that is stored as just its Look.
func (p *Print) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &p.Look) == nil {
		return nil
	}
	type fields Print
	return json.Unmarshal(text, (*fields)(p))
}

// Describe returns the name, the size and the time of a file.
func Describe(info fs.FileInfo) string {
	return fmt.Sprintf("%s %d %d", info.Name(), info.Size(), info.ModTime().UnixNano())
}

// Take returns the Print of the file or folder at path, which has info, and reads no file.
// That of a folder with more than so many entries holds for nothing.
func Take(path string, info fs.FileInfo, mostEntries int) Print {
	p := Print{path: path, info: info}
	look, inodes := crc32.NewIEEE(), crc32.NewIEEE() // writing them never fails
	sure := true
	err := walk(path, info, mostEntries, func(name string, file fs.FileInfo) error {
		switch {
		case file.IsDir(): // its size differs between file systems
			_, _ = fmt.Fprintln(look, name)
		case info.IsDir():
			_, _ = fmt.Fprintln(look, name, Describe(file))
		default:
			_, _ = fmt.Fprint(look, Describe(file))
		}
		changed := Changed(file)
		_, _ = fmt.Fprintln(inodes, file.Sys().(*syscall.Stat_t).Ino, changed.UnixNano())
		sure = sure && (changed.Nanosecond() != 0 || time.Since(changed) > 2*time.Second) // some file systems count in seconds
		p.files, p.bytes = p.files+1, p.bytes+file.Size()
		return nil
	})
	if p.Inodes = unsure; err != nil {
		return p
	}
	if p.Look = cmp.Or(look.Sum32(), 1); sure {
		p.Inodes = max(inodes.Sum32(), unsure+1)
	}
	return p
}

// Cost is that of [Print.Read], in bytes.
func (p Print) Cost() int64 {
	const ofOpening = 16 << 10
	if p.Content != 0 || p.Look == 0 {
		return 0
	}
	return p.files*ofOpening + p.bytes
}

// Read returns a Print that has been taken with its Content, unless the files cannot be read or have changed since.
func (p Print) Read(ctx context.Context) Print {
	if p.Content != 0 || p.Look == 0 {
		return p
	}
	sum := crc32.NewIEEE()
	err := walk(p.path, p.info, Unlimited, func(name string, file fs.FileInfo) error {
		if !file.Mode().IsRegular() || file.Size() == 0 { // reading one in /proc may block
			return nil
		}
		return copyFile(ctx, sum, below(p.path, name))
	})
	info, gone := os.Stat(p.path)
	if errors.Join(err, gone) != nil {
		return p
	}
	if now := Take(p.path, info, Unlimited); now.Look == p.Look && (now.Inodes == p.Inodes || p.Inodes == unsure) {
		p.Content = cmp.Or(sum.Sum32(), 1)
	}
	return p
}

// Holds reports whether a stored Print is true of the files that now has been taken of. It reads them only if it must.
func (p Print) Holds(now Print) bool {
	switch {
	case p.Written:
		return true
	case p.Look != now.Look || p.Look == 0:
		return false
	case p.Inodes == 0 || p.Inodes == now.Inodes && p.Inodes != unsure:
		return true
	}
	return p.Content != 0 && p.Content == now.Read(context.Background()).Content
}
