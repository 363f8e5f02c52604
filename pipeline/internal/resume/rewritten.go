package resume

import (
	"os"
	"time"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/fingerprint"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/argfile"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A lookout says, once, if a job whose result is kept was given a file that has been touched since.
// The job is not run again: it may have done more than print, and an unbroken run would not go back either.
type lookout struct {
	given  argfile.Filled // nil if there is nothing to look for
	format *record.Format
	saved  time.Time // when the checkpoint last was
	notice func(string)
}

// newLookout must come before the checkpoint is saved again.
func newLookout(j *Journal, head source.Head) lookout {
	info, err := os.Stat(checkpoint.Path(j.files.output))
	if err != nil || j.options.Given == nil || j.options.Sink.Notice == nil {
		return lookout{}
	}
	return lookout{j.options.Given(head), head.Format, fingerprint.Changed(info), j.options.Sink.Notice}
}

// check looks at the files of the jobs in s, which follow so many others.
func (l *lookout) check(s *span.Span, number int64, pool *buffer.Pool) error {
	if l.given == nil {
		return nil
	}
	if err := s.Load(pool, l.format); err != nil {
		return err
	}
	for rec := range l.format.All(s.Bytes()) {
		number++
		for _, word := range l.given.For(string(l.format.Body(rec)), number) {
			if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() && fingerprint.Changed(info).After(l.saved) {
				l.given = nil
				l.notice(argfile.Kept(failure.Name(word) + " has been touched"))
				return nil
			}
		}
	}
	return nil
}
