package main

import (
	"encoding/json"
	"fmt"
	"os"
	"syscall"
)

// A confinement is what must be done to gomap's process between fork and exec,
// where Go runs no code. So this program is started first, and does it.
type confinement struct {
	NonBlocking bool  `json:",omitzero"` // stdin, stdout and stderr
	Limit       limit `json:",omitzero"`
}

// A limit is an argument for setrlimit, unless its value is zero.
type limit struct{ Resource, Value int }

// confine applies the confinement in args[0], and becomes the rest of args.
func confine(args []string) error {
	var c confinement
	if err := json.Unmarshal([]byte(args[0]), &c); err != nil {
		return fmt.Errorf("%s: %w", asConfiner, err)
	}
	for fd := 0; c.NonBlocking && fd <= syscall.Stderr; fd++ {
		if err := syscall.SetNonblock(fd, true); err != nil {
			return os.NewSyscallError("fcntl", err)
		}
	}
	if value := uint64(c.Limit.Value); value > 0 {
		if err := syscall.Setrlimit(c.Limit.Resource, &syscall.Rlimit{Cur: value, Max: value}); err != nil {
			return os.NewSyscallError("setrlimit", err)
		}
	}
	return os.NewSyscallError("exec", syscall.Exec(args[1], args[1:], os.Environ()))
}
