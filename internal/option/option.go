// Package option lets a message name a setting in its reader's terms. A Go
// program reads the field of pipeline.Config; the command line, which alone knows
// the flags, has its users read those.
package option

// A Name is a field of pipeline.Config, or a Way. Print it with %s or %v.
type Name string

var spell = func(n Name) string { return string(n) }

// Spell sets how this program prints every Name. Call it before any other goroutine starts.
func Spell(as func(Name) string) { spell = as }

func (n Name) String() string { return spell(n) }
