package destination

import (
	"cmp"
	"errors"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/argfile"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A Guard refuses a record that gives its job one of the files that the run writes over.
type Guard struct {
	Old *sink.Old
	// Words are those of the command that have a placeholder, and may name a file.
	Words []string
	// Template parses a command whose records are those of an input that starts with head.
	Template func(head source.Head, argv []string) (*template.Template, error)
}

// CheckAll checks the records of input, which is a second opening of the run's.
func (g Guard) CheckAll(input *source.Input) error {
	pool := buffer.NewPool(0)
	defer pool.Close()
	if err := input.Read(pool, &guarding{Guard: g, next: nowhere{}}); errors.Is(err, sink.ErrGiven) {
		return err
	}
	return nil // the run reports a bad input in its turn
}

// Before returns next, with each record checked as it is read.
func (g Guard) Before(next Destination) Destination { return guarded{next, g} }

type guarded struct {
	Destination
	guard Guard
}

func (d guarded) Read(run Run) error { return d.Destination.Read(guardedRun{run, d.guard}) }

type guardedRun struct {
	Run
	guard Guard
}

func (r guardedRun) ReadInput(c source.Consumer) error {
	g := &guarding{Guard: r.guard, next: c}
	if err := cmp.Or(r.Run.ReadInput(g), g.err); err != nil {
		return err
	}
	return g.Old.Release()
}

// guarding is the source.Consumer of a Guard.
type guarding struct {
	Guard
	next   source.Consumer
	format *record.Format
	words  argfile.Filled
	number int64
	err    error // that Settle met
}

func (g *guarding) Opened(head source.Head) error {
	g.format = head.Format
	g.words = argfile.Fill(g.Words, func(argv []string) (*template.Template, error) { return g.Template(head, argv) })
	return g.next.Opened(head)
}

func (g *guarding) Offer(s span.Span, unread int64) error {
	for rec := range g.format.All(s.Bytes()) {
		if err := g.check(string(g.format.Body(rec))); err != nil {
			s.Release()
			return err
		}
	}
	return g.next.Offer(s, unread)
}

func (g *guarding) check(rec string) error {
	g.number++
	for _, word := range g.words.For(rec, g.number) {
		if err := g.Old.Check(word); err != nil {
			return err
		}
	}
	return nil
}

// Settle comes at the end of a file, and waits for its results.
func (g *guarding) Settle() bool {
	g.err = g.Old.Release()
	return g.err == nil && g.next.Settle()
}

// nowhere is the source.Consumer that drops all records.
type nowhere struct{}

func (nowhere) Opened(source.Head) error { return nil }
func (nowhere) Settle() bool             { return false }

func (nowhere) Offer(s span.Span, _ int64) error {
	s.Release()
	return nil
}
