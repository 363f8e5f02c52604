package resume

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A fakeRun stands in for the driver and the command. It makes batches of what it is
// offered, finishes them in any order, and may be killed between any two steps.
type fakeRun struct {
	*rand.Rand
	t      *testing.T
	format *record.Format
	broken func(n int) bool
	calls  map[int]int // that succeeded

	offset  int64
	batches []sink.Delivery // in input order; Last once they have finished
}

func (r *fakeRun) Opened(source.Head) error { return nil }
func (r *fakeRun) Settle() bool             { return false }
func (r *fakeRun) Whole() bool              { return false }
func (r *fakeRun) Gathers() bool            { return false }
func (r *fakeRun) Resume(past Past)         { r.offset = past.Bytes }

func (r *fakeRun) Known(d sink.Delivery) error {
	d.Offset, d.Known, d.Last = r.offset, true, true
	r.offset, r.batches = r.offset+d.Input.Bytes, append(r.batches, d)
	return nil
}

// Offer makes a batch of each broken record, and of a few of the others.
func (r *fakeRun) Offer(s span.Span, _ int64) error {
	for s.Len() > 0 {
		front := s.Bytes()[:r.format.Prefix(s.Bytes(), 1+r.IntN(3), math.MaxInt).Bytes]
		records := len(numbers(front))
		if slices.ContainsFunc(numbers(front), r.broken) {
			records = 1
		}
		var batch span.Span
		batch, s = s.Split(r.format.Prefix(s.Bytes(), records, math.MaxInt))
		d := sink.Delivery{Offset: r.offset}
		d.Input.Push(batch)
		r.offset, r.batches = r.offset+d.Input.Bytes, append(r.batches, d)
	}
	return nil
}

func numbers(text []byte) (all []int) {
	for field := range strings.FieldsSeq(string(text)) {
		n, _ := strconv.Atoi(field)
		all = append(all, n)
	}
	return all
}

// resultOf is empty for some records. One that fails prints its negative.
func resultOf(n int, broken bool) string {
	if broken {
		return fmt.Sprintln(-n)
	}
	return strings.Repeat(fmt.Sprintln(n), n%3)
}

// step finishes or delivers a batch, or saves.
func (r *fakeRun) step(j *Journal, unordered bool) error {
	i := r.IntN(len(r.batches))
	switch d := &r.batches[i]; {
	case r.IntN(8) == 0:
		j.saving.Lock()
		defer j.saving.Unlock()
		return j.save(0)
	case !d.Last:
		for _, n := range numbers(d.Input.Spans[0].Bytes()) {
			d.Output = append(d.Output, span.Span{Piece: buffer.Static([]byte(resultOf(n, r.broken(n))))})
			if r.broken(n) {
				d.Failure = &failure.Error{Status: 1, What: "it failed"}
			} else {
				r.calls[n]++
			}
		}
		d.Last = true
		return j.Finished(*d)
	case !unordered:
		i = 0
	}
	d := r.batches[i]
	if !d.Last {
		return nil
	}
	r.batches = slices.Delete(r.batches, i, i+1)
	return j.Deliver(d)
}

// play runs the job on the numbers up to last, and reports whether it got to the end.
func (r *fakeRun) play(o Options, last int, unordered bool) (done bool) {
	r.t.Helper()
	j, err := Open(o)
	if err != nil {
		r.t.Fatal(err)
	}
	j.Output.Describe(sink.Layout{Format: r.format})
	r.offset, r.batches = 0, nil
	replay := j.Replay(r)
	err = replay.Opened(source.Head{Format: r.format})
	for n := 1; n <= last && err == nil; {
		var text []byte
		records := min(1+r.IntN(9), last+1-n)
		for range records {
			text, n = fmt.Appendln(text, n), n+1
		}
		err = replay.Offer(span.Span{Piece: buffer.Static(text), Records: records}, -1)
	}
	err = replay.End(err)
	for steps := r.IntN(10 * last); steps > 0 && len(r.batches) > 0 && err == nil; steps-- {
		err = r.step(j, unordered)
	}
	switch done = len(r.batches) == 0; {
	case done:
		err = cmp.Or(err, j.Close(nil))
	case r.IntN(2) == 0:
		err = cmp.Or(err, j.Close(context.Canceled))
	default: // as kill -9 leaves it
		j.saving.Lock()
		j.timer = nil
		j.saving.Unlock()
		err = cmp.Or(err, j.Flush())
		j.Abandon()
	}
	if err != nil {
		r.t.Fatal(err)
	}
	return done
}

// TestNoRecordSucceedsTwice interrupts jobs at random steps, first while some records
// fail and then while those are redone and the input grows.
func TestNoRecordSucceedsTwice(t *testing.T) {
	format, err := record.New(record.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(40) {
		dir, unordered := t.TempDir(), seed%2 == 1
		r := &fakeRun{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, format: format, calls: map[int]int{}}
		o := Options{Jobs: []string{"job"}, Stop: func(err error) { t.Error(err) }, Sink: sink.Options{
			Output: filepath.Join(dir, "out"), Rejects: filepath.Join(dir, "bad"), Resume: true, Pool: buffer.NewPool(1 << 20),
		}}
		for round, last := range []int{30, 40, 40} {
			o.Redo, r.broken = round > 0, func(n int) bool { return n%7 < 4-2*round }
			for !r.play(o, last, unordered) {
				if !o.Redo && seed%4 > 1 { // redo a job that is not finished
					break
				}
			}
			if round == 0 && seed%4 > 1 {
				continue
			}
			var output, rejects string
			for n := 1; n <= last; n++ {
				if output += resultOf(n, r.broken(n)); r.broken(n) {
					rejects += fmt.Sprintln(n)
				} else if r.calls[n] != 1 {
					t.Fatalf("seed %d, round %d: record %d succeeded %d times", seed, round, n, r.calls[n])
				}
			}
			for path, text := range map[string]string{o.Sink.Output: output, o.Sink.Rejects: rejects} {
				data, err := os.ReadFile(path)
				got, want := numbers(data), numbers([]byte(text))
				if unordered {
					slices.Sort(got)
					slices.Sort(want)
				}
				if err != nil || !slices.Equal(got, want) {
					t.Fatalf("seed %d, round %d: %s holds %v, %v; want %v", seed, round, path, got, err, want)
				}
			}
		}
	}
}
