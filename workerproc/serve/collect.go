package serve

import (
	"cmp"
	"time"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/workerproc/protocol"
)

const (
	// orphanCheck is how often the orphans of a running command are reaped.
	orphanCheck = time.Second
	// exitCheck is how often an exit is looked for where the kernel cannot tell.
	exitCheck = 2 * time.Millisecond
	// After a command has exited, a background process may hold its output. The user
	// is told after heldNotice of silence. Behind a command that failed, which the
	// user needs to hear of, heldAfterFailure of silence ends the wait.
	heldNotice, heldAfterFailure = 2 * time.Second, 100 * time.Millisecond
	// bulk is the size of output that is worth letting gather.
	bulk = 4096
)

// An outlet takes a command's output.
type outlet interface {
	// Move takes the size bytes that wait in pipe.
	Move(pipe fdio.FD, size int) error
	// Flush sends on what has been taken.
	Flush() error
}

// A collector attends to a running command. It waits for all of its descriptors at
// once, so that one wake-up serves both its input and its output.
type collector struct {
	*command
	out      outlet
	nap      fdio.Nap // while output gathers
	capacity int      // of the output's pipe, once there has been a bulk
	heard    time.Time
}

// The watches of a collector, in order.
const (
	onOutput = iota
	onStderr
	onNotes
	onExit
	onInput
	onRequest
)

// collect feeds the command, moves all its output to out, and reaps it. An error is
// one of the link.
func (c *command) collect(out outlet) (protocol.Outcome, error) {
	for k := (collector{command: c, out: out, heard: time.Now()}); c.output != fdio.None || !c.exited; {
		ready, err := k.await()
		if err == nil {
			err = k.moveOutput(ready.Has(onOutput))
		}
		if err == nil && ready.Has(onRequest) {
			err = c.feeder.giveBack()
		}
		if err != nil {
			return protocol.Outcome{}, err
		}
		k.attend(ready)
	}
	c.worker.stderr.drain()
	c.worker.notes.drain()
	c.outcome.PID, c.outcome.Starts = int32(c.process.PID), 1
	return c.outcome, nil
}

// await feeds the command, and waits until there may be more to do.
func (k *collector) await() (fdio.Ready, error) {
	input, timeout := k.feeder.feed()
	watches := [...]fdio.Watch{
		onOutput: k.output.Bytes(), onStderr: k.worker.stderr.readEnd().Bytes(), onNotes: k.worker.notes.readEnd().Bytes(),
		onExit: k.exit.Bytes(), onInput: input, onRequest: k.feeder.request(),
	}
	waiter := k.worker.out.Waiter()
	if left := k.nap.Left(); left > 0 {
		watches[onOutput], timeout = k.output.HangUp(), min(timeout, left)
	} else if ready := waiter.Wait(0, watches[:]...); ready != 0 {
		return ready, nil // and what little it printed may leave along with its status
	}
	if err := k.out.Flush(); err != nil {
		return 0, err
	}
	return waiter.Wait(min(timeout, max(k.patience()-time.Since(k.heard), 0)), watches[:]...), nil
}

// moveOutput moves what waits, unless it is still gathering. If the pipe was stirred
// and has nothing, it has ended.
func (k *collector) moveOutput(stirred bool) error {
	size, capacity := min(k.output.Pending(), protocol.LargestData), cmp.Or(k.capacity, fdio.DefaultPipeSize)
	if !stirred && k.nap.Left() > 0 && size < capacity/2 {
		return nil
	}
	if k.nap.End(size, capacity); size == 0 {
		if stirred {
			k.closeOutput()
		}
		return nil
	}
	if size >= bulk && k.capacity == 0 {
		k.capacity = k.output.Grow(k.worker.spec.OtherPipes)
		capacity = k.capacity
	}
	// No input waits for the reply of a job, so after its first line even single ones may gather.
	gathers := size >= bulk || k.feeder == nil && k.printed > 0
	k.printed += size
	err := k.out.Move(k.output, size)
	if k.heard = time.Now(); gathers && k.output.Pending() < capacity/2 {
		k.nap.Begin()
	}
	return err
}

// attend sees to the command's stderr, its notes, its exit, and its silence.
func (k *collector) attend(ready fdio.Ready) {
	if ready.Has(onStderr) {
		k.worker.stderr.drain()
	}
	if ready.Has(onNotes) {
		k.worker.notes.drain()
	}
	silent := !ready.Has(onStderr) && time.Since(k.heard) >= k.patience()
	switch {
	case !k.exited && (silent || ready.Has(onExit) || time.Since(k.checked) > orphanCheck):
		k.checkExit()
	case silent && k.worker.accepts(k.outcome):
		k.worker.out.Notice(protocol.OutputHeld)
	case silent:
		k.closeOutput()
	}
	if silent || ready.Has(onStderr) || ready.Has(onExit) {
		k.heard = time.Now()
	}
}

// patience returns how long the command may do nothing before it is looked at.
func (c *command) patience() time.Duration {
	switch {
	case c.exited && c.worker.accepts(c.outcome):
		return heldNotice
	case c.exited:
		return heldAfterFailure
	case c.exit == fdio.None && c.output == fdio.None:
		return exitCheck
	}
	return orphanCheck
}

func (c *command) closeOutput() {
	c.output.Close()
	c.output = fdio.None
}
