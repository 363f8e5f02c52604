// Package dataset gives a run many outputs: one for each input, batch or job. Each
// of these is a shard. A divider behind the input says where shards start, and an
// [Output] before the files writes each under its name once it is whole.
package dataset

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/fingerprint"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/argfile"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/resume"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// Options say what a shard is, and where its results go.
type Options struct {
	Pattern *Pattern
	// Template parses a command whose records are those of an input that starts with
	// head or, with PerFile, are paths.
	Template func(head source.Head, argv []string) (*template.Template, error)
	Words    []string     // of a job's command, that have a placeholder and may name a file
	Code     argfile.Code // a change to it is remarked on

	PerFile bool        // a shard ends with its file
	Size    quota.Quota // unless zero, it also ends when it has so much
	Way     plan.Way
	// Quiet means that a command which gets no bytes prints none, so it need not start.
	Quiet bool

	Sink   sink.Options // without its Output
	Job    string       // a digest of all that shapes the outputs, but for the inputs
	Run    string       // likewise, with the inputs
	Resume bool
	Redo   bool // a shard in which records failed is not finished
	// KeepGoing sets aside a file that cannot be read to its end.
	KeepGoing bool
}

// A Set is the outputs of a run.
type Set struct {
	Options
	input *source.Input

	// Past is what earlier runs did, in the files that this one omits or continues.
	Past   Past
	begun  map[string]stamp // by the name of the output
	store  *resume.Store    // nil without Resume
	watch  *fingerprint.Watch
	total  int64 // outputs, or 0 if only reading tells
	done   atomic.Int64
	unread atomic.Int64 // files that were set aside

	program  uint32    // the checksum of the Code
	remarked sync.Once // that it has changed
}

// Past sums up stamps.
type Past struct {
	Failures int64
	Statuses []int // that batches succeeded with
	rejects  checkpoint.Mark
}

func (p *Past) add(s stamp) {
	if p.Failures += s.Failures; s.Rejects.Bytes > p.rejects.Bytes {
		p.rejects = s.Rejects
	}
	if !slices.Contains(p.Statuses, s.Status) {
		p.Statuses = append(p.Statuses, s.Status)
	}
}

// addEnd adds how a finished output ended, which later ones must not hide.
func (p *Past) addEnd(s stamp) {
	if s.Last != 0 {
		p.Statuses = append(p.Statuses, s.Last, script.NextInput)
	}
}

// New checks the names that the files of input lead to, and writes no output. With
// Resume, it omits from input the files whose outputs are finished.
func New(o Options, input *source.Input) (*Set, error) {
	s := &Set{Options: o, input: input, begun: map[string]stamp{}, watch: newWatch(o.Resume), program: o.Code.Checksum()}
	if o.Resume {
		s.store = resume.OpenStore(o.Pattern.folder+".gomap-waiting-"+o.Run[:16], o.Run)
	}
	if !o.PerFile {
		return s, nil
	}
	names, err := newNamer(&o, source.Head{})
	if err != nil {
		return nil, err
	}
	files, done := input.Files(), map[string]bool{}
	for _, f := range files {
		if f.ReadsOnce() {
			return nil, fmt.Errorf("%v is named after each input, but %s is no named regular file (give %v, or %v to name it after each record)", option.Output, f.Name, option.Inputs, option.Each)
		}
		name, err := names.fill(f.Path, 1)
		if err == nil && o.Resume && !o.sized() {
			done[f.Path], err = s.recall(f, name)
		}
		if err != nil {
			return nil, err
		}
	}
	if input.Omit(func(f source.File) bool { return done[f.Path] }); !o.sized() {
		s.total = int64(len(files))
	}
	return s, nil
}

func (o *Options) sized() bool { return o.Size != quota.Quota{} }

// recall notes what earlier runs did of f, and reports whether that was all.
func (s *Set) recall(f source.File, name string) (done bool, err error) {
	now := stampOf(f, s.Job)
	old, err := finished(name, s.Job)
	switch {
	case err != nil:
		return false, err
	case old.isOf(now) && (old.Failures == 0 || !s.Redo):
		s.Past.add(*old)
		s.Past.addEnd(*old)
		s.skip(name, old)
		return true, nil
	}
	if part := begun(name, now); part.Bytes > 0 && (part.Failures == 0 || !s.Redo) {
		s.Past.add(part)
		s.begun[name] = part
		s.keep(&part)
	}
	return false, nil
}

// Continues reports whether an earlier run has begun an output.
func (s *Set) Continues() bool { return len(s.begun) > 0 || s.store.Divided() }

// Unread counts the files that were set aside.
func (s *Set) Unread() int64 { return s.unread.Load() }

// skip counts an output that is finished already.
func (s *Set) skip(name string, old *stamp) {
	s.keep(old)
	s.done.Add(1)
	removePartial(name) // a run that made it anew may have been killed
}

// keep says, once, if results of an earlier run are kept though the command has changed.
func (s *Set) keep(old *stamp) {
	if old.Program != 0 && old.Program != s.program {
		s.remarked.Do(func() { s.notice(s.Code.Changed()) })
	}
}

func (s *Set) notice(text string) {
	if s.Sink.Notice != nil {
		s.Sink.Notice(text)
	}
}

// CheckJobs checks the name of each job's output. input is a second opening of the run's.
func (s *Set) CheckJobs(input *source.Input) error {
	pool := buffer.NewPool(0)
	defer pool.Close()
	c := &jobChecker{set: s}
	err := input.Read(pool, c)
	s.total = c.jobs
	return err
}

// A jobChecker is the source.Consumer of CheckJobs.
type jobChecker struct {
	set    *Set
	format *record.Format
	names  *namer
	jobs   int64
}

func (c *jobChecker) Opened(head source.Head) (err error) {
	c.format = head.Format
	c.names, err = newNamer(&c.set.Options, head)
	return err
}

func (c *jobChecker) Offer(s span.Span, _ int64) error {
	defer s.Release()
	for rec := range c.format.All(s.Bytes()) {
		c.jobs++
		body := string(c.format.Body(rec))
		if _, err := c.names.fill(body, c.jobs); err != nil {
			return err
		}
		c.set.watch.Note(c.names.given.For(body, c.jobs), c.jobs)
	}
	return nil
}

func (*jobChecker) Settle() bool { return false }

// Progress returns how many outputs are whole, and how many there will be or 0.
func (s *Set) Progress() (done, total int64) { return s.done.Load(), s.total }
