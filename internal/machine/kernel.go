package machine

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A kernel is the files in which Linux shows its counts and limits. Elsewhere they
// are missing, and nothing is limited.
type kernel struct{ root fs.FS }

var system = kernel{os.DirFS("/")}

// cpuQuota returns the tightest quota of a cgroup, in CPUs, rounded up.
func (k kernel) cpuQuota() int64 {
	least := int64(unlimited)
	for _, group := range k.cgroups("cpu") {
		n := k.numbers("", group+"/cpu.max", group+"/cpu.cfs_quota_us", group+"/cpu.cfs_period_us")
		if len(n) == 2 && n[0] > 0 && n[1] > 0 {
			least = min(least, (n[0]+n[1]-1)/n[1])
		}
	}
	return least
}

func (k kernel) freeMemory() (int64, error) {
	available := k.numbers("MemAvailable:", "proc/meminfo")
	if len(available) == 0 {
		return 0, errors.New("this system does not say how much memory is free")
	}
	least := available[0] << 10
	for _, group := range k.cgroups("memory") {
		n := k.numbers("", group+"/memory.max", group+"/memory.current", group+"/memory.limit_in_bytes", group+"/memory.usage_in_bytes")
		if len(n) < 2 || n[0]-n[1] >= least {
			continue
		}
		// Cached files count as used, but make way. Version 1 sums up under other names.
		prefix := ""
		if len(k.numbers("total_cache ", group+"/memory.stat")) > 0 {
			prefix = "total_"
		}
		free := n[0] - n[1]
		for _, name := range []string{"active_file ", "inactive_file "} {
			for _, cached := range k.numbers(prefix+name, group+"/memory.stat") {
				free += cached
			}
		}
		least = min(least, free)
	}
	return least, nil
}

// freeTasks returns the room that the cgroups have for processes and threads.
func (k kernel) freeTasks() int64 {
	least := int64(unlimited)
	for _, group := range k.cgroups("pids") {
		if n := k.numbers("", group+"/pids.max", group+"/pids.current"); len(n) == 2 {
			least = min(least, n[0]-n[1])
		}
	}
	return least
}

// allTasks counts the processes and threads of the machine.
func (k kernel) allTasks() int64 {
	_, after, _ := strings.Cut(k.text("proc/loadavg"), "/")
	count, _, _ := strings.Cut(after, " ")
	n, _ := strconv.ParseInt(count, 10, 64) // 0 without the file
	return n
}

// tasksOf counts the processes and threads of a user.
func (k kernel) tasksOf(uid int) (tasks int64) {
	files, _ := fs.Glob(k.root, "proc/[0-9]*/status") // the pattern is valid
	for _, file := range files {
		status := k.text(file)
		if ids, threads := numbersAfter("Uid:", status), numbersAfter("Threads:", status); len(ids) > 0 && ids[0] == int64(uid) && len(threads) > 0 {
			tasks += threads[0]
		}
	}
	return tasks
}

// cgroups returns the folders of this process's cgroup for a controller, and of
// all above it, in version 2 or version 1.
func (k kernel) cgroups(controller string) (folders []string) {
	for line := range strings.Lines(k.text("proc/self/cgroup")) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		mount := "sys/fs/cgroup"
		if slices.Contains(strings.Split(controllers, ","), controller) {
			mount += "/" + controller
		} else if controllers != "" {
			continue
		}
		for group = path.Join("/", group); group != "/"; group = path.Dir(group) {
			folders = append(folders, mount+group)
		}
		folders = append(folders, mount)
	}
	return folders
}

// numbers returns numbersAfter for each of the files that exist.
func (k kernel) numbers(label string, files ...string) (numbers []int64) {
	for _, file := range files {
		numbers = append(numbers, numbersAfter(label, k.text(file))...)
	}
	return numbers
}

func (k kernel) text(file string) string {
	text, _ := fs.ReadFile(k.root, file) // a missing file says nothing
	return string(text)
}

// numbersAfter returns the words that are numbers in the lines that start with label.
func numbersAfter(label, text string) (numbers []int64) {
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, label); ok {
			for word := range strings.FieldsSeq(rest) {
				if n, err := strconv.ParseInt(word, 10, 64); err == nil {
					numbers = append(numbers, n)
				}
			}
		}
	}
	return numbers
}
