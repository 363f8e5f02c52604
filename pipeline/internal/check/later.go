package check

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// A command that selects by date or position may print nothing for the start of its input.

// isSilent reports whether the search has ended on a way that printed nothing, and had no effect.
func (s *search) isSilent() bool {
	w := s.best
	return w != nil && w.last.kind == agrees && !w.last.printed && !w.last.hindered && !s.Sized && s.Over != nil
}

// differsLater waits for the end of a run that was split as v says, and reports whether
// the records that have been sampled meanwhile show that to be wrong.
func (e *exam) differsLater(ctx context.Context, v Verdict) bool {
	select {
	case <-e.Over:
	case <-ctx.Done():
		return false
	}
	seen := e.Seen()
	if len(seen) <= e.genuine || e.pace() > slowRecord {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, lastWait)
	defer cancel()
	later := seen[e.genuine:]
	p := newPair(later, max(int(fewTime/cmp.Or(e.pace(), time.Microsecond)), fewest), 1)
	r, err := e.try(ctx, v.Prefix, slices.Concat(p.a, p.b))
	if _, body := e.cutLines(r.Stdout, v.Drop); err != nil || len(body) == 0 {
		return false
	}
	found, err := e.compareMany(ctx, &way{Verdict: v}, p)
	return err == nil && found.kind == differs
}
