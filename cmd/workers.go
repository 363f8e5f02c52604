package cmd

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/pipeline"
)

// jobMemory is what -j 0 allows for a worker and a small command. Processes and
// descriptors need no estimate: a run goes on with fewer workers when they run out.
const jobMemory = 32 << 20

// parseWorkers reads a number of workers, which may count from the CPUs.
func parseWorkers(s string, cpus int, memory int64) (int, error) {
	n, err := strconv.Atoi(strings.TrimSuffix(s, "%"))
	isShare, isSigned := strings.HasSuffix(s, "%"), strings.IndexAny(s, "+-") == 0
	switch {
	case err != nil, isShare && (isSigned || n == 0), !isShare && (n > pipeline.MaxWorkers || n < -pipeline.MaxWorkers):
		return 0, fmt.Errorf("want a number from 1 to %d, 0 for as many as can run, or 200%%, +2 or -1 to count from the CPUs", pipeline.MaxWorkers)
	case isShare:
		n = cpus * min(n, 100*pipeline.MaxWorkers) / 100
	case isSigned:
		n += cpus
	case n == 0:
		n = int(memory / jobMemory)
	}
	return min(max(n, 1), pipeline.MaxWorkers), nil
}

func (c *config) setWorkers(s string) (err error) {
	if n, err := strconv.Atoi(s); err == nil && 0 < n && n <= pipeline.MaxWorkers && s[0] != '+' {
		c.Workers = n // without asking the machine, which takes time
		return nil
	}
	c.Workers, err = parseWorkers(s, machine.CPUs(), machine.Memory())
	if s == "0" { // and not the default for each of so many workers; a later --max-memory replaces it
		c.MaxMemory = min(int64(machine.CPUs())*pipeline.DefaultMemory, machine.Memory()/4)
	}
	if err == nil && (c.flags.has("slurm") || c.flags.has("ssh") || c.flags.has("launcher")) {
		return errors.New("want a plain number on a cluster, or no flag for each node's CPUs")
	}
	return err
}
