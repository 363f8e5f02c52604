//go:build !linux

package sink

import "os"

// wasClosed cannot tell without /proc.
func wasClosed(*os.File) bool { return false }
