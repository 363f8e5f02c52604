package driver

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"sync"
	"time"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
	"github.com/gomap/gomap/workerproc/node"
	"github.com/gomap/gomap/workerproc/supervise"
)

// A Node is a machine that runs workers: this one, or one behind a launcher.
type Node struct {
	config.Node
	Name     string // empty for this machine
	host     supervise.Host
	remote   *node.Remote // nil for this machine
	pipeSize int
}

// Here returns this machine, as the only node.
func Here(host *supervise.Local, workers int) []Node {
	return []Node{{Node: config.Node{Workers: workers}, host: host, pipeSize: host.PipeSize}}
}

// A Target is how to reach a node. It mirrors pipeline.Node.
type Target struct {
	Name     string
	Launcher []string
	Program  string
	CPUs     int
}

// A Dialer reaches nodes.
type Dialer struct {
	Workers, MaxWorkers int // on each; by default, one for each CPU
	Timeout             time.Duration
	Stderr              io.Writer
}

// Connect reaches all of targets, or none. Run disconnects them.
func (d Dialer) Connect(ctx context.Context, targets []Target) ([]Node, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	nodes := make([]Node, len(targets))
	var dialing sync.WaitGroup
	for i, target := range targets {
		dialing.Go(func() {
			var err error
			if nodes[i], err = d.dial(ctx, target); err != nil {
				cancel(err)
			}
		})
	}
	if dialing.Wait(); ctx.Err() != nil {
		Disconnect(nodes)
		return nil, context.Cause(ctx)
	}
	seen := map[string]int{}
	for i, n := range nodes {
		if seen[n.Name]++; seen[n.Name] > 1 {
			nodes[i].Name += "#" + strconv.Itoa(seen[n.Name])
		}
	}
	return nodes, nil
}

func (d Dialer) dial(ctx context.Context, target Target) (Node, error) {
	if d.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, d.Timeout)
		defer cancel()
	}
	remote, err := node.Dial(ctx, target.Launcher, target.Program, d.Stderr)
	switch label := cmp.Or(target.Name, template.Quote(target.Launcher)); {
	case ctx.Err() == context.DeadlineExceeded && err != nil:
		return Node{}, &failure.Error{Status: failure.StatusTimeout, What: "no answer in time", Node: label, Hint: option.InitTimeout.String()}
	case err != nil:
		return Node{}, &failure.Error{Status: failure.StatusError, What: err.Error(), Node: label}
	}
	workers := min(cmp.Or(d.Workers, target.CPUs, remote.CPUs, 1), d.MaxWorkers)
	return Node{
		Node: config.Node{Workers: workers, Remote: true, RoundTrip: remote.RoundTrip},
		Name: cmp.Or(target.Name, remote.Hostname), host: remote, remote: remote, pipeSize: supervise.PipeSize(workers),
	}, nil
}

// Disconnect ends the launchers.
func Disconnect(nodes []Node) {
	var closing sync.WaitGroup
	for _, n := range nodes {
		if n.remote != nil {
			closing.Go(n.remote.Close)
		}
	}
	closing.Wait()
}

// lost returns why n is, if it is. The first call after a loss may wait a moment.
func (n *Node) lost() error {
	if n.remote == nil {
		return nil
	}
	return n.remote.Err()
}

// Scheduled returns nodes as the scheduler sees them.
func Scheduled(nodes []Node) (seen []config.Node) {
	for _, n := range nodes {
		seen = append(seen, n.Node)
	}
	return seen
}

// A slot is a place for one worker at a time.
type slot struct {
	index  int
	local  int // its index on its node
	node   *Node
	worker *worker  // the latest, until another may take its place
	env    []string // of the latest, as its hooks left it
}

func newSlots(nodes []Node) (slots []*slot) {
	filled := make([]int, len(nodes))
	for n := range state.SlotNodes(Scheduled(nodes)) {
		slots = append(slots, &slot{index: len(slots), local: filled[n], node: &nodes[n]})
		filled[n]++
	}
	return slots
}

// start gives s a worker.
func (s *slot) start(d *Driver) {
	s.worker = newWorker(d, s)
	d.running.Go(s.worker.live)
}

// blame returns err as an Error of the node of s. It needs no lock.
func (s *slot) blame(err error) *failure.Error {
	blamed := failure.From(err)
	blamed.Node = s.node.Name
	return blamed
}
