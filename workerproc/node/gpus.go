package node

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gomap/gomap/internal/launch"
)

// deviceVariables are those in which Slurm lists the GPUs that a process may use.
var deviceVariables = []string{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"}

// A gpuDealer gives a node's GPUs to its slots in rotation.
type gpuDealer struct {
	perWorker int      // 0 if every worker sees them all
	slots     []string // in the order in which they first came
}

func newGPUDealer() gpuDealer {
	perWorker, _ := strconv.Atoi(os.Getenv(launch.GPUsPerWorker)) // unset is 0
	_ = os.Unsetenv(launch.GPUsPerWorker)
	return gpuDealer{perWorker: perWorker}
}

// deal returns a worker's variables with those for its GPUs in front, so that its
// own prevail.
func (d *gpuDealer) deal(env []string) []string {
	i := slices.IndexFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "GOMAP_SLOT=") })
	if d.perWorker < 1 || i < 0 {
		return env
	}
	if !slices.Contains(d.slots, env[i]) {
		d.slots = append(d.slots, env[i])
	}
	turn := slices.Index(d.slots, env[i])
	for _, name := range deviceVariables {
		if devices := os.Getenv(name); devices != "" {
			shares := slices.Collect(slices.Chunk(strings.Split(devices, ","), d.perWorker))
			env = append([]string{name + "=" + strings.Join(shares[turn%len(shares)], ",")}, env...)
		}
	}
	return env
}
