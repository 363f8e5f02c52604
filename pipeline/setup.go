package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/span"
	"github.com/gomap/gomap/workerproc"
	"github.com/gomap/gomap/workerproc/protocol"
)

// function is the way to run of Map and Pool.
const function = plan.Function

// A setup is a checked configuration, and all that follows from it. It does not
// change once records are being dealt.
type setup struct {
	Options
	way  Way
	name string // of the command or function, for messages
	spec protocol.Spec
	cpus int

	format      *record.Format
	replyFormat *record.Format // nil if results are just bytes
	inputHeader []byte
	checkInput  func() error
	plan        plan.Plan
	shared      []*os.File // input files that the workers have open

	whole     bool  // all input is one batch
	block     int64 // bytes in a batch, if the user chose
	oneByOne  bool  // each batch is one record
	pooled    bool  // batches are independent: none waits for more records, or ends the run
	poolQuota span.Quota
	target    time.Duration // see sizer
	upFront   bool          // all workers are ready before any record is dealt
	crowded   bool          // far more local workers than CPUs run commands, so each counts as a cost
	announces bool          // hooks run before each batch

	sentinel *string
	key      string
	keyOf    func(rec []byte) []byte
	loose    bool // a filter that runs for as long as its worker, so its output answers no batch

	okExit         []int
	narrows        bool // a failed batch is run again in parts
	holds          bool // a result is not delivered until it is complete
	keepsInput     bool // until its batch has succeeded
	sinkReadsInput bool // or even until it has been delivered

	measure    bool
	ownsOutput bool // writing it never blocks for long
	stderr     *sharedWriter
	lastRites  context.Context // of after-exit hooks, which outlive the run
}

// streams reports whether the records go to a command's stdin.
func (p *setup) streams() bool { return p.way == Filter || p.way == Persistent }

func (p *setup) takesArguments() bool { return p.way == Each || p.way == Many }

// newPlan checks the options and fills in their defaults.
func newPlan(o Options, way Way) (*setup, error) {
	if !workerproc.Served() {
		return nil, errors.New("pipeline.Serve has not been called: it must be the first call in main or TestMain")
	}
	if err := cmp.Or(o.check(), machine.Check()); err != nil {
		return nil, err
	}
	p := &setup{Options: o, way: way, cpus: machine.CPUs(), lastRites: context.Background(), checkInput: func() error { return nil }}
	if p.Workers == 0 {
		for _, values := range o.SlotEnv {
			p.Workers = max(p.Workers, len(values))
		}
	}
	if p.Workers == 0 && len(o.Nodes) == 0 {
		p.Workers = min(p.cpus, MaxWorkers)
	}
	if p.MaxMemory == 0 {
		workers := int64(cmp.Or(p.Workers, p.cpus) * max(len(o.Nodes), 1))
		p.MaxMemory = min(workers*DefaultMemory, machine.Memory()/4)
	}
	p.Hooks = o.Hooks.Scope()
	if p.Stderr == nil {
		p.Stderr = os.Stderr
	}
	p.stderr = newSharedWriter(p.Stderr)
	p.MaxRecord = cmp.Or(p.MaxRecord, DefaultMaxRecord)
	p.KeepGoing = p.KeepGoing || p.MaxFailures > 0 || p.MaxFailurePercent > 0
	p.upFront = p.Hooks.Has(hooks.BeforeSpawn) || p.Hooks.Has(hooks.AfterSpawn) || p.Hooks.Has(hooks.WorkerInit)
	p.crowded = way != function && len(o.Nodes) == 0 && p.Workers > 4*p.cpus
	p.announces = p.Hooks.Has(hooks.BeforeBatch)
	return p, nil
}

func (o *Options) check() error {
	for name, values := range o.SlotEnv {
		if name == "" || strings.ContainsAny(name, "=\x00") || len(values) == 0 || len(values) > MaxWorkers {
			return fmt.Errorf("--slot-env %q needs a name and 1 to %d values", name, MaxWorkers)
		}
	}
	for _, n := range o.Nodes {
		if len(n.Launcher) == 0 {
			return errors.New("a node needs a launcher")
		}
	}
	return cmp.Or(
		failure.If(o.Workers < 0 || o.Workers > MaxWorkers, "--workers must be from 1 to 4096"),
		failure.If(min(o.Batch, o.Recycle, o.Retries, o.MaxFailures) < 0, "--batch, --recycle, --retries and --max-failures cannot be negative"),
		failure.If(min(o.MaxMemory, o.MaxRecord) < 0, "--max-memory and --max-record cannot be negative"),
		failure.If(min(o.Timeout, o.InitTimeout) < 0, "--timeout and --init-timeout cannot be negative"),
		failure.If(!(o.Rate >= 0), "--rate cannot be negative"),
		failure.If(!(o.MaxFailurePercent >= 0 && o.MaxFailurePercent <= 100), "--max-failures must be from 0%% to 100%%"),
	)
}

func (n Node) label() string { return cmp.Or(n.Name, template.Quote(n.Launcher)) }
