//go:build !linux

package process

// maxrssUnit is the unit of a peak in getrusage(2), in bytes.
const maxrssUnit = 1

// All lists the ids of all processes, which only Linux does cheaply.
func All() []int { return nil }

func isBusy(int) bool { return false }
