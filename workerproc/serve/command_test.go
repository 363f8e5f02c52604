package serve

import (
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomap/gomap/workerproc/program"
	"github.com/gomap/gomap/workerproc/protocol"
)

func TestWaitForRoomEndsAndNamesTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, forks, notices := &shortage{}, 0, 0
		busy := func() bool { return true }
		notice := func() { notices++ }
		full := func() error {
			if forks++; forks > 1000 {
				t.Fatal("the wait does not end")
			}
			return syscall.EAGAIN
		}
		err := w.await(full, notice, busy)
		if forks < 2 || notices != 1 {
			t.Errorf("got %d forks and %d notices, want several and one", forks, notices)
		}
		status := failed(program.Program{}.Explain(err))
		if status.Exit != protocol.StatusError || !status.Blameless || !strings.Contains(status.Fault, "ulimit -u") {
			t.Errorf("got %+v, want a blameless error that names the limit", status)
		}

		forks = 0
		if err := w.await(full, notice, busy); err == nil || forks != 1 {
			t.Errorf("the next command: got %v after %d forks, want an error after one", err, forks)
		}

		if err := w.await(func() error { return nil }, notice, busy); err != nil {
			t.Fatal(err)
		}
		forks = 0
		if err := w.await(full, notice, busy); err == nil || forks < 2 {
			t.Errorf("after a start: got %v after %d forks, want an error after several", err, forks)
		}
	})
}

func TestWaitForRoomIsShortWhileNoCommandRuns(t *testing.T) {
	for busyFor, want := range map[time.Duration]time.Duration{0: idleForkPatience, 20 * time.Second: 20*time.Second + idleForkPatience, time.Hour: forkPatience} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			err := new(shortage).await(func() error { return syscall.EAGAIN }, func() {}, func() bool { return time.Since(began) < busyFor })
			if took := time.Since(began); err == nil || (took-want).Abs() > longestForkPause {
				t.Errorf("with others at work for %v: got %v after %v, want an error after %v", busyFor, err, took, want)
			}
		})
	}
}
