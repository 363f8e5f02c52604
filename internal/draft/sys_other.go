//go:build !linux

package draft

import (
	"errors"
	"os"
)

// Only Linux has files without names.

func createUnnamed(string) (*os.File, error) { return nil, errors.ErrUnsupported }

func link(*os.File, string) error { return errors.ErrUnsupported }
