//go:build !linux

package buffer

import "os"

func preparePages([]byte) {}

// UnlinkedFile returns a temporary file that no longer has a name.
func UnlinkedFile(folder string) (*os.File, error) { return createAndUnlink(folder) }
