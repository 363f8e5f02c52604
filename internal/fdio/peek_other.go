//go:build !linux

package fdio

// Peek returns nothing: only Linux can look into a pipe.
func (FD) Peek(int) []byte { return nil }
