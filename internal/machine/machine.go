// Package machine says how much of the machine this process may use.
package machine

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"
)

// unlimited is the answer where nothing sets a bound.
const unlimited = math.MaxInt64

// cpusVariable overrides the number of CPUs. GOMAXPROCS does not: where that is
// set, it is meant for the user's own Go programs.
const cpusVariable = "GOMAP_CPUS"

var cpus = sync.OnceValues(func() (int, error) {
	text := os.Getenv(cpusVariable)
	if n, err := strconv.Atoi(text); err == nil && n > 0 {
		return n, nil
	}
	found := int(min(int64(runtime.NumCPU()), system.cpuQuota()))
	if text != "" {
		return found, fmt.Errorf("%s=%q is not a number of CPUs (set it to 1 or more, or unset it)", cpusVariable, text)
	}
	return found, nil
})

// CPUs returns the usable CPUs: those of the affinity mask, within the quota of
// every cgroup above this process, unless $GOMAP_CPUS says otherwise.
func CPUs() int {
	n, _ := cpus()
	return n
}

// Check reports a $GOMAP_CPUS that CPUs had to ignore.
func Check() error {
	_, err := cpus()
	return err
}

// ExpectBlocking tells the Go scheduler that n goroutines will spend their time
// in short system calls. Without a spare slot for each, it takes theirs away
// every few microseconds, and that costs more than the calls do. The change
// stops the world, so it waits until the run has proved not to be a short one.
func ExpectBlocking(n int) {
	if runtime.GOMAXPROCS(0) <= n {
		time.AfterFunc(10*time.Millisecond, func() {
			syscall.ForkLock.RLock() // the world could not stop until a fork had finished
			defer syscall.ForkLock.RUnlock()
			runtime.GOMAXPROCS(n + 1)
		})
	}
}

// Memory returns the least of the machine's memory, the cgroup's limit and the
// process's limit, in bytes.
func Memory() int64 { return memory() }

var memory = sync.OnceValue(func() int64 {
	least := min(physicalMemory(), limit(unix.RLIMIT_DATA))
	if bytes, err := memlimit.FromCgroup(); err == nil {
		least = int64(min(uint64(least), bytes))
	}
	return least
})

// Prefetch finds out CPUs and Memory in the background, which takes a dozen files.
func Prefetch() {
	go func() { _, _ = CPUs(), Memory() }()
}

// FreeMemory returns how many bytes a new process could take without making the
// machine swap, or a cgroup above it kill. It fails where the system does not say.
func FreeMemory() (int64, error) { return system.freeMemory() }

// Descriptors returns the number that all new descriptors stay below.
func Descriptors() int { return int(min(limit(unix.RLIMIT_NOFILE), math.MaxInt32)) }

// FreeTasks returns how many more processes and threads this user may start, or
// enough if there is room for that many.
func FreeTasks(enough int) int {
	free := min(int64(enough), system.freeTasks())
	// Counting the user's tasks is slow, so first see whether the machine's would fit.
	if most := limit(unix.RLIMIT_NPROC); os.Getuid() != 0 && most-system.allTasks() < free {
		free = min(free, most-system.tasksOf(os.Getuid()))
	}
	return int(free)
}

func limit(resource int) int64 {
	l := unix.Rlimit{Cur: unlimited}
	_ = unix.Getrlimit(resource, &l) // else there is none
	return int64(min(l.Cur, unlimited))
}
