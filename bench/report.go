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

// An outcome is all that is known of one workload.
type outcome struct {
	workload
	results []*result
	figures []figure
}

// measure races the workloads, and lists their times as they come, then every
// figure, then the summary. Its error includes gomap's own failures.
func (l *lab) measure(ctx context.Context, out io.Writer, picked []workload) ([]outcome, error) {
	var (
		start    = time.Now()
		outcomes []outcome
		failed   error
	)
	fmt.Fprint(out, "\n", heading("Workload", "Contender", "Median", "Relative", "Range", "Runs", "Command"))
	for _, w := range picked {
		results, err := l.race(ctx, w)
		if err != nil {
			return nil, err
		}
		o := outcome{workload: w, results: results}
		for _, t := range w.targets {
			o.figures = append(o.figures, t.judge(results))
		}
		o.listTimes(out)
		outcomes, failed = append(outcomes, o), errors.Join(failed, failures(w, results))
	}
	listFigures(out, outcomes)
	fmt.Fprintf(out, "\n%s\nThe run took %v.\n", summary(outcomes), time.Since(start).Round(time.Second))
	return outcomes, failed
}

// failures returns those of gomap itself, in a workload that could run.
func failures(w workload, results []*result) (err error) {
	for _, r := range results {
		if r.ours && r.problem != nil && installed(w.needs...) == nil {
			err = errors.Join(err, fmt.Errorf("%s: %s: %w", w.name, r.name, r.problem))
		}
	}
	return err
}

func (o outcome) listTimes(out io.Writer) {
	title, first := o.name+": "+o.about, o.results[0]
	for _, r := range o.results {
		var relative, runs string
		if r.problem == nil && first.problem == nil {
			relative, runs = times.format(ratio(r.time(), first.time())), strconv.Itoa(len(r.times))
		}
		fmt.Fprint(out, tableRow(title, r.name, r.String(), relative, r.spread(), runs, o.describe(r.contender)))
		title = ""
	}
}

func listFigures(out io.Writer, outcomes []outcome) {
	fmt.Fprint(out, "\n", heading("Workload", "Figure", "Measured", "Target"))
	for _, o := range outcomes {
		for _, f := range o.figures {
			measured := f.String()
			if f.problem != nil {
				measured += ": " + f.problem.Error()
			}
			fmt.Fprint(out, tableRow(o.name, f.what, measured, f.goal()))
		}
	}
}

// String returns r's median time, or why it has none.
func (r *result) String() string {
	if r.problem != nil {
		return r.problem.Error()
	}
	return formatTime(r.time())
}

func (r *result) spread() string {
	if len(r.times) < 2 {
		return ""
	}
	return formatTime(slices.Min(r.times)) + " – " + formatTime(slices.Max(r.times))
}

func (o outcome) describe(c contender) string {
	text := "`" + strings.ReplaceAll(o.lineOf(c), "$N", strconv.Itoa(cores)) + "`"
	if c.copies > 1 {
		text += fmt.Sprintf(", %d copies", c.copies)
	}
	return text + map[check]string{bySize: ", checked by size", unchecked: ", not checked"}[c.check]
}

func heading(names ...string) string {
	return tableRow(names...) + strings.Repeat("|---", len(names)) + "|\n"
}

var escapeCell = strings.NewReplacer("|", `\|`, "\n", " ")

func tableRow(cells ...string) (line string) {
	for _, cell := range cells {
		line += "| " + escapeCell.Replace(cell) + " "
	}
	return line + "|\n"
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

func platform() string {
	return fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, cores)
}

var versionNumber = regexp.MustCompile(`\b[a-f][0-9a-f]{6}\b|\d[\w.+-]*`)

// versions names each program that is compared, with its version or its absence.
func versions(ctx context.Context) string {
	var list []string
	for _, argv := range [][]string{
		{"gomap", "--version"}, {"parallel", "--version"}, {"frun", "-V"}, {"xargs", "--version"},
		{"rush", "--help"}, {"jq", "--version"}, {"python3", "--version"},
	} {
		version := "missing"
		if installed(argv[0]) == nil {
			said, _ := exec.CommandContext(ctx, argv[0], argv[1:]...).Output()
			version = versionNumber.FindString(string(said))
		}
		list = append(list, words(argv[0], version))
	}
	return strings.Join(list, ", ")
}
