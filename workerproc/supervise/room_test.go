package supervise

import (
	"testing"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/workerproc/protocol"
)

func TestWorkersLeaveRoomForTheirCommands(t *testing.T) {
	r := room{tasks: spareTasks + 2*tasksPerWorker}
	for n := range 3 {
		if err := r.enter(); err != nil {
			t.Fatalf("worker %d was refused: %v", n+1, err)
		}
	}
	if err := r.enter(); !protocol.IsShortage(err) {
		t.Errorf("a worker too many got %v", err)
	}
	r.leave()
	if err := r.spares(fdio.FD(machine.Descriptors() - 1)); !protocol.IsShortage(err) {
		t.Errorf("a worker that took the last descriptor got %v", err)
	}
	if err := r.enter(); err != nil {
		t.Errorf("a replacement was refused: %v", err)
	}
}
