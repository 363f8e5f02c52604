package main

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
	"time"
)

// The chart has a panel for each of these workloads, with a bar for gomap and for
// each of these others that took part. A peer is shown by its fastest setting.
var (
	chartedWorkloads = []string{"S1", "S2", "S3-cut", "S5-piped", "S8", "S18", "S19", "S10"}
	chartedOthers    = []string{plainCommand, "xargs", parallelDefault, forkrunDefault}
)

// The chart's layout, in pixels, and colours that show on both white and black.
const (
	panelWidth, panelHeight = 420, 124
	nameWidth, barWidth     = 118, 224
	barPitch, barHeight     = 21, 15
	topMargin               = 58

	textColour, ourColour, otherColour = "#737d89", "#2f81f7", "#8b949e"
)

// chart draws the times of some workloads as SVG.
func chart(outcomes []outcome) []byte {
	var b bytes.Buffer
	width, height := 2*panelWidth, topMargin+(len(chartedWorkloads)+1)/2*panelHeight
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" `+
		`font-family="system-ui, Helvetica, Arial, sans-serif" font-size="13" fill="%s">`+"\n", width, height, textColour)
	fmt.Fprintf(&b, "<title>Times of gomap and its peers</title>\n"+
		`<text y="20"><tspan font-size="16" font-weight="bold">Time taken: shorter is better.</tspan> `+
		"gomap is not tuned. Large is 1.1 GB, medium 136 MB. %s.</text>\n", platform())
	for _, o := range outcomes {
		if i := slices.Index(chartedWorkloads, o.name); i >= 0 {
			fmt.Fprintf(&b, `<g transform="translate(%d %d)">`+"\n", i%2*panelWidth, topMargin+i/2*panelHeight)
			drawPanel(&b, o)
			b.WriteString("</g>\n")
		}
	}
	b.WriteString("</svg>\n")
	return b.Bytes()
}

// drawPanel draws o's bars, on a scale of their own.
func drawPanel(b *bytes.Buffer, o outcome) {
	fmt.Fprintf(b, `<text font-weight="bold">%s</text>`+"\n", html.EscapeString(strings.ReplaceAll(o.about, "`", "")))
	bars := barsOf(o.results)
	var longest time.Duration
	for _, r := range bars {
		longest = max(longest, r.time())
	}
	for i, r := range bars {
		name, text, bar := r.name, textColour, otherColour
		if r.ours {
			name, text, bar = plainGomap, ourColour, ourColour
		}
		length := max(barWidth*ratio(r.time(), longest), 1)
		fmt.Fprintf(b, `<g transform="translate(%d %d)" fill="%s"><text x="-8" y="12" text-anchor="end">%s</text>`+
			`<rect width="%.1f" height="%d" rx="2" fill="%s"/><text x="%.1f" y="12">%s</text></g>`+"\n",
			nameWidth, 9+i*barPitch, text, name, length, barHeight, bar, length+6, r)
	}
}

// barsOf returns the results that the chart shows, the fastest first.
func barsOf(results []*result) (bars []*result) {
	finished := slices.DeleteFunc(slices.Clone(results), func(r *result) bool { return r.problem != nil })
	slices.SortFunc(finished, func(a, b *result) int { return cmp.Compare(a.time(), b.time()) })
	wanted := slices.Concat(chartedOthers, []string{results[0].name})
	for _, r := range finished {
		if i := slices.Index(wanted, strings.TrimSuffix(r.name, ", tuned")); i >= 0 {
			bars, wanted = append(bars, r), slices.Delete(wanted, i, i+1)
		}
	}
	return bars
}
