package failure

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/gomap/gomap/internal/template"
)

// Count returns "1 record" or "2 records".
func Count[T int | int64](n T, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Cannot returns the error of a failure to read or write the named file. It drops
// the operation and the path from err, since it says them better.
func Cannot(verb, name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot %s %s: %w", verb, name, err)
}

// Name returns path as messages show it.
func Name(path string) string { return template.Quote([]string{path}) }

// If returns an error, as [fmt.Errorf] does, if a rule is broken. [cmp.Or] picks
// the first of several.
func If(broken bool, format string, args ...any) error {
	if !broken {
		return nil
	}
	return fmt.Errorf(format, args...)
}
