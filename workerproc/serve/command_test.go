package serve

import (
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/gomap/gomap/workerproc/program"
	"github.com/gomap/gomap/workerproc/protocol"
)

func TestWaitForRoomEndsAndNamesTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, forks, notices := &worker{}, 0, 0
		notice := func() { notices++ }
		full := func() error {
			if forks++; forks > 1000 {
				t.Fatal("the wait does not end")
			}
			return syscall.EAGAIN
		}
		err := w.awaitRoom(full, notice)
		if forks < 2 || notices != 1 {
			t.Errorf("got %d forks and %d notices, want several and one", forks, notices)
		}
		status := failed(program.Program{}.Explain(err))
		if status.Exit != protocol.StatusError || !status.Blameless || !strings.Contains(status.Fault, "ulimit -u") {
			t.Errorf("got %+v, want a blameless error that names the limit", status)
		}

		forks = 0
		if err := w.awaitRoom(full, notice); err == nil || forks != 1 {
			t.Errorf("the next command: got %v after %d forks, want an error after one", err, forks)
		}

		if err := w.awaitRoom(func() error { return nil }, notice); err != nil {
			t.Fatal(err)
		}
		forks = 0
		if err := w.awaitRoom(full, notice); err == nil || forks < 2 {
			t.Errorf("after a start: got %v after %d forks, want an error after several", err, forks)
		}
	})
}
