// Package interrupt catches the signals that ask a process to end.
package interrupt

import (
	"os"
	"os/signal"
	"syscall"
)

// Notify relays INT, TERM, HUP, QUIT, ALRM, USR2 and XCPU to c. One that was ignored
// when the process started, as under nohup, stays ignored, and commands inherit that.
func Notify(c chan<- os.Signal) {
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGALRM, syscall.SIGUSR2, syscall.SIGXCPU} {
		if !signal.Ignored(sig) {
			signal.Notify(c, sig)
		}
	}
}
