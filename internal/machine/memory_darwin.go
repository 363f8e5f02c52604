package machine

import "golang.org/x/sys/unix"

func physicalMemory() int64 {
	size, _ := unix.SysctlUint64("hw.memsize") // always there
	return int64(size)
}
