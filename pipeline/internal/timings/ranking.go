package timings

import (
	"fmt"
	"time"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// jobWeight is about the bytes that the scheduler and the driver keep for a job
// that waits.
const jobWeight = 512

// A Ranking stands between an input and its consumer. It reads all records before
// it passes on any, in their order, so that it can choose those of one part.
type Ranking struct {
	Timings
	Part, Parts int   // from 1; zero for all records
	MaxMemory   int64 // for all the records

	expected []time.Duration
}

// Expected returns how long a record that has been passed on should take. They
// count from 0.
func (r *Ranking) Expected(record int64) time.Duration { return r.expected[record] }

// Read is [source.Input.Read].
func (r *Ranking) Read(in *source.Input, pool *buffer.Pool, c source.Consumer) error {
	all := &gatherer{Consumer: c, room: r.MaxMemory}
	defer func() { span.ReleaseAll(all.spans) }()
	if err := in.Read(pool, all); err != nil {
		return err
	}
	var jobs []time.Duration
	for _, s := range all.spans {
		for rec := range all.format.All(s.Bytes()) {
			jobs = append(jobs, r.of(all.format.Body(rec)))
		}
	}
	partOf, next := divide(jobs, max(r.Parts, 1)), 0
	for i, s := range all.spans {
		all.spans[i] = span.Sift(s, pool, all.format, func(dst, rec []byte) []byte {
			if partOf[next] == max(r.Part-1, 0) {
				r.expected, dst = append(r.expected, jobs[next]), append(dst, rec...)
			}
			next++
			return dst
		})
	}
	for len(all.spans) > 0 {
		s := all.spans[0]
		all.spans = all.spans[1:]
		if err := span.PassOn(s, func(s span.Span) error { return c.Offer(s, -1) }); err != nil {
			return err
		}
	}
	return nil
}

// A gatherer is a Consumer that keeps all spans to itself.
type gatherer struct {
	source.Consumer
	format *record.Format
	spans  []span.Span
	room   int64
}

func (g *gatherer) Opened(head source.Head) error {
	g.format = head.Format
	return g.Consumer.Opened(head)
}

func (g *gatherer) Offer(s span.Span, _ int64) error {
	g.spans = append(g.spans, s)
	if g.room -= int64(s.Len() + s.Records*jobWeight); g.room < 0 {
		return fmt.Errorf("%s must hold all the jobs, and these are too many for %s", option.Timings, option.MaxMemory)
	}
	return nil
}

func (g *gatherer) Settle() bool { return false }
