package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A report prints the table of times as results come, and the table of targets
// at the end.
type report struct {
	w        io.Writer
	start    time.Time
	targets  [][]string
	verdicts map[verdict]int
	failures []error // gomap's own
}

func startReport(w io.Writer, opts options, versions []string) *report {
	r := &report{w: w, start: time.Now(), verdicts: make(map[verdict]int)}
	fmt.Fprintf(w, "%s/%s, %d cores, data at scale %g; %s.\n", runtime.GOOS, runtime.GOARCH, cores, opts.scale, strings.Join(versions, ", "))
	r.heading("Workload", "Contender", "Median", "Relative", "Range", "Runs", "Command")
	return r
}

func (r *report) add(w workload, results []*result) {
	title := w.name + ": " + w.about
	for _, res := range results {
		r.row(slices.Concat([]string{title, res.name}, figures(res, results[0]), []string{describe(w, res.contender)})...)
		title = ""
		if res.ours && res.problem != nil {
			r.failures = append(r.failures, fmt.Errorf("%s: %s: %w", w.name, res.name, res.problem))
		}
	}
	for _, t := range w.targets {
		figure, v := t.check(results)
		r.addTarget(w, t, figure, v)
	}
}

// skip notes that w cannot run without a program.
func (r *report) skip(w workload, program string) {
	r.row(w.name+": "+w.about, "", fmt.Sprintf("%s is %v", program, errMissing), "", "", "", "")
	for _, t := range w.targets {
		r.addTarget(w, t, "", unmeasured)
	}
}

func (r *report) addTarget(w workload, t target, figure string, v verdict) {
	r.targets = append(r.targets, []string{w.name, t.what, figure, t.goal, string(v)})
	r.verdicts[v]++
}

// finish prints the targets, and returns gomap's failures.
func (r *report) finish() error {
	r.heading("Workload", "Figure", "Measured", "Target", "Verdict")
	for _, cells := range r.targets {
		r.row(cells...)
	}
	fmt.Fprintf(r.w, "\nTargets: %d met, %d missed, %d not measured, in %v.\n",
		r.verdicts[met], r.verdicts[missed], r.verdicts[unmeasured], time.Since(r.start).Round(time.Second))
	return errors.Join(r.failures...)
}

func (r *report) heading(names ...string) {
	fmt.Fprintln(r.w)
	r.row(names...)
	fmt.Fprintln(r.w, strings.Repeat("|---", len(names))+"|")
}

var escapeCell = strings.NewReplacer("|", `\|`, "\n", " ")

func (r *report) row(cells ...string) {
	for _, cell := range cells {
		fmt.Fprintf(r.w, "| %s ", escapeCell.Replace(cell))
	}
	fmt.Fprintln(r.w, "|")
}

// figures returns the cells for res's median, its ratio to first's, its range
// and its number of runs.
func figures(res, first *result) []string {
	if res.problem != nil {
		return []string{res.problem.Error(), "", "", ""}
	}
	var over, relative, spread string
	if res.cutOff {
		over = ">"
	}
	if first.problem == nil {
		relative = fmt.Sprintf("%s%.2f×", over, ratio(res.time(), first.time()))
	}
	if len(res.times) > 1 {
		spread = formatTime(slices.Min(res.times)) + " – " + formatTime(slices.Max(res.times))
	}
	return []string{over + formatTime(res.time()), relative, spread, strconv.Itoa(len(res.times))}
}

func describe(w workload, c contender) string {
	text := "`" + strings.ReplaceAll(w.lineOf(c), "$N", strconv.Itoa(cores)) + "`"
	if c.copies > 1 {
		text += fmt.Sprintf(", %d copies", c.copies)
	}
	if c.unordered {
		text += ", checked by size"
	}
	return text
}

// formatTime gives d to three significant digits.
func formatTime(d time.Duration) string {
	switch {
	case d >= 100*time.Millisecond:
		return fmt.Sprintf("%.3g s", d.Seconds())
	case d >= time.Millisecond:
		return fmt.Sprintf("%.3g ms", d.Seconds()*1e3)
	default:
		return fmt.Sprintf("%.3g µs", d.Seconds()*1e6)
	}
}

var versionNumber = regexp.MustCompile(`\b[a-f][0-9a-f]{6}\b|\d[\w.+-]*`)

// versions names each program that is compared, with its version or its absence.
func versions(ctx context.Context) []string {
	var list []string
	for _, argv := range [][]string{
		{"gomap", "--version"}, {"parallel", "--version"}, {"frun", "-V"}, {"xargs", "--version"},
		{"rush", "--help"}, {"paexec", "-V"}, {"jq", "--version"}, {"python3", "--version"},
	} {
		version := "missing"
		if missing(argv[0]) == "" {
			said, _ := exec.CommandContext(ctx, argv[0], argv[1:]...).Output()
			version = versionNumber.FindString(string(said))
		}
		list = append(list, words(argv[0], version))
	}
	return list
}
