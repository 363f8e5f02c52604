// Package node runs workers on another machine. The coordinator holds a [Remote],
// and the same binary over there calls [Serve].
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/gomap/gomap/internal/mux"
	"github.com/gomap/gomap/workerproc/supervise"
)

// silence is how long a node may miss its heartbeats, which come each second.
const silence = 7 * time.Second

// Remote is the supervise.Host that is another machine: a node, reached through the stdin
// and stdout of a launcher such as ssh.
type Remote struct {
	Hostname  string
	CPUs      int           // that the node may use, its cgroup quota included
	RoundTrip time.Duration // of the link, when it was idle

	launcher *launcher
	session  *mux.Session
	opening  sync.Mutex // keeps the two streams of a worker together

	ended chan struct{} // closed when the launcher is gone
	lost  error         // set before that
}

// Dial runs launcher with two more arguments: program ("gomap" if it is empty),
// and one that makes it a node. It returns when the node has answered, and ctx
// has no effect after that. stderr gets what the launcher, the node and its
// workers print there, in whole lines. The caller must Close the Remote.
func Dial(ctx context.Context, launcher []string, program string, stderr io.Writer) (*Remote, error) {
	program = cmp.Or(program, "gomap")
	l, err := startLauncher(slices.Concat(launcher, []string{program, nodeArgument}), stderr)
	if err != nil {
		return nil, fmt.Errorf("the launcher cannot be started: %w", err)
	}
	r := &Remote{launcher: l, ended: make(chan struct{})}
	err = r.greet(ctx)
	if ctx.Err() != nil {
		l.end(0)
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, l.explain(err, program)
	}
	link := newPromptLink(l.fromNode, l.toNode)
	r.session = mux.New(link, link, mux.Config{Silence: silence, Window: 16 << 20})
	go r.watch()
	return r, nil
}

// watch ends the launcher as soon as the session ends, so that a node which has
// been given up stops working, if it can still be told.
func (r *Remote) watch() {
	defer close(r.ended)
	<-r.session.Done()
	patience := launcherGrace + r.RoundTrip
	switch err := r.session.Err(); {
	case errors.Is(err, mux.ErrClosed):
		r.launcher.end(patience)
	case errors.Is(err, mux.ErrSilent):
		r.launcher.end(0)
		r.lost = fmt.Errorf("it fell silent for %v", silence)
	case !errors.Is(err, io.EOF):
		r.launcher.end(patience)
		r.lost = fmt.Errorf("its link failed: %w", err)
	case r.launcher.end(patience):
		r.lost = fmt.Errorf("its link dropped: %s", r.launcher.fate())
	default:
		r.lost = errors.New("its link dropped")
	}
}

// Spawn implements supervise.Host. It does not wait for the node: a worker that cannot be
// started there says so in place of its ready.
func (r *Remote) Spawn(env []string) (supervise.Process, error) {
	r.opening.Lock()
	link, err1 := r.session.Open()
	control, err2 := r.session.Open()
	r.opening.Unlock()
	if err := cmp.Or(err1, err2); err != nil {
		return nil, cmp.Or(r.Err(), err)
	}
	return newRemoteProcess(link, control, env, r.RoundTrip), nil
}

// Err says why the node was lost, and is nil while it is not, or if Close came
// first. It is set before any worker's link fails for that reason. The first
// calls after a loss wait a moment for the launcher's status and last words.
func (r *Remote) Err() error {
	if r.session.Err() == nil {
		return nil
	}
	<-r.ended
	return r.lost
}

// Close drops the link, which ends any workers that are left. It returns when
// the launcher is gone and its stderr has been passed on: within three seconds,
// even if the launcher hangs.
func (r *Remote) Close() {
	_ = r.session.Close() // what is unsent no longer matters
	<-r.ended
}
