package hooks

import (
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

func TestAHookCannotWaitForTheTerminal(t *testing.T) {
	cmd := coordinator("read answer < /dev/tty")
	var out strings.Builder
	cmd.Stdout = &out
	terminal, err := pty.Start(cmd)
	check(t, err)
	check(t, cmd.Wait())
	check(t, terminal.Close())
	if !strings.Contains(out.String(), "/dev/tty' exited") {
		t.Errorf("printed %q", &out)
	}
}

func TestAnUnprivilegedHookCanExport(t *testing.T) {
	cmd := coordinator("echo A=1 > $GOMAP_ENV; echo B=2 >> $GOMAP_ENV")
	cmd.Env = append(cmd.Env, "TMPDIR=/tmp")
	if syscall.Getuid() == 0 {
		// The directory of the test binary is closed to other users.
		cmd.Path, cmd.Dir = "/proc/self/exe", "/"
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	if out, err := cmd.CombinedOutput(); string(out) != "[A=1 B=2] <nil>\n" || err != nil {
		t.Errorf("printed %q, %v", out, err)
	}
}
