package dataset

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomap/gomap/internal/fingerprint"
)

// An origin is the files that a shard is made from: its input, or those that its job is given.
type origin struct {
	// files returns those of a job that has ended.
	files func() fingerprint.Set

	reading sync.Once
	input   atomic.Pointer[fingerprint.Print]
}

func (s *Set) newOrigin(from stamp) *origin {
	o := &origin{files: sync.OnceValue(func() fingerprint.Set { return from.Files.Retake(s.mostEntries(), s.shared.has) })}
	o.input.Store(&from.Source)
	return o
}

// mostEntries bounds the folder that is looked at for a run that nobody may ever resume.
func (s *Set) mostEntries() int {
	if s.Resume {
		return fingerprint.Unlimited
	}
	return 10_000
}

// A prover reads the files of origins for their checksums, by which a later run knows a copy of
// them. A job may barely touch a large file, so it reads only what costs the run little.
type prover struct {
	ctx       context.Context
	stop      context.CancelFunc
	allInputs bool // are read: the run does so anyway, and is meant to be resumed
	began     time.Time
	spent     atomic.Int64
	ahead     sync.WaitGroup
}

const (
	freeBytes      = 64 << 10 // cost less to read than a command does to start
	bytesPerSecond = 64 << 20 // a few hundredths of a core
)

func newProver(allInputs bool) *prover {
	p := &prover{allInputs: allInputs, began: time.Now()}
	p.ctx, p.stop = context.WithCancel(context.Background())
	return p
}

func (p *prover) read(file fingerprint.Print) fingerprint.Print {
	cost := max(file.Cost()-freeBytes, 0)
	if earned := int64(time.Since(p.began).Seconds() * bytesPerSecond); !p.allInputs && cost > 0 && p.spent.Add(cost) > earned {
		p.spent.Add(-cost)
		return file
	}
	return file.Read(p.ctx)
}

func (p *prover) readInput(o *origin) {
	o.reading.Do(func() {
		input := p.read(*o.input.Load())
		o.input.Store(&input)
	})
}

// begin starts on an input that is sure to be read, so that an unfinished output can have its checksum too.
func (p *prover) begin(o *origin) {
	if p.allInputs {
		p.ahead.Go(func() { p.readInput(o) })
	}
}

// complete gives the stamp of a finished output its Source and its Files.
func (p *prover) complete(s *stamp, o *origin) {
	p.readInput(o)
	s.Source, s.Files = *o.input.Load(), fingerprint.Set{}
	for key, file := range o.files() {
		s.Files[key] = p.read(file)
	}
}
