package cmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gomap/gomap/pipeline"
)

// mostListed keeps the closing list to a few lines of a terminal.
const mostListed = 5

// failedJobs are those of a run that keeps going. Each was reported when it
// failed, but in a long log that is far from the end, where people look.
type failedJobs struct {
	first []string
	count int
}

func (f *failedJobs) add(e *pipeline.Error) {
	if f.count++; f.count <= mostListed {
		f.first = append(f.first, fmt.Sprintf("%s, status %d", e.Where, e.Status))
	}
}

// close adds the list to the error that counts the failures.
func (f *failedJobs) close(err error) error {
	if total, ok := errors.AsType[*pipeline.Error](err); !ok || total.Status != pipeline.StatusSomeFailed || f.count == 0 {
		return err
	}
	list := strings.Join(f.first, "; ")
	if more := f.count - len(f.first); more > 0 {
		list += fmt.Sprintf("; and %d more", more)
	}
	return fmt.Errorf("%w: %s", err, list)
}
