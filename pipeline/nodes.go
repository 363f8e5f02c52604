package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	farnode "github.com/gomap/gomap/workerproc/node"
	"github.com/gomap/gomap/workerproc/supervise"
)

// A node is a machine that runs workers: this one, or one behind a launcher.
type node struct {
	name      string // empty for this machine
	host      supervise.Host
	remote    *farnode.Remote // nil for this machine
	roundTrip time.Duration
	workers   int
	pipeSize  int

	lost           bool
	batches, bytes int64
}

// connect reaches the nodes. It needs no lock, and comes before begin.
func (e *engine) connect(ctx context.Context) error {
	if len(e.Nodes) == 0 {
		size := supervise.PipeSize(e.firstWidth(e.Workers))
		host := &supervise.Local{Stderr: e.stderr, Files: e.shared, PipeSize: size, Lean: e.crowded}
		e.nodes = []*node{{host: host, workers: e.Workers, pipeSize: size}}
		return nil
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	nodes := make([]*node, len(e.Nodes))
	var dialing sync.WaitGroup
	for i, target := range e.Nodes {
		dialing.Go(func() {
			var err error
			if nodes[i], err = e.dial(ctx, target); err != nil {
				cancel(err)
			}
		})
	}
	dialing.Wait()
	e.nodes = slices.DeleteFunc(nodes, func(n *node) bool { return n == nil })
	if ctx.Err() != nil {
		e.closeNodes()
		return context.Cause(ctx)
	}
	seen := map[string]int{}
	for _, n := range e.nodes {
		if seen[n.name]++; seen[n.name] > 1 {
			n.name += "#" + strconv.Itoa(seen[n.name])
		}
	}
	return nil
}

func (e *engine) dial(ctx context.Context, target Node) (*node, error) {
	if e.InitTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, e.InitTimeout)
		defer cancel()
	}
	remote, err := farnode.Dial(ctx, target.Launcher, target.Program, e.stderr)
	switch {
	case ctx.Err() == context.DeadlineExceeded && err != nil:
		return nil, &Error{Status: StatusTimeout, What: "no answer in time", Node: target.label(), Hint: "--init-timeout"}
	case err != nil:
		return nil, &Error{Status: StatusError, What: err.Error(), Node: target.label()}
	}
	n := &node{name: target.Name, host: remote, remote: remote, roundTrip: remote.RoundTrip, workers: e.Workers}
	if n.name == "" {
		n.name = remote.Hostname
	}
	for _, fallback := range []int{target.CPUs, remote.CPUs, 1} {
		if n.workers == 0 {
			n.workers = min(fallback, MaxWorkers)
		}
	}
	n.pipeSize = supervise.PipeSize(n.workers)
	return n, nil
}

// checkNode returns why n is lost, if it is. Losing the last ends the run.
func (e *engine) checkNode(n *node) error {
	if n.remote == nil || n.remote.Err() == nil {
		return nil
	}
	err := n.remote.Err()
	if n.lost = true; !slices.ContainsFunc(e.nodes, func(n *node) bool { return !n.lost }) && (!e.over || e.Retries == 0) {
		e.stop(&Error{Status: StatusError, What: err.Error(), Node: n.name})
	} else if e.Retries > 0 && !e.over {
		e.notice(fmt.Sprintf("node %s: %v; the other nodes take its batches", n.name, err))
	}
	return err
}

// closeNodes ends the launchers. It needs no lock.
func (e *engine) closeNodes() {
	var closing sync.WaitGroup
	for _, n := range e.nodes {
		if n.remote != nil {
			closing.Go(n.remote.Close)
		}
	}
	closing.Wait()
}
