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
	given fingerprint.Given
	// files returns those of a job that has ended.
	files func() fingerprint.Set

	input atomic.Pointer[fingerprint.Print]
	// await is nil unless the input is being read. It ends that.
	await func()
}

func newOrigin(input fingerprint.Print, given fingerprint.Given) *origin {
	o := &origin{given: given, files: sync.OnceValue(given.Left)}
	o.input.Store(&input)
	return o
}

// newWatch bounds the folder that is looked at for a run that nobody may ever resume.
func newWatch(resume bool) *fingerprint.Watch {
	if resume {
		return fingerprint.NewWatch(fingerprint.Unlimited)
	}
	return fingerprint.NewWatch(10_000)
}

// A prover reads the files of origins for their checksums, by which a later run knows a copy of
// them. A command may barely touch a large file, so it reads only what costs the run little.
type prover struct {
	ctx       context.Context
	stop      context.CancelFunc
	allInputs bool // are read beside the run, which is meant to be resumed
	began     time.Time
	spent     atomic.Int64
	ahead     sync.WaitGroup
}

const (
	freeBytes      = 64 << 10  // cost less to read than a command does to start
	bytesPerSecond = 64 << 20  // a few hundredths of a core
	resumeBytes    = 256 << 20 // more, for a run that is meant to be resumed
)

// newProver returns one that stops soon after ctx does.
func newProver(ctx context.Context, o *Options) *prover {
	p := &prover{allInputs: o.Resume && o.PerFile, began: time.Now()}
	if o.Resume {
		p.spent.Store(-resumeBytes)
	}
	p.ctx, p.stop = context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, p.hurry)
	context.AfterFunc(p.ctx, func() { forget() })
	return p
}

// hurry leaves time only for what is nearly read.
func (p *prover) hurry() { time.AfterFunc(saveAfter, p.stop) }

func (p *prover) read(file fingerprint.Print) fingerprint.Print {
	cost := max(file.Cost()-freeBytes, 0)
	if earned := int64(time.Since(p.began).Seconds() * bytesPerSecond); cost > 0 && p.spent.Add(cost) > earned {
		p.spent.Add(-cost)
		return file
	}
	return file.Read(p.ctx)
}

// begin starts on an input that the run reads too, so that an unfinished output can have its checksum.
func (p *prover) begin(o *origin) {
	if !p.allInputs || o.await != nil {
		return
	}
	ctx, done := context.WithCancel(p.ctx)
	p.ahead.Go(func() {
		defer done()
		o.input.Store(new(o.input.Load().Read(ctx)))
	})
	began := time.Now()
	o.await = func() { // at most as long as the output took, since its command may have stopped early
		limit := time.AfterFunc(time.Since(began)+saveAfter, done)
		defer limit.Stop()
		<-ctx.Done()
	}
}

// complete gives the stamp of a finished output its Source and its Files.
func (p *prover) complete(s *stamp, o *origin) {
	if o.await != nil {
		o.await()
	}
	s.Source, s.Files = p.read(*o.input.Load()), fingerprint.Set{}
	for key, file := range o.files() {
		s.Files[key] = p.read(file)
	}
}
