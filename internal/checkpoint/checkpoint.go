// Package checkpoint keeps the small file that lets an interrupted job resume.
//
// # Format, version 1
//
// A checkpoint is exactly 512 bytes of text:
//
//	gomap checkpoint 1
//	job "9f86d081884c7d65"
//	input-bytes 1048576
//	input-crc 0badcafe
//	records 8192
//	failures 2
//	output-bytes 524288
//	rejects-bytes 256
//	started true
//	first-line "2c26b46b68ffc68f"
//	done false
//	(a line of spaces, to fill the file)
//	crc32 467f86a7
//
// The lines are the fields of [State], in this order. Strings are quoted as in
// Go, checksums are hexadecimal and other numbers decimal. The last line is the
// IEEE CRC-32 of every byte before it. Later versions keep the form of the first
// and last lines, so that they can be told from damage.
//
// # Atomicity
//
// The file is one disk sector, and is overwritten in place by one write. No
// signal can split a write within a page, and disks write a sector whole or not
// at all; should one fail to, the checksum refuses the result. So there is no
// temporary file to leave behind, no older copy to fall back on by mistake, and
// no need for free space except on a copy-on-write file system.
//
// A new file is written without a name and then linked into place. Where the
// system cannot do that, it is written as the checkpoint's name plus ".new" and
// renamed; if a kill leaves that behind, the next [Save] takes it over.
package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrDamaged means that a checkpoint is not as it was saved.
var ErrDamaged = errors.New("the checkpoint is damaged")

// State is how far a job has got. Its two strings are digests, such as [Digest]
// returns: together they may take up 200 bytes.
type State struct {
	Job          string // digest of the command line
	InputBytes   int64  // how much input the output accounts for
	InputCRC     uint32 // checksum of that input
	Records      int64  // records in that input
	Failures     int64  // how many of them failed
	OutputBytes  int64  // length of the output
	RejectsBytes int64  // length of the rejects file
	Started      bool   // a result has been written
	FirstLine    string // digest of the first line of the first result
	Done         bool   // the job reached the end of its input
}

// Digest returns a short stand-in for data, fit to be kept in a [State].
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Path returns the name of the checkpoint that belongs to an output file.
func Path(output string) string { return output + ".gomap" }

// Load reads a checkpoint. The error matches [fs.ErrNotExist] if there is none,
// and [ErrDamaged] if it was truncated, extended or edited.
func Load(path string) (State, error) {
	f, err := os.Open(path)
	if err != nil {
		return State{}, err
	}
	const limit = 1 << 20 // room for later versions, but not for any file at all
	data, err := io.ReadAll(io.LimitReader(f, limit))
	if err := errors.Join(err, f.Close()); err != nil {
		return State{}, err
	}
	s, err := decode(data)
	if err != nil {
		return State{}, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// Save writes a checkpoint atomically, and returns once it is on disk. The
// caller first syncs the output that s vouches for, and sees to it that only
// one process at a time loads or saves path.
func Save(path string, s State) error {
	data, err := encode(s)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return create(path, data)
	}
	if err != nil {
		return err
	}
	return errors.Join(overwrite(f, data), f.Close())
}

// overwrite makes data the durable contents of f.
func overwrite(f *os.File, data []byte) error {
	if _, err := f.WriteAt(data, 0); err != nil {
		return err
	}
	if err := f.Truncate(int64(len(data))); err != nil {
		return err
	}
	return f.Sync()
}

// create makes a file appear at path, complete.
func create(path string, data []byte) error {
	if createByLink(path, data) != nil {
		if err := createByRename(path, data); err != nil {
			return err
		}
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func createByRename(path string, data []byte) error {
	f, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	if err = errors.Join(overwrite(f, data), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}
