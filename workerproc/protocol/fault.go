package protocol

import (
	"errors"
	"slices"
	"syscall"
)

// Exit statuses that are not a command's own.
const (
	StatusTimeout   = 124
	StatusError     = 125
	StatusCannotRun = 126
	StatusNotFound  = 127
)

// A Fault is an error with the exit status that it calls for.
type Fault struct {
	Status   int
	Message  string
	Shortage bool `json:",omitempty"` // see IsShortage
}

func (f *Fault) Error() string { return f.Message }

// AsFault gives any error a status, so that it can cross a link.
func AsFault(err error) *Fault {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	return &Fault{Status: StatusError, Message: err.Error(), Shortage: IsShortage(err)}
}

// IsShortage reports whether err means that a machine has no room for another
// process or descriptor, so that fewer workers would do better.
func IsShortage(err error) bool {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault.Shortage
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	return slices.Contains([]syscall.Errno{syscall.EAGAIN, syscall.ENOMEM, syscall.EMFILE, syscall.ENFILE}, errno)
}
