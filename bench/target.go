package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

const mebibyte = 1 << 20

var errUnmeasured = errors.New("this system does not tell")

// A target is one claim about a workload's results.
type target struct {
	what        string
	unit        unit
	least, most float64  // the bounds of the claim; 0 is none
	needs       []string // the contender it is about, then those it is compared with
	anyRival    bool     // one of the rivals is enough to judge it
	// measure gets the results of needs, in order.
	measure func(of []*result) (float64, error)

	row, label string // where the summary shows it, if it does
}

// A unit is the format of a figure.
type unit string

const (
	times        unit = "%s×"
	percent      unit = "%s%%"
	milliseconds unit = "%s ms"
	mebibytes    unit = "%s MiB"
	secondsPerGB unit = "%s s/GB"
)

func (u unit) format(x float64) string {
	digits := 0
	switch {
	case x < 10:
		digits = 2
	case x < 100:
		digits = 1
	}
	return fmt.Sprintf(string(u), fmt.Sprintf("%.*f", digits, x))
}

// in returns t with a place in the summary. Of the figures that share a row and
// a label, the summary shows the worst.
func (t target) in(row, label string) target {
	t.row, t.label = row, label
	return t
}

func (t target) goal() string {
	switch {
	case t.least > 0 && t.most > 0:
		return fmt.Sprintf(string(t.unit), fmt.Sprint(t.least, " to ", t.most))
	case t.least > 0:
		return "≥ " + fmt.Sprintf(string(t.unit), fmt.Sprint(t.least))
	}
	return "≤ " + fmt.Sprintf(string(t.unit), fmt.Sprint(t.most))
}

// A figure is what a run says of a target.
type figure struct {
	target
	value   float64
	problem error // why there is no value
}

// judge measures t on a workload's results.
func (t target) judge(results []*result) figure {
	f := figure{target: t}
	var of []*result
	for n, name := range t.needs {
		r := find(results, name)
		if r.problem == nil {
			of = append(of, r)
			continue
		}
		if f.problem = fmt.Errorf("%s: %w", name, r.problem); n == 0 || !t.anyRival {
			return f
		}
	}
	if f.problem == nil || len(of) > 1 {
		f.value, f.problem = t.measure(of)
	}
	return f
}

// excess returns how far f is beyond its bounds. It is negative within them.
func (f figure) excess() float64 {
	switch {
	case f.problem != nil:
		return math.Inf(1)
	case f.most == 0:
		return f.least - f.value
	case f.least == 0:
		return f.value - f.most
	}
	return max(f.least-f.value, f.value-f.most)
}

func (f figure) missed() bool { return f.problem == nil && f.excess() > 0 }

func (f figure) String() string {
	switch {
	case f.problem != nil:
		return "not measured"
	case f.missed():
		return "**" + f.unit.format(f.value) + " (miss)**"
	}
	return f.unit.format(f.value)
}

// faster claims that subject is factor times as fast as the fastest rival.
func faster(subject string, factor float64, rivals ...string) target {
	return target{
		what: fmt.Sprintf("speed of %s over %s", subject, strings.Join(rivals, " and ")), unit: times, least: factor,
		needs: append([]string{subject}, rivals...), anyRival: true,
		measure: func(of []*result) (float64, error) {
			best := slices.MinFunc(of[1:], func(a, b *result) int { return cmp.Compare(a.time(), b.time()) })
			return ratio(best.time(), of[0].time()), nil
		},
	}
}

// within claims that subject takes at most factor times as long as base.
func within(subject string, factor float64, base string) target {
	return target{
		what: fmt.Sprintf("time of %s over %s", subject, base), unit: times, most: factor, needs: []string{subject, base},
		measure: func(of []*result) (float64, error) { return ratio(of[0].time(), of[1].time()), nil },
	}
}

// cpuWithin is within for the CPU time of all processes.
func cpuWithin(subject string, factor float64, base string) target {
	t := within(subject, factor, base)
	t.what = "CPU " + t.what
	t.measure = func(of []*result) (float64, error) { return ratio(median(of[0].allCPU), median(of[1].allCPU)), nil }
	return t
}

func timeUnder(subject string, most time.Duration) target {
	return target{
		what: "time of " + subject, unit: milliseconds, most: ratio(most, time.Millisecond), needs: []string{subject},
		measure: func(of []*result) (float64, error) { return ratio(of[0].time(), time.Millisecond), nil },
	}
}

// memoryUnder bounds the peak PSS of all of subject's gomap processes, in MiB.
func memoryUnder(subject string, most float64) target {
	return target{
		what: "memory of " + subject, unit: mebibytes, most: most, needs: []string{subject},
		measure: func(of []*result) (float64, error) { return of[0].mebibytes() },
	}
}

// memoryPerWorker bounds what each of subject's workers adds to plain gomap's memory, in MiB.
func memoryPerWorker(subject string, workers int, most float64) target {
	return target{
		what: "memory for each further worker of " + subject, unit: mebibytes, most: most, needs: []string{subject, plainGomap},
		measure: func(of []*result) (float64, error) {
			many, err := of[0].mebibytes()
			few, baseErr := of[1].mebibytes()
			if workers <= cores {
				return 0, fmt.Errorf("the default is %d workers already", cores)
			}
			return (many - few) / float64(workers-cores), cmp.Or(err, baseErr)
		},
	}
}

// coordinatorUnder bounds the coordinator's own CPU time, in seconds for each GB of input.
func coordinatorUnder(subject string, most float64) target {
	return target{
		what: "coordinator's CPU time in " + subject, unit: secondsPerGB, most: most, needs: []string{subject},
		measure: func(of []*result) (float64, error) {
			if len(of[0].ownCPU) == 0 {
				return 0, errUnmeasured
			}
			return median(of[0].ownCPU).Seconds() / (float64(of[0].inputSize) / 1e9), nil
		},
	}
}

func ratio(a, b time.Duration) float64 {
	return float64(a) / float64(b)
}
