package resume

import (
	"cmp"
	"io"
	"slices"
	"sort"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/pipeline/internal/sink"
)

// A redo copies an earlier output to a draft of the next, without what its failures
// printed, and pauses where each has its place. A nil redo has nothing to copy.
type redo struct {
	left int64 // bytes of failed records that have not been delivered again

	out      *sink.Output
	old      io.ReadCloser
	at, size int64                // in old
	header   int64                // its length, which comes before any result
	ahead    []checkpoint.Failure // in the order of old
	byOffset []checkpoint.Failure
}

func startRedo(out *sink.Output, s checkpoint.State, earlier func() (io.ReadCloser, error)) (r *redo, err error) {
	if err := cmp.Or(out.Results.Redraft(), out.Rejects.Redraft(), out.Continue(checkpoint.State{}, earlier)); err != nil {
		return nil, err
	}
	r = &redo{out: out, size: s.Plain, header: s.HeaderBytes, ahead: s.Failed, byOffset: inInputOrder(s.Failed)}
	for _, failed := range s.Failed {
		r.left += failed.Bytes
	}
	if r.old, err = earlier(); err != nil {
		return nil, err
	}
	return r, nil
}

func inInputOrder(failed []checkpoint.Failure) []checkpoint.Failure {
	return slices.SortedFunc(slices.Values(failed), func(a, b checkpoint.Failure) int { return cmp.Compare(a.Offset, b.Offset) })
}

// copyBefore copies what comes before the result of the records at an offset.
// That is everything, unless they are ones that failed.
func (r *redo) copyBefore(offset int64) error {
	if r == nil {
		return nil
	}
	i := sort.Search(len(r.byOffset), func(i int) bool { return r.byOffset[i].End() > offset })
	if i == len(r.byOffset) || r.byOffset[i].Offset > offset {
		return r.copyRest()
	}
	return r.copyTo(max(r.byOffset[i].At, r.header))
}

func (r *redo) copyRest() error {
	if r == nil {
		return nil
	}
	return r.copyTo(r.size)
}

func (r *redo) copyTo(end int64) error {
	for ; len(r.ahead) > 0 && r.ahead[0].At <= end; r.ahead = r.ahead[1:] {
		failed := r.ahead[0]
		if err := cmp.Or(r.advance(r.out, failed.At), r.advance(io.Discard, failed.At+failed.Length)); err != nil {
			return err
		}
	}
	return r.advance(r.out, end)
}

func (r *redo) advance(w io.Writer, to int64) error {
	if to <= r.at {
		return nil
	}
	n, err := io.CopyN(w, r.old, to-r.at)
	r.at += n
	return err
}

func (r *redo) close() {
	if r != nil {
		_ = r.old.Close() // it was only read
	}
}
