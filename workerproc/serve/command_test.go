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
		forks, notices := 0, 0
		err := awaitRoom(func() error {
			if forks++; forks > 1000 {
				t.Fatal("the wait does not end")
			}
			return syscall.EAGAIN
		}, func() { notices++ })
		if forks < 2 || notices != 1 {
			t.Errorf("got %d forks and %d notices, want several and one", forks, notices)
		}
		status := failed(program.Program{}.Explain(err))
		if status.Exit != protocol.StatusError || !status.Blameless || !strings.Contains(status.Fault, "ulimit -u") {
			t.Errorf("got %+v, want a blameless error that names the limit", status)
		}
	})
}
