package hooks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// guardScript keeps a list of process groups from the lines "+ ID" and "- ID",
// and kills those still listed when its input ends.
const guardScript = `# gomap: ends what hooks leave running
trap '' HUP INT TERM
groups=' '
while read -r op id; do
	case $op$groups in
	+*) groups="$groups$id " ;;
	-*" $id "*) groups="${groups%% $id *} ${groups#* $id }" ;;
	esac
done
for id in $groups; do kill -s KILL -- "-$id"; done`

// guardedScript runs the command $1. The shell reports its own group, and holds
// the lifeline open until it has, so there is no moment at which the coordinator
// can die and leave it unlisted.
const guardedScript = `echo "+ $$" >&3; exec 3>&-; gomap_hook=$1; shift; eval " $gomap_hook"`

const (
	// grace is the time that a group gets between SIGTERM and SIGKILL.
	grace = 500 * time.Millisecond
	// watchEvery is how soon an emptied group is forgotten: long before the
	// system can have come round to its id again.
	watchEvery = 200 * time.Millisecond
)

var errClosed = errors.New("its registry was closed")

// A keeper runs the coordinator's shell hooks and answers for their processes.
// Each hook gets a session of its own, so it can be ended alone and has no
// terminal to freeze on. Should this process die, the guard kills them all.
type keeper struct {
	guard    *exec.Cmd
	lifeline *os.File // the guard's input

	open context.Context // done once the keeper is closing
	shut context.CancelFunc
	busy sync.WaitGroup // hooks that run, or have left something running
}

func newKeeper() (*keeper, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	guard := exec.Command("/bin/sh", "-c", guardScript)
	guard.Stdin, guard.Dir, guard.Env = r, "/", []string{}
	guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := spawnError(guard.Start()); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the process that guards hooks: %w", err), w.Close())
	}
	k := &keeper{guard: guard, lifeline: w}
	k.open, k.shut = context.WithCancel(context.Background())
	return k, nil
}

// run runs a script, and keeps what it leaves behind. The caller holds k.busy.
func (k *keeper) run(ctx context.Context, s script) error {
	if _, err := fmt.Fprintln(k.lifeline); err != nil {
		return fmt.Errorf("the process that guards hooks has been killed: %w", err)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(k.open, func() { cancel(errClosed) })()

	cmd := s.cmd(ctx, "-c", guardedScript, shell(), s.command)
	cmd.ExtraFiles[0] = k.lifeline
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error {
		group(cmd.Process.Pid).end()
		return nil
	}
	out, err := s.execute(ctx, cmd)
	if cmd.Process != nil && ctx.Err() != nil {
		_ = group(cmd.Process.Pid).signal(syscall.SIGKILL) // the shell may have left first
	}
	k.busy.Go(func() {
		if cmd.Process != nil {
			k.watch(group(cmd.Process.Pid))
		}
		out.finish(k.open.Done())
	})
	return err
}

// watch waits for g to empty, or ends it when the keeper closes. Then it takes g
// off the guard's list.
func (k *keeper) watch(g group) {
	for g.exists() && k.open.Err() == nil {
		select {
		case <-time.After(watchEvery):
		case <-k.open.Done():
		}
	}
	g.end()
	_, _ = fmt.Fprintln(k.lifeline, "-", int(g)) // a dead guard has no list
}

func (k *keeper) close() {
	k.shut()
	k.busy.Wait()
	_ = k.lifeline.Close()
	_ = k.guard.Wait()
}

// A group is the process group of one hook.
type group int

func (g group) signal(sig syscall.Signal) error { return syscall.Kill(-int(g), sig) }

func (g group) exists() bool { return g.signal(0) == nil }

// end asks the group to leave, and kills what has not within the grace.
func (g group) end() {
	if g.signal(syscall.SIGTERM) != nil {
		return
	}
	_ = g.signal(syscall.SIGCONT)
	for deadline := time.Now().Add(grace); g.exists(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			_ = g.signal(syscall.SIGKILL)
			return
		}
	}
}
