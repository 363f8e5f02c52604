package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const mebibyte = 1 << 20

// A target is one claim about a workload's results.
type target struct {
	what, goal string
	needs      []string // the contender it is about, then those it is compared with
	anyRival   bool     // one of the rivals is enough to judge it
	memory     bool     // it needs the first contender's memory sampled
	// judge gets the results of needs, in order.
	judge func(of []*result) (figure string, v verdict)
}

type verdict string

const (
	met        verdict = "met"
	missed     verdict = "**MISS**"
	unmeasured verdict = "not measured"
	stated     verdict = "" // a figure with no goal
)

func metIf(ok bool) verdict {
	if ok {
		return met
	}
	return missed
}

// check judges t by a workload's results.
func (t target) check(results []*result) (figure string, v verdict) {
	var of []*result
	for n, name := range t.needs {
		r := results[slices.IndexFunc(results, func(r *result) bool { return r.name == name })]
		switch {
		case r.problem == nil:
			of = append(of, r)
		case n == 0 || !t.anyRival:
			return "", unmeasured
		}
	}
	if t.anyRival && len(of) < 2 {
		return "", unmeasured
	}
	return t.judge(of)
}

// faster claims that subject is factor times as fast as the fastest rival.
func faster(subject string, factor float64, rivals ...string) target {
	return target{
		what:     fmt.Sprintf("speed of %s over %s", subject, strings.Join(rivals, " and ")),
		goal:     fmt.Sprintf("≥ %g×", factor),
		needs:    append([]string{subject}, rivals...),
		anyRival: true,
		judge: func(of []*result) (string, verdict) {
			best := slices.MinFunc(of[1:], func(a, b *result) int { return int(a.time() - b.time()) })
			x := ratio(best.time(), of[0].time())
			switch {
			case !best.cutOff:
				return fmt.Sprintf("%.2f×", x), metIf(x >= factor)
			case x >= factor:
				return fmt.Sprintf(">%.2f×", x), met
			default:
				return fmt.Sprintf(">%.2f×", x), unmeasured
			}
		},
	}
}

// within claims that subject takes at most factor times as long as base.
func within(subject string, factor float64, base string) target {
	return target{
		what:  fmt.Sprintf("time of %s over %s", subject, base),
		goal:  fmt.Sprintf("≤ %g×", factor),
		needs: []string{subject, base},
		judge: func(of []*result) (string, verdict) {
			if of[1].cutOff {
				return "", unmeasured
			}
			x := ratio(of[0].time(), of[1].time())
			return fmt.Sprintf("%.2f×", x), metIf(x <= factor)
		},
	}
}

// withinAfterStart is within, once each side's start-up has been taken off.
func withinAfterStart(subject, subjectStart string, factor float64, base, baseStart string) target {
	t := within(subject, factor, base)
	t.what += ", less start-up"
	t.needs = []string{subject, subjectStart, base, baseStart}
	t.judge = func(of []*result) (string, verdict) {
		x := ratio(of[0].time()-of[1].time(), of[2].time()-of[3].time())
		return fmt.Sprintf("%.2f×", x), metIf(x <= factor)
	}
	return t
}

func timeUnder(subject string, most time.Duration) target {
	return target{
		what:  "time of " + subject,
		goal:  "≤ " + formatTime(most),
		needs: []string{subject},
		judge: func(of []*result) (string, verdict) {
			return formatTime(of[0].time()), metIf(of[0].time() <= most)
		},
	}
}

// memoryOf states the peak PSS of all of subject's gomap processes.
func memoryOf(subject string) target {
	return target{
		what:   "memory of " + subject,
		needs:  []string{subject},
		memory: true,
		judge: func(of []*result) (string, verdict) {
			if of[0].memory == 0 {
				return "", unmeasured
			}
			return fmt.Sprintf("%.0f MiB", float64(of[0].memory)/mebibyte), stated
		},
	}
}

func memoryUnder(subject string, bytes int64) target {
	t := memoryOf(subject)
	state := t.judge
	t.goal = fmt.Sprintf("≤ %d MiB", bytes/mebibyte)
	t.judge = func(of []*result) (string, verdict) {
		figure, v := state(of)
		if v == stated {
			v = metIf(of[0].memory <= bytes)
		}
		return figure, v
	}
	return t
}

// cpuUnder bounds the coordinator's own CPU time for each GB of input.
func cpuUnder(subject string, secondsPerGB float64) target {
	return target{
		what:  "coordinator's CPU time",
		goal:  fmt.Sprintf("≤ %g s/GB", secondsPerGB),
		needs: []string{subject},
		judge: func(of []*result) (string, verdict) {
			if len(of[0].cpu) == 0 {
				return "", unmeasured
			}
			x := median(of[0].cpu).Seconds() / (float64(of[0].inputSize) / 1e9)
			return fmt.Sprintf("%.2f s/GB", x), metIf(x <= secondsPerGB)
		},
	}
}

func ratio(a, b time.Duration) float64 {
	return float64(a) / float64(b)
}
