//go:build linux && (amd64 || arm64)

package sandbox

import (
	"encoding/binary"
	"time"

	"golang.org/x/sys/unix"
)

// longestSkipped is the longest sleep that is taken for a pause in the work. A longer
// one is more likely a time limit, which must not run out at once.
const longestSkipped = 5 * time.Second

// sleep ends a short sleep at once, so that a command which paces itself is quick to
// try. Threads other than the main one do sleep, or a runtime's monitor would spin.
func (r request) sleep() response {
	isMain := unix.Tgkill(int(r.thread), int(r.thread), 0) == nil
	if !isMain {
		return proceed
	}
	var length, now unix.Timespec
	arg := map[uint32]int{unix.SYS_NANOSLEEP: 0, unix.SYS_CLOCK_NANOSLEEP: 2, unix.SYS_PSELECT6: 4}[r.call]
	_, err := binary.Decode(r.pointee(arg, binary.Size(length)), binary.NativeEndian, &length)
	if err == nil && r.call == unix.SYS_CLOCK_NANOSLEEP && r.args[1]&unix.TIMER_ABSTIME != 0 {
		err = unix.ClockGettime(int32(r.args[0]), &now)
	}
	if err != nil || time.Unix(length.Unix()).Sub(time.Unix(now.Unix())) > longestSkipped {
		return proceed
	}
	return response{}
}
