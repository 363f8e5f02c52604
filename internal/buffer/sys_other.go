//go:build !linux

package buffer

import "os"

func preferHugePages([]byte) {}

func unlinkedFile() (*os.File, error) { return createAndUnlink() }
