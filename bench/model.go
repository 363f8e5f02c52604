package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// What the simulator takes gomap itself to cost: a worker's start, the time for which
// one event holds the coordinator's lock, and how often a worker reports on a busy command.
const ownCosts = "-spawn 3ms -event-cost 3us -gather 4ms"

// jobCost is the CPU time that a worker adds to each job, beside a loop of vfork.
const jobCost = 80 * time.Microsecond

// A model describes one of gomap's contenders to the scheduler's simulator. The
// costs are measured on the command without gomap: its start-up with no input,
// and the rest of its time, with the output dropped, for the records.
type model struct {
	subject string
	flags   string  // for the simulator, on how the command reads and writes
	workers int     // if not one for each CPU
	group   int     // how many records a simulated one stands for, so that 256 cores' worth fit in memory
	skew    float64 // one record in 16 costs so many times more, if set
	jobs    bool    // a record costs a start-up and nothing else
}

// predicts claims that the simulator tells the subject's time within a tenth.
func (m model) predicts() target {
	return target{
		what: "simulated time of " + m.subject + " over its real time", unit: times, least: 0.9, most: 1.1, needs: m.needs(), row: "Model",
		measure: func(of []*result) (float64, error) {
			seconds, _, err := m.simulate(cores, of)
			return seconds / of[0].time().Seconds(), err
		},
	}
}

// scales claims that the workers are kept busy on so many CPUs, given as much work for each as here.
func (m model) scales(cpus int) target {
	label := fmt.Sprint(cpus, " cores")
	return target{
		what: "simulated time at work of " + m.subject + " on " + label, unit: percent, least: 90, needs: m.needs(), row: "S15", label: label,
		measure: func(of []*result) (float64, error) {
			_, share, err := m.simulate(cpus, of)
			return share, err
		},
	}
}

// and returns the other targets, and then all that are claimed of a model.
func (m model) and(others ...target) []target {
	return append(others, m.predicts(), m.scales(64), m.scales(256))
}

func (m model) needs() []string { return []string{m.subject, theStartUp, theWork} }

// simulate returns how long the job would take, and the percentage of that at work.
func (m model) simulate(cpus int, of []*result) (seconds, share float64, err error) {
	job, startup := of[0], of[1].time()
	records := int64(max(job.records/max(m.group, 1), 1))
	work, copies := of[2].time(), time.Duration(of[2].copies)
	cost := max(work-startup, 0) * copies / time.Duration(records)
	if m.jobs {
		startup, cost = work*copies/time.Duration(records)+jobCost, 0
	}
	if m.skew > 0 {
		cost = time.Duration(float64(cost) * 16 / (15 + m.skew))
	}
	flags := fmt.Sprintf("%s %s -cpus %d -workers %d -records %d -record-size %d -result-size %d -startup %v -cost %v -skew %g",
		m.flags, ownCosts, cpus, cmp.Or(m.workers, cpus), records*int64(cpus)/int64(cores),
		job.inputSize/records, job.outputSize/records, startup, cost, m.skew)
	said, err := exec.Command("simulate", strings.Fields(flags)...).Output()
	if err == nil {
		_, err = fmt.Sscanf(string(said), "%f s, %f%%", &seconds, &share)
	}
	if err != nil {
		return 0, 0, fmt.Errorf("simulate %s: %w", flags, err)
	}
	return seconds, share, nil
}
