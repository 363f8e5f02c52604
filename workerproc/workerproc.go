// Package workerproc turns the running program into a worker or a node, when it
// was started as one. Its packages hold both ends of a link:
//
//	protocol   what a coordinator and a worker say to each other
//	supervise  the coordinator's end: spawn, signal and reap a worker
//	serve      the worker's end: the ways to run a batch
//	node       workers on another machine, behind a launcher
//	program    find a command as a shell would, and start it
//	trial      run a command where it can have no effect
//
// Programs use them through package pipeline; their own API may change in any
// release.
package workerproc

import (
	"os"

	"github.com/gomap/gomap/internal/startup"
	"github.com/gomap/gomap/workerproc/node"
	"github.com/gomap/gomap/workerproc/serve"
	"github.com/gomap/gomap/workerproc/trial"
)

// Serve returns at once unless this process is a worker or a node. Then it works
// until it is stopped, and exits.
func Serve() {
	startup.End()
	switch {
	case node.Requested():
		os.Exit(node.Serve())
	case node.GuardRequested():
		os.Exit(node.Guard())
	case trial.Requested():
		os.Exit(trial.Keep())
	case serve.Requested():
		os.Exit(serve.Worker())
	}
}

// Served reports whether Serve has been called in this process. Until it has, a
// spawned worker might run main again in place of working.
func Served() bool { return startup.Over() }
