package dataset

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// attribute is the extended attribute in which a file has its stamp, as JSON. Being
// part of the file, it follows a rename, and leaves nothing else in the folder.
const attribute = "user.gomap.1"

// mostBytes of a stamp go in the attribute. On ext4, all those of a file share one block.
const mostBytes = 2048

// beside returns the file that stands in for the attribute of path, if the stamp is
// too long or the file system has no attributes, as with NFS.
func beside(path string) string {
	folder, base := filepath.Split(path)
	return folder + ".gomap-stamps.1/" + base
}

func readStamp(path string) (s stamp, err error) {
	text := make([]byte, mostBytes)
	if n, lacking := unix.Getxattr(path, attribute, text); lacking == nil {
		text = text[:n]
	} else if text, err = os.ReadFile(beside(path)); err != nil {
		return s, err
	}
	return s, json.Unmarshal(text, &s)
}

// put stamps the file at path.
func (s stamp) put(path string) error {
	text, _ := json.Marshal(s) // it is plain data
	if len(text) > mostBytes {
		unstamp(path)
	} else if err := unix.Setxattr(path, attribute, text, 0); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(beside(path)), 0o777); err != nil {
		return err
	}
	return os.WriteFile(beside(path), text, 0o666)
}

// unstamp removes the stamp of the file at path, which seldom has one.
func unstamp(path string) {
	_, _ = unix.Removexattr(path, attribute), os.Remove(beside(path))
}

// rename moves a file with its stamp. At no time has it that of the file which it replaces.
func rename(from, to string) error {
	_ = os.Remove(beside(to)) // likewise
	if err := os.Rename(from, to); err != nil {
		return err
	}
	if err := os.Rename(beside(from), beside(to)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// removePartial removes the unfinished output for path, if there is one. The next run would take it over.
func removePartial(path string) {
	_, _ = os.Remove(partial(path)), os.Remove(beside(partial(path)))
}
