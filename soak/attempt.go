package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/template"
)

// An outcome is how one start of gomap ended.
type outcome struct {
	*streams
	status  int      // as a shell would show it
	hit     bool     // the fault took effect
	finding *finding // a hang, or a process that was left
}

// attempt starts gomap, with the fault if it is armed, and sees all of its
// processes out.
func (t *trial) attempt(ctx context.Context, armed bool) (*outcome, error) {
	s, err := t.openStreams()
	if err != nil {
		return nil, err
	}
	cmd, sprung, began := t.gomap(armed), t.reached(trapMarker), time.Now()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.theirs[0], s.theirs[1], s.theirs[2]
	err = cmd.Start()
	if s.handOver(); err != nil {
		return nil, err
	}

	o := &outcome{streams: s}
	running, exited := context.WithCancel(context.Background())
	var watchers sync.WaitGroup
	watchers.Go(func() { o.finding = t.watch(ctx, running, cmd.Process) })
	if armed && t.strike != nil {
		watchers.Go(func() { o.hit = t.strike.deliver(running, t, cmd.Process, sprung) })
	}
	_ = cmd.Wait() // the state says it all
	exited()
	watchers.Wait()
	if left := t.marker.survivors(t.lab.grace); len(left) > 0 {
		t.marker.killAll()
		if o.finding == nil {
			o.finding = found(leak, "it left processes: %v", left)
		}
	}
	s.wait()

	o.status = shellStatus(cmd.ProcessState)
	if armed && t.strike == nil {
		refused := o.status != 0 && (t.limit.Value > 0 || t.sink == toFullDisk)
		o.hit = refused || s.left || t.reached(trapMarker) > sprung
	}
	fmt.Fprintf(&t.transcript, "%sstatus %d after %v\n", &s.stderr, o.status, time.Since(began).Round(time.Millisecond))
	return o, ctx.Err()
}

// gomap returns the command to start, and puts it in the transcript.
func (t *trial) gomap(armed bool) *exec.Cmd {
	b, c := t.command, confinement{NonBlocking: t.nonBlocking, Limit: t.limit}
	if !armed {
		b.Trap, c.Limit = "", limit{}
	}
	argv := slices.Concat([]string{"../gomap"}, t.args(), []string{"../soak", asCommand})
	if c != (confinement{}) {
		argv = slices.Concat([]string{"../soak", asConfiner, asJSON(c)}, argv)
	}
	fmt.Fprintf(&t.transcript, "$ GOMAP_CPUS=%d %s='%s' %s\n", t.cpus, behaviourVariable, asJSON(b), template.Quote(argv))

	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = t.dir
	cmd.Env = []string{
		string(t.marker),
		behaviourVariable + "=" + asJSON(b),
		"PATH=" + t.lab.dir + ":/usr/bin:/bin", // where a launcher finds gomap
		"TMPDIR=" + t.path(tempDir),
		fmt.Sprint("GOMAP_CPUS=", t.cpus),
		"GORACE=atexit_sleep_ms=0",
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if t.unprivileged {
		cmd.SysProcAttr.Credential = stranger(t.number)
	}
	return cmd
}

// watch ends a gomap that outlasts the campaign or its patience. In the second
// case it first has it print its goroutines.
func (t *trial) watch(campaign, running context.Context, gomap *os.Process) (f *finding) {
	select {
	case <-running.Done():
		return nil
	case <-campaign.Done():
	case <-time.After(t.lab.patience):
		f = found(hang, "it still ran after %v, as %v", t.lab.patience, t.marker.processes())
		_ = gomap.Signal(syscall.SIGABRT) // if it has just exited, there is no dump
		sleep(running, t.lab.grace)
	}
	_ = gomap.Kill()
	t.marker.killAll()
	return f
}

func shellStatus(state *os.ProcessState) int {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

func asJSON[T behaviour | confinement](v T) string {
	text, _ := json.Marshal(v) // it cannot fail for these types
	return string(text)
}
