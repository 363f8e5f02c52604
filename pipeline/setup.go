package pipeline

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"os"

	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/driver/nodes"
	"github.com/gomap/gomap/pipeline/internal/driver/patience"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/workerproc"
	"github.com/gomap/gomap/workerproc/supervise"
)

// A setup is checked Options, with their defaults, and the schedule that follows from them.
type setup struct {
	Options
	schedule config.Config
}

func newSetup(o Options, way config.Way) (*setup, error) {
	if !workerproc.Served() {
		return nil, errors.New("pipeline.Serve has not been called: it must be the first call in main or TestMain")
	}
	if err := cmp.Or(o.check(), machine.Check()); err != nil {
		return nil, err
	}
	cpus := machine.CPUs()
	if o.Workers == 0 {
		for _, values := range o.SlotEnv {
			o.Workers = max(o.Workers, len(values))
		}
	}
	if o.Workers == 0 && len(o.Nodes) == 0 {
		o.Workers = min(cpus, MaxWorkers)
	}
	if o.MaxMemory == 0 {
		workers := int64(cmp.Or(o.Workers, cpus) * max(len(o.Nodes), 1))
		o.MaxMemory = min(workers*DefaultMemory, machine.Memory()/4)
	}
	if o.Hooks = o.Hooks.Scope(); o.Stderr == nil {
		o.Stderr = os.Stderr
	}
	return &setup{o, config.Config{
		Way: way, CPUs: cpus, Seed: rand.Uint64(),
		Batch: int64(o.Batch), RoundRobin: o.RoundRobin, Recycle: int64(o.Recycle), Rate: o.Rate,
		AllSlots: len(o.SlotEnv) > 0, UpFront: preparesWorkers(o.Hooks), BatchHooks: o.Hooks.Has(hooks.BeforeBatch),
		MaxMemory: o.MaxMemory, Unordered: o.Unordered,
		KeepGoing: o.KeepGoing || o.MaxFailures > 0 || o.MaxFailurePercent > 0, MaxFailures: o.MaxFailures, MaxFailurePercent: o.MaxFailurePercent,
		Retries: o.Retries, RetryDelay: o.RetryDelay, Timeout: o.Timeout, InitTimeout: o.InitTimeout,
	}}, nil
}

// preparesWorkers reports whether hooks run before a worker is ready.
func preparesWorkers(r *hooks.Registry) bool {
	return r.Has(hooks.BeforeSpawn) || r.Has(hooks.AfterSpawn) || r.Has(hooks.WorkerInit)
}

// workerProcs returns how many of Go's scheduler slots a worker's process starts with.
// One goroutine that only runs commands has no use for a second.
func (s *setup) workerProcs() int {
	if s.schedule.Way == config.Function {
		return 0
	}
	return min(s.sharing(), 4)
}

// sharing returns how many workers are threads of one process. A process takes a megabyte,
// and milliseconds to start, which shows beside hundreds of jobs that only wait. But it
// is ended as a whole, and hooks and the variables of a slot are about all of it.
func (s *setup) sharing() int {
	const fewProcesses, processesPerCPU, most, descriptorsNeeded = 32, 4, 32, 1024
	c := &s.schedule
	if !c.Arguments() || c.Timeout > 0 || c.AllSlots || preparesWorkers(s.Hooks) || s.Hooks.Has(hooks.AfterExit) || machine.Descriptors() < descriptorsNeeded {
		return 1
	}
	return min(1+(s.Workers-1)/max(fewProcesses, processesPerCPU*c.CPUs), most)
}

// connect reaches the nodes, and completes the schedule. Workers here will have
// the shared files open.
func (s *setup) connect(ctx context.Context, name string, shared []*os.File) (*driver.Driver, error) {
	c := &s.schedule
	o := driver.Options{
		Name: name, Pool: buffer.NewPool(s.MaxMemory), MaxRecord: int(cmp.Or(s.MaxRecord, DefaultMaxRecord)),
		Shared: shared, Hooks: s.Hooks, SlotEnv: s.SlotEnv, Stderr: patience.NewWriter(s.Stderr), Notice: s.Notice,
	}
	c.BlockSize, c.InputInFile = int64(o.Pool.BlockSize()), len(shared) > 0
	if len(s.Nodes) == 0 {
		c.Nodes = []config.Node{{Workers: s.Workers}}
		host := &supervise.Local{Stderr: o.Stderr, Files: shared, Procs: s.workerProcs(), Sharing: s.sharing(), Reclaims: c.Reclaims()}
		o.Nodes = nodes.Here(host, s.Workers)
		return driver.New(o), nil
	}
	var targets []nodes.Target
	for _, n := range s.Nodes {
		targets = append(targets, nodes.Target(n))
	}
	var err error
	dialer := nodes.Dialer{Workers: s.Workers, MaxWorkers: MaxWorkers, Timeout: s.InitTimeout, Stderr: o.Stderr}
	if o.Nodes, err = dialer.Connect(ctx, targets); err != nil {
		return nil, err
	}
	c.Nodes = nodes.Scheduled(o.Nodes)
	return driver.New(o), nil
}
