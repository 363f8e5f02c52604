package supervise

import (
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestAForkThatStoppedBeforeExecIsContinued(t *testing.T) {
	const script = `
import os, signal, sys
child = os.fork()
if child == 0:
    os.setsid()
    os.kill(os.getpid(), signal.SIGSTOP)
    os._exit(0)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.alarm(30)
print(os.waitpid(child, 0)[1])`
	python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output() // not a shim
	if err != nil {
		t.Skip("python3 is missing")
	}
	var status strings.Builder
	spawner := exec.Command(string(python), "-c", script)
	spawner.Stdout = &status
	if err := spawner.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan error)
	go func() { exited <- spawner.Wait() }()
	for {
		select {
		case err := <-exited:
			if err != nil || status.String() != "0\n" {
				t.Errorf("the fork ended with %q, and its spawner with %v", status.String(), err)
			}
			return
		case <-time.After(10 * time.Millisecond):
			continueForks(spawner.Process.Pid)
		}
	}
}
