package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// A trial is a contender's run on a workload, with everything resolved.
type trial struct {
	workload  workload
	contender contender
	argv      []string
	inputs    []string // one for each copy of the command
	want      digest
	patience  time.Duration
	weigh     bool // sample memory during the checked run
}

// A sample is what one run measured.
type sample struct {
	time      time.Duration
	allCPU    time.Duration // of the commands, and all that they waited for
	ownCPU    time.Duration // of the first process alone
	hasOwnCPU bool
	memory    int64
}

// A cutOff is the error of a run that was stopped after so long.
type cutOff time.Duration

func (c cutOff) Error() string { return "over " + formatTime(time.Duration(c)) }

// run runs t once. Every run's output is checked by size, and by checksum too
// if thorough is set.
func (t *trial) run(ctx context.Context, thorough bool) (sample, error) {
	removeOutputs()
	defer removeOutputs()
	if t.workload.clock == lineToReply {
		return t.timeLines(ctx)
	}

	var (
		got     = make([]digest, max(len(t.inputs), 1))
		readers = make([]io.Writer, len(got))
		printed bytes.Buffer
	)
	for i := range got {
		got[i].skipSum = !thorough || t.contender.check != byChecksum
		readers[i] = throttle(&got[i], t.workload.readRate/float64(len(got)))
	}
	if t.workload.clock == selfTimed {
		readers[0] = &printed
	}
	g, err := newGroup(ctx, t.patience)
	if err != nil {
		return sample{}, err
	}
	defer g.close()

	s, exit, err := t.timeRun(g, readers, thorough && t.weigh)
	switch {
	case err != nil:
		return s, err
	case g.expired():
		return s, cutOff(t.patience)
	case exit != nil && t.contender.ours: // peers pass on grep's "no match" as a failure
		return s, g.explain(exit)
	case t.workload.clock == selfTimed:
		s.time, err = time.ParseDuration(strings.TrimSpace(printed.String()))
		return s, err
	}
	all := got[0]
	for _, d := range got[1:] {
		all.size += d.size
	}
	if err := all.addFiles(t.contender.output); err != nil {
		return s, err
	}
	return s, g.explain(all.compare(t.want, t.contender.check))
}

// timeRun starts a copy of the command for each reader, and gives it that copy's
// output. It returns the commands' own failure apart from its failure to run them.
func (t *trial) timeRun(g *group, readers []io.Writer, weigh bool) (s sample, exit, err error) {
	start := time.Now()
	cmds := make([]*exec.Cmd, len(readers))
	for i := range cmds {
		stdin, err := t.openInput(g, i)
		if err != nil {
			return s, nil, err
		}
		if cmds[i], err = g.startPiped(t.argv, stdin); err != nil {
			return s, nil, err
		}
	}
	pid := cmds[0].Process.Pid
	peak := func() int64 { return 0 }
	if weigh {
		peak = watchMemory(pid)
	}

	var others errgroup.Group
	for i := 1; i < len(readers); i++ {
		others.Go(func() error { return drain(readers[i], g.outputs[i]) })
	}
	err = errors.Join(drain(readers[0], g.outputs[0]), others.Wait())
	s.ownCPU, s.hasOwnCPU = ownCPU(pid)
	for _, cmd := range cmds {
		exit = errors.Join(exit, g.wait(cmd))
		s.allCPU += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	s.time = time.Since(start)
	s.memory = peak()
	return s, exit, err
}

// openInput returns the stdin of the ith copy of the command, and starts
// whatever feeds it.
func (t *trial) openInput(g *group, i int) (*os.File, error) {
	if len(t.inputs) == 0 {
		return os.Open(os.DevNull)
	}
	file, err := os.Open(t.inputs[i])
	if err != nil || !t.workload.piped {
		return file, err
	}
	defer file.Close()
	r, w, err := blockingPipe()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	files := slices.Repeat(t.inputs[i:i+1], max(t.contender.repeat, 1))
	if _, err := g.start(append([]string{"cat"}, files...), file, w); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// removeOutputs removes what contenders write, checkpoints and logs included,
// so that every run starts afresh. All such names begin with "out".
func removeOutputs() {
	names, _ := filepath.Glob("out*")
	for _, name := range names {
		os.Remove(name)
	}
}
