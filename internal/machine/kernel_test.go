package machine

import (
	"testing"
	"testing/fstest"
)

func fakeKernel(files map[string]string) kernel {
	root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemTotal: 900 kB\nMemAvailable: 100 kB\n")}}
	for path, text := range files {
		root[path] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return kernel{root}
}

func TestTheTightestCgroupCounts(t *testing.T) {
	for name, c := range map[string]struct {
		files               map[string]string
		cpus, memory, tasks int64
	}{
		"no cgroups": {nil, unlimited, 100 << 10, unlimited},
		"version 2, limited by a parent": {map[string]string{
			"proc/self/cgroup":                      "0::/job/step",
			"sys/fs/cgroup/job/step/cpu.max":        "max 100000",
			"sys/fs/cgroup/job/cpu.max":             "250000 100000",
			"sys/fs/cgroup/job/step/memory.max":     "max",
			"sys/fs/cgroup/job/step/memory.current": "10",
			"sys/fs/cgroup/job/memory.max":          "1000",
			"sys/fs/cgroup/job/memory.current":      "900",
			"sys/fs/cgroup/job/memory.stat":         "anon 600\ninactive_file 200\nactive_file 100",
			"sys/fs/cgroup/job/step/pids.max":       "50",
			"sys/fs/cgroup/job/step/pids.current":   "5",
			"sys/fs/cgroup/job/pids.max":            "60",
			"sys/fs/cgroup/job/pids.current":        "40",
		}, 3, 400, 20},
		"version 1, seen from inside a container": {map[string]string{
			"proc/self/cgroup":                           "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n3:cpuset:/other",
			"sys/fs/cgroup/cpu/cpu.cfs_quota_us":         "50000",
			"sys/fs/cgroup/cpu/cpu.cfs_period_us":        "100000",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "2000",
			"sys/fs/cgroup/memory/memory.usage_in_bytes": "1500",
			"sys/fs/cgroup/memory/memory.stat":           "inactive_file 1\ntotal_cache 70\ntotal_inactive_file 70",
		}, 1, 570, unlimited},
		"version 1, without limits": {map[string]string{
			"proc/self/cgroup":                           "5:cpu:/\n4:memory:/",
			"sys/fs/cgroup/cpu/cpu.cfs_quota_us":         "-1",
			"sys/fs/cgroup/cpu/cpu.cfs_period_us":        "100000",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712",
			"sys/fs/cgroup/memory/memory.usage_in_bytes": "1500",
		}, unlimited, 100 << 10, unlimited},
	} {
		k := fakeKernel(c.files)
		memory, err := k.freeMemory()
		if k.cpuQuota() != c.cpus || memory != c.memory || k.freeTasks() != c.tasks || err != nil {
			t.Errorf("%s: got %d CPUs, %d bytes (%v) and %d tasks; want %d, %d and %d", name, k.cpuQuota(), memory, err, k.freeTasks(), c.cpus, c.memory, c.tasks)
		}
	}
}

func TestTasksIncludeThreads(t *testing.T) {
	k := fakeKernel(map[string]string{
		"proc/loadavg":  "0.1 0.2 0.3 2/345 6789",
		"proc/1/status": "Uid:\t0\t7\t0\t0\nThreads:\t1",
		"proc/2/status": "Uid:\t7\t7\t7\t7\nThreads:\t5",
		"proc/3/status": "Uid:\t7\t0\t0\t0\nThreads:\t2",
	})
	if k.allTasks() != 345 || k.tasksOf(7) != 7 {
		t.Errorf("got %d in all and %d of the user, want 345 and 7", k.allTasks(), k.tasksOf(7))
	}
}
