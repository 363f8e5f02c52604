package serve

import (
	"context"

	"github.com/gomap/gomap/workerproc/protocol"
	"github.com/gomap/gomap/workerproc/trial"
)

// Trials run outside the worker's session, where no signal to it reaches them.
var trials, endTrials = context.WithCancel(context.Background())

// try answers a batch that holds a trial.Request.
func (w *worker) try(argv, env []string) error {
	request, err := w.in.ReadAll(nil)
	if err != nil {
		return err
	}
	if _, err := w.out.Write(trial.Run(trials, argv, env, request)); err != nil {
		return err
	}
	return w.end(protocol.Status{})
}
