package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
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
	time   time.Duration
	cpu    time.Duration
	hasCPU bool
	memory int64
}

// run runs t once. Every run's output is checked by size, and by checksum too
// if thorough is set. With errCutOff, the sample's time is how long it was given.
func (t *trial) run(ctx context.Context, thorough bool) (sample, error) {
	removeOutputs()
	defer removeOutputs()
	if t.workload.clock == lineToReply {
		return t.timeLines(ctx)
	}

	var (
		got     = digest{skipSum: !thorough}
		printed bytes.Buffer
		sink    = throttle(&got, t.workload.readRate)
	)
	if t.workload.clock == selfTimed {
		sink = &printed
	}
	g, err := newGroup(ctx, t.patience)
	if err != nil {
		return sample{}, err
	}
	defer g.close()

	s, exit, err := t.timeRun(g, sink, thorough && t.weigh)
	switch {
	case err != nil:
		return s, err
	case g.expired():
		return sample{time: t.patience}, fmt.Errorf("%w after %v", errCutOff, t.patience)
	case exit != nil && t.contender.ours: // peers pass on grep's "no match" as a failure
		return s, g.explain(exit)
	case t.workload.clock == selfTimed:
		s.time, err = time.ParseDuration(strings.TrimSpace(printed.String()))
		return s, err
	}
	if name := t.contender.output; name != "" {
		if err := got.addFile(name); err != nil {
			return s, g.explain(err)
		}
	}
	return s, g.explain(got.compare(t.want, t.contender.unordered))
}

// timeRun starts every copy of the command and reads their output into sink.
// It returns the commands' own failure apart from its failure to run them.
func (t *trial) timeRun(g *group, sink io.Writer, weigh bool) (s sample, exit, err error) {
	start := time.Now()
	var cmds []*exec.Cmd
	for i := range max(len(t.inputs), 1) {
		stdin, err := t.openInput(g, i)
		if err != nil {
			return s, nil, err
		}
		cmd, err := g.start(t.argv, stdin, g.stdout)
		stdin.Close()
		if err != nil {
			return s, nil, err
		}
		cmds = append(cmds, cmd)
	}
	pid := cmds[0].Process.Pid
	peak := func() int64 { return 0 }
	if weigh {
		peak = watchMemory(pid)
	}

	err = drain(sink, g.output())
	s.cpu, s.hasCPU = ownCPU(pid)
	for _, cmd := range cmds {
		exit = errors.Join(exit, g.wait(cmd))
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
	r, w, err := blockingPipe()
	if err != nil {
		file.Close()
		return nil, err
	}
	if rate := t.workload.writeRate; rate > 0 {
		go func() {
			defer file.Close()
			defer w.Close()
			_ = drain(throttle(w, rate/float64(len(t.inputs))), file) // a short input shows in the output
		}()
		return r, nil
	}

	defer file.Close()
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
