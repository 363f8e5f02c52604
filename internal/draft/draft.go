// Package draft replaces a file whole or not at all.
//
// The new contents are written to a file without a name, which vanishes if the
// process dies. Where the system has no such files, a kill leaves the draft
// behind, and the next one for the same file takes it over.
package draft

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// suffix makes the name of a draft from that of the file that it replaces.
const suffix = ".gomap-new"

// A File is the next contents of a file, open for reading and writing. It stays
// open when it takes that file's place.
type File struct {
	*os.File
	target string
	named  bool
}

// New starts a draft of path, with its permissions if it exists. If path is a
// link, the draft is of the file that it leads to.
func New(path string) (*File, error) {
	d := &File{target: resolve(path)}
	err := os.Remove(d.target + suffix)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if d.File, err = createUnnamed(filepath.Dir(d.target)); err != nil {
		if d.File, err = os.OpenFile(d.target+suffix, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
			return nil, err
		}
		d.named = true
	}
	if info, err := os.Stat(d.target); err == nil {
		_ = d.Chmod(info.Mode().Perm()) // some file systems have no permissions
	}
	return d, nil
}

func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Stage makes the draft durable, so that this process or a later one can [Install] it.
func (d *File) Stage() error {
	if err := d.Sync(); err != nil {
		return err
	}
	if !d.named {
		if err := link(d.File, d.target+suffix); err != nil {
			return err
		}
		d.named = true
	}
	return syncDirectory(d.target)
}

// Commit stages and installs the draft.
func (d *File) Commit() error {
	if err := d.Stage(); err != nil {
		return err
	}
	return Install(d.target)
}

// Install puts the staged draft of path in its place, if it is not there yet.
func Install(path string) error {
	path = resolve(path)
	if err := os.Rename(path+suffix, path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return syncDirectory(path)
}

// Discard removes a draft that has not been installed. It does not close it.
func (d *File) Discard() {
	if d.named {
		_ = os.Remove(d.target + suffix) // the next draft tries again
	}
}

// syncDirectory makes the name of a file durable, where that can be done. Some
// file systems refuse, and a directory may be writable without being readable.
func syncDirectory(path string) error {
	dir, err := os.Open(filepath.Dir(path))
	if err == nil {
		err = errors.Join(dir.Sync(), dir.Close())
	}
	for _, refusal := range []error{fs.ErrPermission, errors.ErrUnsupported, syscall.EINVAL, syscall.EBADF} {
		if errors.Is(err, refusal) {
			return nil
		}
	}
	return err
}
