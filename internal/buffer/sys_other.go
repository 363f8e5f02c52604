//go:build !linux

package buffer

import "os"

func preparePages([]byte) {}

func unlinkedFile() (*os.File, error) { return createAndUnlink() }
