package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// oldGomap is the lab's name for the binary that -against gives.
const oldGomap = "old-gomap"

// compare races each of gomap's contenders against the same line on the old
// binary. Its error includes the new one's failures.
func (l *lab) compare(ctx context.Context, out io.Writer, picked []workload) error {
	start := time.Now()
	var failed error
	fmt.Fprint(out, "\n", heading("Workload", "Contender", "New", "Old", "Time, new over old", "CPU time, new over old", "Runs"))
	for _, w := range picked {
		results, err := l.race(ctx, paired(w))
		if err != nil {
			return err
		}
		for i := 0; i < len(results); i += 2 {
			now, old := results[i], results[i+1]
			var wall, cpu string
			if now.problem == nil && old.problem == nil {
				wall = times.format(ratio(now.time(), old.time()))
				if w.clock == startToExit {
					cpu = times.format(ratio(median(now.allCPU), median(old.allCPU)))
				}
			}
			fmt.Fprint(out, tableRow(w.name, now.name, now.String(), old.String(), wall, cpu, fmt.Sprint(len(now.times))))
		}
		failed = errors.Join(failed, failures(w, results))
	}
	fmt.Fprintf(out, "\nThe run took %v.\n", time.Since(start).Round(time.Second))
	return failed
}

// paired returns w with only the lines that time the gomap program, each followed
// by the same for the old one, and with the claim that the new one is no slower.
func paired(w workload) workload {
	all := w.contenders
	w.contenders, w.targets = nil, nil
	for _, c := range all {
		if !strings.HasPrefix(c.line, "gomap ") || c.repeat > 1 {
			continue
		}
		old := c.named("old " + c.name)
		old.line, old.ours = oldGomap+strings.TrimPrefix(c.line, "gomap"), false
		w.contenders, w.targets = append(w.contenders, c, old), append(w.targets, within(c.name, 1, old.name))
	}
	return w
}
