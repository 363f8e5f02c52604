package check

import (
	"context"
	"time"

	"github.com/gomap/gomap/workerproc/trial"
)

// rehearse spares a short run the wait for a verdict. If the command gets through all of
// the input in little more than its start-up, the first process may as well have it all.
// Nothing less shows that: any record may be slow, and a command may read them all first.
// first is a trial on a few records.
func (e *exam) rehearse(ctx context.Context, first trial.Result) error {
	startup, heldUp := e.HeldUp()
	limit := startup + startup/2 + rehearsalSlack
	isQuick := func(r trial.Result) bool {
		return r.End == trial.Exited && r.CPU < min(limit, costlyTrial) && !r.Hindered && !r.Slept
	}
	if !heldUp || !isQuick(first) {
		return nil
	}
	input, records := e.Small()
	if records == 0 || e.Cost()*time.Duration(records) > limit {
		return nil
	}
	r, err := e.Try(ctx, trial.Request{Input: input, Limits: trial.Limits{Time: limit, Idle: limit, Output: e.MaxOutput}})
	if err == nil && isQuick(r) && e.accepts(r) {
		e.Rehearsed(records)
		sleep(ctx, limit) // the run will be over, and another trial would only be in its way
	}
	return err
}
