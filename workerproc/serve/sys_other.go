//go:build !linux

package serve

import "github.com/gomap/gomap/internal/fdio"

func watchExit(int) fdio.FD { return fdio.None }
func argumentLimit() int    { return 256 << 10 }
func keepNiceness()         {}
