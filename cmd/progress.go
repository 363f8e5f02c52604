package cmd

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"

	"github.com/gomap/gomap/pipeline"
)

// A progressStyle is how a run shows its progress.
type progressStyle int

const (
	unseen progressStyle = iota
	asBar
	asLines
)

const (
	progressDelay = time.Second // a shorter run is not worth watching
	barPeriod     = 200 * time.Millisecond
	linePeriod    = 5 * time.Second

	minGauge, maxGauge = 7, 60 // cells
	gaugeFrame         = len("100% [] ")
)

// drawBar keeps a bar on the terminal until ended is closed, and removes it.
func drawBar(con *console, read func() progress, ended <-chan struct{}) {
	every(progressDelay, barPeriod, ended, func() {
		if !inBackground(stderrFD) {
			con.setBar(read().bar(columns(stderrFD) - 1)) // some terminals wrap at the last column
		}
	})
	con.setBar("")
}

// printProgress prints plain lines, and a last one when ended is closed.
func printProgress(con *console, read func() progress, ended <-chan struct{}) {
	every(progressDelay, linePeriod, ended, func() { con.say(read().line()) })
	last := read()
	last.left = 0
	con.say(last.line())
}

// progress is how far a run has come.
type progress struct {
	fraction          float64 // negative if unknown
	records, failures int64
	reused            int64   // records whose results came from the checkpoint or the cache
	total             int64   // of records; zero if unknown
	files             string  // how many outputs are whole, if there are many
	rate              float64 // records a second
	uncounted         bool    // there are no figures about records
	elapsed           time.Duration
	left              time.Duration // zero if unknown
}

// A meter turns snapshots into progress.
type meter struct {
	began time.Time
	// resuming is set until a resumed job has done some work of its own. Its speed
	// is measured from then, since it did not start from nothing.
	resuming bool
	exact    bool      // records are counted, not estimated
	base     float64   // the fraction done by this run, from which speed is measured
	baseTime time.Time // and when it was reached
}

func newMeter(began time.Time, resuming, exact bool) *meter {
	return &meter{began: began, resuming: resuming, exact: exact, baseTime: began}
}

func (m *meter) read(s pipeline.Snapshot, now time.Time) progress {
	p := progress{fraction: min(s.Fraction, 1), records: s.Records, failures: s.Failures, reused: s.Resumed + s.Cached, elapsed: now.Sub(m.began), uncounted: s.Uncounted}
	p.rate = float64(p.records-p.reused) / max(p.elapsed, time.Microsecond).Seconds()
	if s.TotalFiles > 0 {
		p.files = humanize.Comma(s.Files) + " of " + plural(s.TotalFiles, "file", "files")
	} else if s.Files > 0 {
		p.files = plural(s.Files, "file", "files")
	}
	own := p.fraction - s.Reused
	if m.exact && s.Total > 0 { // records then say more than bytes
		p.total, p.fraction = s.Total, min(float64(s.Records)/float64(s.Total), 1)
	}
	if m.resuming {
		m.resuming, m.base, m.baseTime = s.BytesIn == 0 || p.fraction < 0, own, now
	}
	if gained := own - m.base; gained > 1e-9 { // less is an error of rounding
		const longest = 1000 * time.Hour
		p.left = time.Duration(min(float64(now.Sub(m.baseTime))*(1-p.fraction)/gained, float64(longest)))
	}
	return p
}

// figures returns p as text of at most width bytes. The rate is the first to go.
// A percentage may stand for a count, but not for "N of M".
func (p progress) figures(width int) string {
	count, rate, clock, failed := roughCount(float64(p.records))+" records", roughRate(p.rate), clockTime(p.elapsed), ""
	if p.records == 1 {
		count = "1 record"
	} else if p.uncounted {
		count, rate = "", ""
	}
	if p.failures > 0 {
		failed = roughCount(float64(p.failures)) + " failed"
	}
	if p.left > 0 {
		clock = clockTime(max(p.left, time.Second)) + " left"
	}
	choices := [][]string{{count, rate, failed, clock}, {count, failed, clock}}
	switch {
	case p.total > 0:
		count = humanize.Comma(p.records) + " of " + humanize.Comma(p.total)
		choices = [][]string{{count, rate, failed, clock}, {count, failed, clock}, {count, failed}, {failed, clock}}
	case p.fraction >= 0:
		choices = [][]string{{count, rate, failed, clock}, {rate, failed, clock}, {failed, clock}}
	}
	if p.files != "" {
		choices = append([][]string{{p.files, count, rate, failed, clock}, {p.files, failed, clock}}, choices...)
	}
	var text string
	for _, figures := range choices {
		if text = strings.Join(slices.DeleteFunc(figures, func(s string) bool { return s == "" }), ", "); len(text) <= width {
			return text
		}
	}
	return text[:max(width, 0)]
}

// line returns p for a log.
func (p progress) line() string {
	const ample = 200
	if p.fraction < 0 {
		return p.figures(ample)
	}
	return fmt.Sprintf("%d%%, %s", int(100*p.fraction), p.figures(ample))
}

// bar returns p in at most width columns.
func (p progress) bar(width int) string {
	if p.fraction < 0 {
		return p.figures(width)
	}
	// The gauge's size depends on the terminal alone, so that it holds still.
	cells := min(width/5+max(width-80, 0)/2, maxGauge)
	if cells < minGauge {
		done := fmt.Sprintf("%3d%% ", int(100*p.fraction))
		text := done + p.figures(width-len(done))
		return text[:min(len(text), max(width, 0))]
	}
	return gauge(p.fraction, cells) + " " + p.figures(width-cells-gaugeFrame)
}

// gauge returns " 42% [===>....]". The library only renders it: left to draw,
// it would tear the commands' stderr.
func gauge(fraction float64, cells int) string {
	const steps = 1000
	bar := progressbar.NewOptions(steps,
		progressbar.OptionSetWriter(io.Discard),
		progressbar.OptionSetWidth(cells),
		progressbar.OptionSetTheme(progressbar.Theme{Saucer: "=", SaucerHead: ">", SaucerPadding: ".", BarStart: "[", BarEnd: "]"}),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetRenderBlankState(true),
	)
	_ = bar.Set(int(fraction * steps)) // it is in range, and Discard does not fail
	return fmt.Sprintf("%*s", cells+gaugeFrame-1, strings.TrimSpace(bar.String()))
}
