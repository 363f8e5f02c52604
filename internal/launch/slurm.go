package launch

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// Slurm returns the nodes of the allocation that this process runs in. They run
// this very binary, which a cluster's shared file system has at the same path.
func Slurm() ([]Node, error) {
	list, counts := os.Getenv("SLURM_JOB_NODELIST"), os.Getenv("SLURM_JOB_CPUS_PER_NODE")
	if list == "" {
		return nil, errors.New("there is no Slurm allocation here (run gomap inside sbatch or salloc)")
	}
	names, err := hostnames(list)
	if err != nil {
		return nil, err
	}
	cpus, ok := cpusPerNode(counts, len(names))
	if !ok {
		return nil, fmt.Errorf("SLURM_JOB_CPUS_PER_NODE=%q does not fit the nodes %s", counts, list)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var gpus map[string]int
	prefix := withoutGPURequest()
	if prefix != nil {
		if gpus, err = gpusByNode(); err != nil {
			return nil, err
		}
	}
	nodes := make([]Node, len(names))
	for i, name := range names {
		nodes[i] = Node{Name: name, Launcher: slices.Concat(prefix, srun(name, cpus[i])), Program: self, CPUs: cpus[i]}
		if gpus[name] > 0 {
			nodes[i].Launcher = append(nodes[i].Launcher, "--gpus="+strconv.Itoa(gpus[name]))
		}
	}
	return nodes, nil
}

// srun starts one task with all of the job's CPUs on a node, whatever tasks the
// job asked for.
func srun(node string, cpus int) []string {
	return []string{
		"srun", "--job-name=gomap", "--quiet",
		"--nodelist=" + node, "--nodes=1", "--ntasks=1", "--ntasks-per-node=1",
		"--cpus-per-task=" + strconv.Itoa(cpus), "--mpi=none",
		"--unbuffered",     // or it holds back whatever follows the last newline
		"--overlap",        // or a second gomap in a pipeline would wait for the first
		"--disable-status", // or Ctrl-C asks to be pressed again
	}
}

// hostnames expands a list such as "cpu[01-03],gpu7".
func hostnames(list string) ([]string, error) {
	names, err := scontrol("show", "hostnames", list)
	return strings.Fields(names), err
}

func scontrol(args ...string) (string, error) {
	out, err := exec.Command("scontrol", args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(exit.Stderr))
	}
	if err != nil {
		return "", fmt.Errorf("scontrol %s failed: %w", strings.Join(args, " "), err)
	}
	return string(out), nil
}

// cpusPerNode expands counts such as "72(x2),36", which must be for so many nodes.
func cpusPerNode(counts string, nodes int) (cpus []int, ok bool) {
	for group := range strings.SplitSeq(counts, ",") {
		count, repeat, repeated := strings.Cut(strings.TrimSuffix(group, ")"), "(x")
		if !repeated {
			repeat = "1"
		}
		n, _ := strconv.Atoi(count) // 0 if it is no number
		times, _ := strconv.Atoi(repeat)
		if n < 1 || times < 1 || times > nodes {
			return nil, false
		}
		cpus = append(cpus, slices.Repeat([]int{n}, times)...)
	}
	return cpus, len(cpus) == nodes
}
