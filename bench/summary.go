package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

const overLimit = "time over the limit"

// rows are those of the summary. Each target says which one it is in.
var rows = []struct{ name, about, figure string }{
	{"S1", "`cat`, large file", "speed over the best tuned peer"},
	{"S2", "`cat`, large, piped", "speed over the best tuned peer"},
	{"S3", "`cut`, and a `grep` that prints little, large file", overLimit},
	{"S4", "`grep`, large, piped", overLimit},
	{"S5", "`jq`, medium", overLimit},
	{"S6", "Python with 1 s of start-up", overLimit},
	{"S7", "200 lines at 50 ms each, `-j 8`", overLimit},
	{"S8", "`-x /bin/echo`, 5,000 records", "speed over xargs"},
	{"S9", "`-X /bin/echo`, 5 million records", "speed over xargs"},
	{"S10", "three lines, start to exit", "time over xargs"},
	{"S11", "one live line, in to out", "time"},
	{"S12", "Go library, 5 million short records", "speed over Python's tuned `Pool.imap`"},
	{"S13", "S3 on the path for more CPUs, the worse", "CPU time of all processes over the default's"},
	{"S14", "S3 with `-j 64`, the worse", "time over the default"},
	{"S15", "**simulated**: S5, S6, S8 and skewed costs, the worst", "share of the workers' time at work"},
	{"Model", "the simulator on S5 to S8 and skewed costs, the worst", "simulated time over real time"},
	{"S16", "`cut`, large, file to file", overLimit},
	{"S17", "`grep` on one compressed file", "time over `pigz -dc` or `bgzip -@ -dc` into `grep`"},
	{"S18", "`grep` on 64 .gz files", "speed over `zcat | grep` under `xargs -P`"},
	{"S19", "`cut | sort | uniq -c | sort -rn | head`", "speed over the plain pipeline"},
	{"S20", "a last stage that needs every record", "share of the limit's gain"},
	{"S21", "`cat -n`, which runs as one batch", "time over the plain command"},
	{"Memory", "S1 to S5, the worst", "PSS of all gomap processes"},
	{"CPU", "the coordinator in S1 to S4, also on the path for 64 CPUs, the worst", "its own CPU time"},
	{"Options", "`grep`, large file; Python scripts for the check", "time over a run without"},
}

var summaryHeading = heading("", "Workload", "Figure", "Measured", "Target")

// summary returns a table of those rows that the outcomes have figures for.
func summary(outcomes []outcome) string {
	table := summaryHeading
	for _, r := range rows {
		var measured, goals []string
		for _, f := range worstFigures(outcomes, r.name) {
			measured, goals = append(measured, words(f.label, f.String())), append(goals, f.goal())
		}
		if same := slices.Compact(slices.Clone(goals)); len(same) == 1 {
			goals = same
		}
		if measured != nil {
			table += tableRow(r.name, r.about, r.figure, strings.Join(measured, "; "), strings.Join(goals, "; "))
		}
	}
	return table
}

// worstFigures returns the worst figure for each label in a row.
func worstFigures(outcomes []outcome, row string) (worst []figure) {
	for _, o := range outcomes {
		for _, f := range o.figures {
			switch i := slices.IndexFunc(worst, func(w figure) bool { return w.label == f.label }); {
			case f.row != row:
			case i < 0:
				worst = append(worst, f)
			case f.excess() > worst[i].excess():
				worst[i] = f
			}
		}
	}
	return worst
}

// updateSummary replaces the summary in a Markdown page, or adds it at the end.
func updateSummary(path string, outcomes []outcome) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	old := regexp.MustCompile(regexp.QuoteMeta(summaryHeading) + `(\|.*\n)*`)
	if !old.Match(page) {
		page = append(page, "\n"+summaryHeading...)
	}
	return os.WriteFile(path, old.ReplaceAllLiteral(page, []byte(summary(outcomes))), 0o644)
}
