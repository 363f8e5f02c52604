package launch

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// GPUsPerWorker is the variable that has a node give each worker so many of its
// GPUs, where otherwise every worker sees them all.
const GPUsPerWorker = "GOMAP_GPUS_PER_WORKER"

// requestVariables hand a job's request for GPUs down to its steps. It does not fit
// a step of one task on one node, which then fails, or gets only one task's share.
var requestVariables = []string{
	"SLURM_GPUS", "SLURM_GPUS_PER_NODE", "SLURM_GPUS_PER_SOCKET", "SLURM_GPUS_PER_TASK", "SLURM_NTASKS_PER_GPU",
	"SLURM_CPUS_PER_GPU", "SLURM_GPU_BIND", "SLURM_TRES_PER_TASK", "SLURM_TRES_BIND",
}

// withoutGPURequest returns what must precede srun to hide the job's request for
// GPUs, which is nothing if its variables show none. What the job meant for each
// task goes to each worker.
func withoutGPURequest() (prefix []string) {
	for _, name := range requestVariables {
		if value := os.Getenv(name); value != "" && (strings.Contains(name, "GPU") || strings.Contains(value, "gpu")) {
			prefix = append(prefix, "-u", name)
		}
	}
	if prefix == nil {
		return nil
	}
	if perTask := os.Getenv("SLURM_GPUS_PER_TASK"); perTask != "" || os.Getenv("SLURM_NTASKS_PER_GPU") != "" {
		prefix = append(prefix, fmt.Sprintf("%s=%d", GPUsPerWorker, cmp.Or(countOf(perTask), 1)))
	}
	return append([]string{"env"}, prefix...)
}

// gpusByNode returns how many GPUs the job has on each node.
func gpusByNode() (map[string]int, error) {
	details, err := scontrol("--details", "show", "job", os.Getenv("SLURM_JOB_ID"))
	if err != nil {
		return nil, err
	}
	byNode := map[string]int{}
	for line := range strings.Lines(details) { // Nodes=n[1-2] CPU_IDs=0-3 Mem=0 GRES=gpu:a100:2(IDX:0,3)
		rest, ok := strings.CutPrefix(strings.TrimSpace(line), "Nodes=")
		if !ok {
			continue
		}
		list, _, _ := strings.Cut(rest, " ")
		_, resources, _ := strings.Cut(rest, " GRES=")
		names, err := hostnames(list)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			byNode[name] = countGPUs(resources)
		}
	}
	return byNode, nil
}

// countGPUs adds up the GPUs of all types in a list such as "gpu:a100:2(IDX:0,3),nic:1".
func countGPUs(list string) (gpus int) {
	for item := range strings.SplitSeq(list, ",") {
		if resource, _, _ := strings.Cut(item, "("); strings.HasPrefix(resource, "gpu:") {
			gpus += countOf(resource)
		}
	}
	return gpus
}

// countOf returns the number at the end of "gpu:a100:2", or 0.
func countOf(resource string) int {
	n, _ := strconv.Atoi(resource[strings.LastIndexByte(resource, ':')+1:])
	return n
}
