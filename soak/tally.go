package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// A flaw is a way for a run to go wrong.
type flaw string

const (
	wrongOutput flaw = "wrong outputs"
	wrongEnding flaw = "wrong statuses or messages"
	hang        flaw = "hangs"
	leak        flaw = "leaks"
)

// A finding is what was wrong with a run.
type finding struct {
	flaw flaw
	text string
}

func found(f flaw, format string, args ...any) *finding {
	return &finding{f, fmt.Sprintf(format, args...)}
}

// A report is what became of one run.
type report struct {
	number     int
	landed     []string // the faults that took effect
	finding    *finding // nil for a good run
	transcript string
}

// A tally counts reports, and prints the bad ones as they come.
type tally struct {
	options
	began time.Time

	mu        sync.Mutex
	done, bad int
	faults    map[string]int
	flaws     map[flaw]int
}

func newTally(o options) *tally {
	return &tally{options: o, began: time.Now(), faults: map[string]int{}, flaws: map[flaw]int{}}
}

func (t *tally) add(r report) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.done++
	for _, name := range r.landed {
		t.faults[name]++
	}
	switch {
	case r.finding != nil:
		t.bad++
		t.flaws[r.finding.flaw]++
		fmt.Printf("BAD run %d: %s\n%s    repeat: %s\n\n", r.number, r.finding.text, indent(r.transcript), t.repeat(r.number))
	case t.only > 0:
		fmt.Printf("good run %d\n%s\n", r.number, indent(r.transcript))
	}
	if t.done%200 == 0 && t.done < t.runs {
		fmt.Printf("%d of %d runs, %d bad\n", t.done, t.runs, t.bad)
	}
}

func (t *tally) repeat(number int) string {
	line := fmt.Sprintf("go run ./soak -seed %d -only %d", t.seed, number)
	if t.gomap != "" {
		line += " -gomap " + t.gomap
	}
	return line
}

func (t *tally) print() {
	const row = "%-30s %6d\n"
	total := 0
	for _, n := range t.faults {
		total += n
	}
	fmt.Printf("seed %d, %v\n", t.seed, time.Since(t.began).Round(time.Second))
	fmt.Printf(row, "runs", t.done)
	fmt.Printf(row, "faults injected", total)
	for _, name := range slices.Sorted(maps.Keys(t.faults)) {
		fmt.Printf(row, "  "+name, t.faults[name])
	}
	for _, f := range []flaw{wrongOutput, wrongEnding, hang, leak} {
		fmt.Printf(row, f, t.flaws[f])
	}
}

func (t *tally) err() error {
	if t.bad > 0 {
		return fmt.Errorf("%d of %d runs were bad", t.bad, t.done)
	}
	return nil
}

func indent(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString("    " + line)
	}
	return b.String()
}
