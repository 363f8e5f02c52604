// Package machine says how much of the machine this process may use.
package machine

import (
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var cpus = sync.OnceValue(func() int { return runtime.GOMAXPROCS(0) })

// CPUs returns the usable CPUs. Unlike NumCPU it honours a cgroup's quota.
func CPUs() int { return cpus() }

// ExpectBlocking tells the Go scheduler that n goroutines will spend their time
// in short system calls. Without a spare slot for each, it takes theirs away
// every few microseconds, and that costs more than the calls do. The change
// stops the world, so it waits until the run has proved not to be a short one.
func ExpectBlocking(n int) {
	if CPUs() <= n {
		time.AfterFunc(10*time.Millisecond, func() {
			syscall.ForkLock.RLock() // the world could not stop until a fork had finished
			defer syscall.ForkLock.RUnlock()
			runtime.GOMAXPROCS(n + 1)
		})
	}
}

// Memory returns the least of the machine's memory, the cgroup's limit and the
// process's limit, in bytes.
func Memory() int64 {
	data := unix.Rlimit{Cur: math.MaxInt64}
	_ = unix.Getrlimit(unix.RLIMIT_DATA, &data) // else there is none
	return min(physicalMemory(), cgroupMemory(os.DirFS("/")), int64(min(data.Cur, math.MaxInt64)))
}

// cgroupMemory returns the tightest limit on the way up from this process's
// cgroup, in version 2 or version 1.
func cgroupMemory(root fs.FS) int64 {
	least := int64(math.MaxInt64)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // no cgroups, no limit
	for line := range strings.Lines(string(groups)) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		mount, file := "sys/fs/cgroup", "memory.max"
		if controllers == "memory" {
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		} else if controllers != "" {
			continue
		}
		for group = path.Join("/", group); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join(mount, group, file))
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				least = min(least, limit)
			}
			if group == "/" {
				break
			}
		}
	}
	return least
}
