package hooks

import (
	"os"
	"syscall"
)

// oTmpfile is O_TMPFILE, which package syscall lacks.
const oTmpfile = 0x400000 | syscall.O_DIRECTORY

// unnamedFile returns an empty file that no directory lists. Where the file
// system allows, it never has a name, so not even SIGKILL can leave it behind.
func unnamedFile() (*os.File, error) {
	for _, dir := range []string{"/dev/shm", os.TempDir()} {
		if f, err := os.OpenFile(dir, os.O_RDWR|oTmpfile, 0o600); err == nil {
			return f, nil
		}
	}
	return unlinkedFile()
}
