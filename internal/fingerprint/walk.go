package fingerprint

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
)

// Unlimited is as many entries as a folder may have.
const Unlimited = math.MaxInt

var errTooMany = errors.New("the folder has too many entries")

// walk visits the file at path, with an empty name, or the files and empty folders below it, in order.
// A link to a regular file counts as that file. A folder that cannot be listed is empty.
func walk(path string, info fs.FileInfo, mostEntries int, visit func(name string, file fs.FileInfo) error) error {
	if !info.IsDir() {
		return visit("", info)
	}
	var enter func(folder string) error
	leaf := func(name string) error {
		if file, gone := follow(below(path, name)); gone == nil {
			return visit(name, file)
		}
		return nil
	}
	enter = func(folder string) (err error) { // fs.WalkDir refuses names that are not UTF-8
		entries, _ := os.ReadDir(below(path, folder))
		if mostEntries -= len(entries); mostEntries < 0 {
			return errTooMany
		}
		if len(entries) == 0 && folder != "" {
			return leaf(folder)
		}
		for _, entry := range entries {
			name := folder + entry.Name()
			if entry.IsDir() {
				err = enter(name + "/")
			} else {
				err = leaf(name)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return enter("")
}

// below returns the path of a name that walk has given. It is not cleaned, since ".." may follow a link.
func below(path, name string) string {
	if name == "" {
		return path
	}
	return path + "/" + name
}

func follow(path string) (fs.FileInfo, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info, nil
	}
	return os.Lstat(path)
}

// copyFile writes the file at path to w, while ctx lasts.
func copyFile(ctx context.Context, w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })() // the next read fails
	_, err = io.Copy(w, file)
	return cmp.Or(err, ctx.Err())
}
