//go:build !linux

package checkpoint

import "errors"

// createByLink needs files without names, which only Linux has.
func createByLink(string, []byte) error { return errors.ErrUnsupported }
