// Package nodes reaches the machines that run workers.
package nodes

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
	far "github.com/gomap/gomap/workerproc/node"
	"github.com/gomap/gomap/workerproc/supervise"
)

// A Node is a machine that runs workers: this one, or one behind a launcher.
type Node struct {
	config.Node
	Name   string // empty for this machine
	Host   supervise.Host
	remote *far.Remote // nil for this machine
}

// Here returns this machine, as the only node.
func Here(host *supervise.Local, workers int) []Node {
	return []Node{{Node: config.Node{Workers: workers}, Host: host}}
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
	remote, err := far.Dial(ctx, target.Launcher, target.Program, d.Stderr)
	switch label := cmp.Or(target.Name, template.Quote(target.Launcher)); {
	case ctx.Err() == context.DeadlineExceeded && err != nil:
		return Node{}, &failure.Error{Status: failure.StatusTimeout, What: "no answer in time", Node: label, Hint: option.InitTimeout.String()}
	case err != nil:
		return Node{}, &failure.Error{Status: failure.StatusError, What: err.Error(), Node: label}
	}
	workers := min(cmp.Or(d.Workers, target.CPUs, remote.CPUs, 1), d.MaxWorkers)
	return Node{
		Node: config.Node{Workers: workers, Remote: true, RoundTrip: remote.RoundTrip},
		Name: cmp.Or(target.Name, remote.Hostname), Host: remote, remote: remote,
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

// Lost returns why n is, if it is. The first call after a loss may wait a moment.
func (n *Node) Lost() error {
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
