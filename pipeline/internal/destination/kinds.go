package destination

import (
	"context"
	"io"

	"github.com/gomap/gomap/pipeline/internal/dataset"
	"github.com/gomap/gomap/pipeline/internal/resume"
	"github.com/gomap/gomap/pipeline/internal/sink"
)

// Plain returns the Destination that is stdout or a file, written from its start.
func Plain() Destination { return new(plain) }

type plain struct{ *sink.Output }

func (p *plain) Open(_ context.Context, o sink.Options, stdout io.Writer, _ func(error)) (_ Opened, err error) {
	if p.Output, err = sink.Open(o, stdout); err != nil {
		return Opened{}, err
	}
	return Opened{p.Output, p.Output, p.Regular()}, nil
}

func (*plain) Read(run Run) error {
	run.StartWorkers() // so that hooks run while the input is awaited
	return run.ReadInput(run.Sampled(resuming{Run: run}))
}

func (*plain) Files() Files { return Files{} }

// Resumable returns the Destination that is a file with a checkpoint. Open fills in
// the Sink and the Stop of o.
func Resumable(o resume.Options) Destination { return &resumable{options: o} }

type resumable struct {
	options resume.Options
	journal *resume.Journal
}

func (r *resumable) Open(_ context.Context, o sink.Options, _ io.Writer, stop func(error)) (_ Opened, err error) {
	r.options.Sink, r.options.Stop = o, stop
	if r.journal, err = resume.Open(r.options); err != nil {
		return Opened{}, err
	}
	return Opened{r.journal, r.journal.Output, r.journal.Output.Regular()}, nil
}

func (r *resumable) Abandon() { r.journal.Abandon() }

// Start leaves the files alone until the input has matched the checkpoint.
func (*resumable) Start() error { return nil }

func (r *resumable) Read(run Run) error {
	replay := r.journal.Replay(run)
	return replay.End(run.ReadInput(run.Sampled(replay)))
}

func (*resumable) Files() Files { return Files{} }

// DataSet returns the Destination that is the many outputs of set.
func DataSet(set *dataset.Set) Destination { return &dataSet{set: set} }

type dataSet struct {
	set    *dataset.Set
	output *dataset.Output
}

func (d *dataSet) Open(ctx context.Context, o sink.Options, stdout io.Writer, stop func(error)) (_ Opened, err error) {
	if d.output, err = d.set.Open(ctx, o.Pool, stdout, stop); err != nil {
		return Opened{}, err
	}
	return Opened{d.output, d.output.Failures, true}, nil
}

func (d *dataSet) Abandon() { d.output.Failures.Abandon() }

func (d *dataSet) Start() error { return d.output.Start() }

func (d *dataSet) Read(run Run) error {
	past := resume.Past{Failures: d.set.Past.Failures, Statuses: d.set.Past.Statuses}
	return d.output.Read(run, run.Sampled(resuming{run, past}), run.ReadInput)
}

func (d *dataSet) Files() Files {
	done, total := d.set.Progress()
	return Files{done, total, d.set.Unread()}
}
