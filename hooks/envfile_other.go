//go:build !linux

package hooks

import "os"

// unnamedFile returns an empty file that no directory lists.
func unnamedFile() (*os.File, error) { return unlinkedFile() }
