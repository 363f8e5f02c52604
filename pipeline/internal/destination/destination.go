// Package destination holds the places that a run's results can go to: an output,
// one with a checkpoint, or a data set, and each behind a cache. What a destination
// has already need not run, so it also stands between the input and the run.
package destination

import (
	"context"
	"io"

	"github.com/gomap/gomap/pipeline/internal/cached"
	"github.com/gomap/gomap/pipeline/internal/dataset"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/resume"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
)

// A Destination takes the results of one run. Once it is open, either Abandon it,
// or Start it, Read, and close its Sink.
type Destination interface {
	// Open opens the files, and empties none. stop gets an error that happens between calls.
	Open(ctx context.Context, o sink.Options, stdout io.Writer, stop func(error)) (Opened, error)
	Abandon()
	// Start empties what the run replaces.
	Start() error
	// Read gives run the records of the input that have no result here yet.
	Read(run Run) error
	// Files may be called at any time.
	Files() Files
}

// Opened is what a run writes to.
type Opened struct {
	Sink   sink.Sink
	Output *sink.Output // behind the Sink; describe the records to it
	Prompt bool         // the Sink never blocks for long
}

// Files counts those of a data set. It is zero for any other destination.
type Files struct {
	Done, Total int64 // outputs; Total is 0 if only reading tells
	Unread      int64 // inputs that were set aside
}

// A Run takes the records that a Destination lacks.
type Run interface {
	cached.Run
	dataset.Run
	// Planned returns the plan, which Opened completes.
	Planned() plan.Plan
	// ReadInput gives c all records.
	ReadInput(c source.Consumer) error
	// Sampled returns a consumer that shows the records to the check, and passes them to next.
	Sampled(next source.Consumer) source.Consumer
	// StartWorkers starts those that need not wait for the input.
	StartWorkers()
}

// resuming is a Run whose past is known before its input is.
type resuming struct {
	Run
	past resume.Past
}

func (r resuming) Opened(head source.Head) error {
	if err := r.Run.Opened(head); err != nil {
		return err
	}
	r.Resume(r.past)
	return nil
}
