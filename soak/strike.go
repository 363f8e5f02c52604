package main

import (
	"context"
	"os"
	"slices"
	"syscall"
	"time"
)

// A victim is who gets a signal.
type victim int

const (
	theCommand victim = iota
	theWorker
	theCoordinator
	theGroup // the coordinator's, which holds its launchers too
)

// A strike is a signal from outside, at a moment that gomap cannot foresee.
type strike struct {
	victim victim
	signal syscall.Signal
	atTrap bool          // the clock starts when the command reaches a trap
	after  time.Duration // on that clock
	pause  time.Duration // between STOP and CONT
	choice int           // among the processes that could be the victim
}

func drawStrike(d dice, v victim, sig syscall.Signal) *strike {
	return &strike{
		victim: v, signal: sig, choice: d.IntN(1 << 16),
		after: d.delay(time.Millisecond, 60*time.Millisecond),
		pause: d.delay(10*time.Millisecond, 300*time.Millisecond),
	}
}

// deliver sends the signal, unless the run is over first, and reports whether it
// did. sprung is how many traps had been reached before gomap was started.
func (s *strike) deliver(running context.Context, t *trial, gomap *os.Process, sprung int) bool {
	const poll = 2 * time.Millisecond
	for s.atTrap && t.reached(trapMarker) == sprung {
		if !sleep(running, poll) {
			return false
		}
	}
	for wait := s.after; sleep(running, wait); wait = poll {
		send := s.aim(t.marker, gomap)
		if send == nil || send(s.signal) != nil {
			continue
		}
		if s.signal == syscall.SIGSTOP {
			sleep(running, s.pause)
			_ = send(syscall.SIGCONT) // it may have been killed meanwhile
		}
		return true
	}
	return false
}

// aim returns a function that signals the victim, or nil if there is none now.
func (s *strike) aim(m marker, gomap *os.Process) func(syscall.Signal) error {
	switch s.victim {
	case theCoordinator:
		return func(sig syscall.Signal) error { return gomap.Signal(sig) }
	case theGroup:
		return func(sig syscall.Signal) error { return syscall.Kill(-gomap.Pid, sig) }
	}
	candidates := slices.DeleteFunc(m.processes(), func(p process) bool { return !p.is(s.victim) })
	if len(candidates) == 0 {
		return nil
	}
	p := candidates[s.choice%len(candidates)]
	return func(sig syscall.Signal) error { return m.signal(p.pid, sig) }
}

// sleep reports whether d passed before ctx was done.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
