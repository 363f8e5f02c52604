//go:build !linux || !(amd64 || arm64)

package sandbox

// A Guard would watch a confined command.
type Guard struct{}

// Start returns ErrUnavailable.
func Start(string, []string, func() error) (*Guard, error) { return nil, ErrUnavailable }

// Attempts returns none.
func (*Guard) Attempts() Attempts { return Attempts{} }

// Asked returns 0.
func (*Guard) Asked() int64 { return 0 }
