package check

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/workerproc/trial"
)

// A filter maps lines to lines. It returns nil to fail.
type filter func(lines []string) []string

// A model is a command, in the virtual time of synctest.
type model struct {
	filter
	sandboxed   filter // if it is another there
	start, each time.Duration
	attempts    func(lines []string) (overwrote []string) // if it is hindered
	dozes       bool                                      // its time is sleep that the sandbox skips
	noSandbox   bool
	sized       bool
	keepsGoing  bool
	heldUp      bool // records wait beside it
	streams     bool // the first process prints as it reads
	buffers     bool // the first process shows nothing until the run is over

	later [][]byte // the records that have been seen after a pause
	pause time.Duration

	input     string
	began     time.Time
	over      chan struct{}
	realRuns  int
	trials    int
	rehearsed int64
}

func (f filter) run(input []byte, limit int64) (r trial.Result) {
	out := f(append([]string{}, slices.Collect(strings.Lines(string(input)))...))
	if r.Stdout = []byte(strings.Join(out, "")); out == nil {
		r.Status = 1
	}
	if int64(len(r.Stdout)) > limit {
		return trial.Result{End: trial.TooLarge}
	}
	return r
}

func (m *model) Try(ctx context.Context, req trial.Request) (trial.Result, error) {
	if m.noSandbox {
		return trial.Result{End: trial.NotRun, Why: "no sandbox"}, nil
	}
	m.trials++
	lines := slices.Collect(strings.Lines(string(req.Input)))
	took := m.start + m.each*time.Duration(len(lines))
	if m.dozes {
		took = 2 * m.start
	}
	if !sleep(ctx, min(took, req.Idle)) {
		return trial.Result{}, ctx.Err()
	}
	if took > req.Idle {
		return trial.Result{End: trial.TooSlow}, nil
	}
	f := m.filter
	if m.sandboxed != nil {
		f = m.sandboxed
	}
	r := f.run(req.Input, req.Output)
	r.Slept = m.dozes
	if m.attempts != nil {
		r.Hindered, r.Overwrote = true, m.attempts(lines)
	}
	return r, nil
}

func (m *model) Run(_ context.Context, req trial.Request) (trial.Result, error) {
	m.realRuns++
	return m.run(req.Input, req.Output), nil
}

func (m *model) Output() (_ []byte, ended bool) {
	select {
	case <-m.over:
		ended = true
	default:
		if m.buffers {
			return nil, false
		}
	}
	return m.run([]byte(m.input), 1<<30).Stdout, ended
}

func (m *model) Streamed() []byte {
	if !m.streams {
		return nil
	}
	return m.run([]byte(m.input), 1<<30).Stdout
}

func (m *model) Seen() (records [][]byte) {
	if time.Since(m.began) >= m.pause {
		return m.later
	}
	return nil
}

func (m *model) Cost() time.Duration {
	if time.Since(m.began) < m.start+min(m.each/2, slowRecord) {
		return 0
	}
	return max(m.each, time.Microsecond)
}

func (m *model) HeldUp() (time.Duration, bool) { return m.start, m.heldUp }

func (m *model) Small() ([]byte, int64) { return []byte(m.input), int64(strings.Count(m.input, "\n")) }

func (m *model) Rehearsed(records int64) { m.rehearsed = records }

func (*model) Promising() {}

// An outcome is a check as the run sees it.
type outcome struct {
	answer, final Verdict
	waited        time.Duration
	rehearsed     int64
	trials        int
	err           error
}

// check checks m in a run that ends 1.2 s after it has its answer.
func (m model) check(t *testing.T, header string, records []string) (o outcome, realRuns int) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		m.input, m.began, m.over = header+strings.Join(records, ""), time.Now(), make(chan struct{})
		s := Subject{
			Runner: &m, Sample: Sample{Header: []byte(header), Delimiter: []byte("\n")}, Name: "f", Over: m.over,
			MaxOutput: 1 << 20, Sized: m.sized, ExpectsFailures: m.keepsGoing,
		}
		if header != "" {
			s.OutputHeader = Unknown
		}
		for _, r := range records {
			s.Records = append(s.Records, []byte(r))
		}
		o.final, o.err = Run(t.Context(), s, func(v Verdict) {
			o.answer, o.waited = v, time.Since(m.began)
			time.AfterFunc(1200*time.Millisecond, func() { close(m.over) })
		})
		o.rehearsed, o.trials = m.rehearsed, m.trials
	})
	return o, m.realRuns
}

func (v Verdict) String() string {
	if v.Whole {
		return "whole"
	}
	return fmt.Sprintf("prefix %q, drop %d, stride %d, checked %v", v.Prefix, v.Drop, v.Stride, v.Checked)
}

// numbers are sorted, and have no duplicates.
func numbers(n int) (records []string) {
	for i := range n {
		records = append(records, fmt.Sprintf("%04d\n", i))
	}
	return records
}

func cat(lines []string) []string { return lines }
func fail([]string) []string      { return nil }

func each(f func(i int, line string) string) filter {
	return func(lines []string) []string {
		for i, line := range lines {
			lines[i] = f(i, line)
		}
		return lines
	}
}

func grep(text string) filter {
	return func(lines []string) []string {
		return slices.DeleteFunc(lines, func(s string) bool { return !strings.Contains(s, text) })
	}
}

func titled(title func() string, f filter) filter {
	return func(lines []string) []string { return append([]string{title() + "\n"}, f(lines)...) }
}

func title() string { return "title" }
func stamp() string { return fmt.Sprint("made ", rand.Int()) }

// labelled takes its first line for a header, as csv.DictReader does.
func labelled(lines []string) []string {
	if len(lines) == 0 {
		return lines
	}
	return each(func(_ int, line string) string { return strings.TrimSpace(lines[0]) + "=" + line })(lines[1:])
}

// selected copies a table by the names in its first line, as csv.DictWriter does.
func selected(lines []string) []string {
	if len(lines) > 0 && lines[0] == "0000\n" {
		return lines
	}
	return append([]string{"0000\n"}, slices.Repeat([]string{"\n"}, max(len(lines)-1, 0))...)
}

// matching prints nothing unless it finds its column in the first line.
func matching(lines []string) []string {
	if len(lines) > 0 && lines[0] == "0000\n" {
		return grep("7")(lines)
	}
	return []string{}
}

// lazy prints the header only with its first row, as Miller does.
func lazy(lines []string) []string {
	if len(lines) < 2 {
		return []string{}
	}
	return lines
}

func joined(n int) filter {
	return func(lines []string) []string {
		out := []string{}
		for group := range slices.Chunk(lines, n) {
			out = append(out, fmt.Sprintf("%q\n", group))
		}
		return out
	}
}

func count(f filter) filter {
	return func(lines []string) []string { return []string{fmt.Sprintln("total", len(f(lines)))} }
}

var (
	numbered = each(func(i int, line string) string { return strconv.Itoa(i) + line })
	logs     = func([]string) []string { return nil }
)

var stateful = map[string]filter{
	"numbering":        numbered,
	"numbering, dated": each(func(i int, line string) string { return strings.Repeat(stamp()+"\n", i%11) }),
	"a total":          count(cat),
	"a total of 0":     count(grep("none")),
	"a trailer":        func(l []string) []string { return append(l, "end\n") },
	"the first match":  func(l []string) []string { l = grep("0")(l); return l[:min(len(l), 1)] },
	"head -n 10":       func(l []string) []string { return l[:min(len(l), 10)] },
	"sort":             func(l []string) []string { slices.Sort(l); return l },
	"tac":              func(l []string) []string { slices.Reverse(l); return l },
	"uniq":             slices.Compact[[]string],
	"a total first":    func(l []string) []string { return append(count(cat)(l), l...) },
	"first sightings": func(l []string) []string {
		seen := map[string]bool{}
		return slices.DeleteFunc(l, func(s string) bool { was := seen[s]; seen[s] = true; return was })
	},
	"no duplicates allowed": func(l []string) []string {
		if len(slices.Compact(slices.Clone(l))) < len(l) {
			return nil
		}
		return l
	},
}

func TestStateRunsWhole(t *testing.T) {
	for name, f := range stateful {
		for _, n := range []int{1, 2, 7, 30, 3000} {
			for _, header := range []string{"", "id\n"} {
				if o, _ := (model{filter: f}).check(t, header, numbers(n)); !o.answer.Whole || o.err != nil {
					t.Errorf("%s on %q and %d records: got %+v", name, header, n, o)
				}
			}
		}
	}
}

// What the first process prints as it reads spares two trials, and hides no state.
func TestStreamingCommands(t *testing.T) {
	if o, _ := (model{filter: cat, streams: true}).check(t, "", numbers(3000)); !o.final.Checked || o.final.Whole || o.trials != 2 {
		t.Errorf("cat: got %+v", o)
	}
	for name, f := range map[string]filter{
		"since the first": func(l []string) (out []string) {
			for _, line := range l {
				out = append(out, strings.TrimSpace(l[0])+" "+line)
			}
			return out
		},
		"the least so far": func(l []string) []string {
			return each(func(i int, line string) string { return min(line, l[max(i-1, 0)]) })(l)
		},
		"a rare repeat": func(l []string) []string { return grep("123")(slices.Compact(l)) },
	} {
		if o, _ := (model{filter: f, streams: true}).check(t, "", numbers(3000)); o.answer.sameWay(Verdict{}) || o.err != nil {
			t.Errorf("%s: got %+v", name, o)
		}
	}
}

// These give the same output at most cuts of a log whose lines are mostly alike.
func TestStateThatFewCutsShow(t *testing.T) {
	level := func(line string) string { return strings.Fields(line)[1] }
	for name, f := range map[string]filter{
		"the line before a warning": func(l []string) []string {
			return each(func(i int, line string) string {
				if level(line) == "INFO" {
					return ""
				}
				return strings.Join(l[max(i-1, 0):i+1], "")
			})(slices.Clone(l))
		},
		"numbered levels": func(l []string) []string {
			var levels []string
			return each(func(_ int, line string) string {
				if !slices.Contains(levels, level(line)) {
					levels = append(levels, level(line))
				}
				return fmt.Sprintln(slices.Index(levels, level(line)), strings.Fields(line)[2])
			})(l)
		},
		"the last time, where a warning has none": func(l []string) []string {
			var last string
			return each(func(_ int, line string) string {
				if level(line) == "INFO" {
					last = line[:6]
				}
				return last + line[6:]
			})(l)
		},
		"a new second": func(l []string) []string {
			return each(func(i int, line string) string { return fmt.Sprint(i > 0 && line[:6] != l[i-1][:6], " ", line) })(slices.Clone(l))
		},
	} {
		for seed := range uint64(10) {
			var log []string
			for r, now := rand.New(rand.NewPCG(seed, 0)), 100000; len(log) < 3000; now += r.IntN(2) {
				levels := append(slices.Repeat([]string{"INFO"}, 45), "WARN", "WARN", "WARN", "WARN", "ERROR")
				log = append(log, fmt.Sprintln(now, levels[r.IntN(len(levels))], len(log)))
			}
			if o, _ := (model{filter: f, streams: seed%2 == 0}).check(t, "", log); !o.answer.Whole || o.err != nil {
				t.Errorf("%s, seed %d: got %+v", name, seed, o)
			}
		}
	}
}

func TestWays(t *testing.T) {
	const plain, unchecked = `prefix "", drop 0, stride 0, checked true`, `prefix "", drop 0, stride 0, checked false`
	for name, tt := range map[string]struct {
		model
		header, want string
		realRuns     int
	}{
		"cat":               {model{filter: cat}, "", plain, 0},
		"grep":              {model{filter: grep("77")}, "", plain, 0},
		"no lines":          {model{filter: each(func(_ int, line string) string { return line[:4] })}, "", plain, 0},
		"a log":             {model{filter: cat, attempts: logs}, "", plain, 0},
		"a file a record":   {model{filter: cat, attempts: func(l []string) []string { return l[1:2] }}, "", plain, 0},
		"a title":           {model{filter: titled(title, cat)}, "", `prefix "", drop 1, stride 0, checked true`, 0},
		"a stamp":           {model{filter: titled(stamp, cat)}, "id\n", `prefix "id\n", drop 2, stride 0, checked true`, 0},
		"an unnamed header": {model{filter: labelled}, "", `prefix "0000\n", drop 0, stride 0, checked true`, 0},
		"a copied header":   {model{filter: selected}, "", `prefix "0000\n", drop 1, stride 0, checked true`, 0},
		"a header to match": {model{filter: matching}, "", `prefix "0000\n", drop 0, stride 0, checked true`, 0},
		"a header":          {model{filter: labelled}, "id\n", `prefix "id\n", drop 0, stride 0, checked true`, 0},
		"only the header":   {model{filter: grep("id")}, "id\n", `prefix "id\n", drop 1, stride 0, checked true`, 0},
		"a lazy header":     {model{filter: lazy}, "id\n", `prefix "id\n", drop 1, stride 0, checked true`, 0},
		"pairs":             {model{filter: joined(2)}, "", `prefix "", drop 0, stride 2, checked true`, 0},
		"fours":             {model{filter: joined(4)}, "", `prefix "", drop 0, stride 4, checked true`, 0},
		"fives":             {model{filter: joined(5)}, "", `prefix "", drop 0, stride 5, checked true`, 0},

		"hundreds":               {model{filter: joined(100)}, "", "whole", 0},
		"a first line and a log": {model{filter: labelled, attempts: logs}, "", "whole", 0},
		"state and a log":        {model{filter: numbered, attempts: logs}, "", "whole", 0},
		"one file":               {model{filter: fail, attempts: func([]string) []string { return []string{"out"} }}, "", "whole", 0},
		"one document":           {model{filter: fail}, "", "whole", 0},
		"a sandbox's complaint":  {model{filter: cat, sandboxed: titled(title, cat), attempts: logs}, "", "whole", 0},

		"sized, a lazy header":       {model{filter: lazy, sized: true}, "id\n", `prefix "id\n", drop 1, stride 0, checked true`, 0},
		"sized, a total":             {model{filter: count(grep("none")), sized: true}, "id\n", `prefix "id\n", drop 0, stride 0, checked false`, 0},
		"sized, a title and a total": {model{filter: titled(title, count(cat)), sized: true}, "id\n", `prefix "id\n", drop 1, stride 0, checked false`, 0},

		"random ids":  {model{filter: each(func(_ int, line string) string { return stamp() + line })}, "", unchecked, 0},
		"no output":   {model{filter: grep("none")}, "", unchecked, 0},
		"the network": {model{filter: cat, sandboxed: fail, attempts: logs}, "", unchecked, 0},
		"no sandbox":  {model{filter: numbered, noSandbox: true}, "", unchecked, 0},

		"no sandbox, a header":      {model{filter: cat, noSandbox: true}, "id\n", `prefix "id\n", drop 1, stride 0, checked false`, 1},
		"no sandbox, a buffer":      {model{filter: cat, noSandbox: true, buffers: true}, "id\n", `prefix "id\n", drop 1, stride 0, checked false`, 1},
		"no sandbox, a stamp":       {model{filter: titled(stamp, cat), noSandbox: true}, "id\n", `prefix "id\n", drop 2, stride 0, checked false`, 1},
		"no sandbox, none printed":  {model{filter: labelled, noSandbox: true}, "id\n", `prefix "id\n", drop 0, stride 0, checked false`, 1},
		"no sandbox, a lazy header": {model{filter: lazy, noSandbox: true}, "id\n", "whole", 1},
		"no sandbox, a trailer":     {model{filter: stateful["a trailer"], noSandbox: true}, "id\n", "whole", 1},
		"a flood":                   {model{filter: titled(func() string { return strings.Repeat("y", 2<<20) }, cat)}, "id\n", "whole", 1},
	} {
		o, realRuns := tt.check(t, tt.header, numbers(3000))
		if o.err != nil || o.final.String() != tt.want || !o.answer.sameWay(o.final) || o.final.Reason == "" || realRuns != tt.realRuns {
			t.Errorf("%s: got %+v (%s) after %d real runs, want %s", name, o, o.final.Reason, realRuns, tt.want)
		}
	}
}

// The records at the cuts may print nothing, or be like the first, which a way may repeat.
func TestNeighboursAreCompared(t *testing.T) {
	for name, f := range map[string]filter{
		"rare lines": func(l []string) []string { return slices.Compact(grep("55")(l)) },
		"long runs": func(l []string) []string {
			return slices.Compact(each(func(_ int, s string) string { return s[:1] + "\n" })(l))
		},
	} {
		if o, _ := (model{filter: f}).check(t, "", numbers(3000)); !o.answer.Whole {
			t.Errorf("%s: got %+v", name, o)
		}
	}
}

// Repeating records moves neither a maximum nor a mean.
func TestStatisticsRunWhole(t *testing.T) {
	distinct := func(l []string) string { return strconv.Itoa(len(slices.Compact(slices.Sorted(slices.Values(l))))) }
	for name, of := range map[string]func([]string) string{"variety": distinct, "greatest": slices.Max[[]string]} {
		scaled := func(l []string) []string {
			unit := of(append(l, "\n"))
			return each(func(_ int, line string) string { return strings.TrimSpace(line) + "/" + unit })(l)
		}
		for _, n := range []int{7, 30, 3000} {
			if o, _ := (model{filter: scaled}).check(t, "", numbers(n)); !o.answer.Whole {
				t.Errorf("the %s of %d: got %+v", name, n, o)
			}
		}
	}
}

func TestRecordsFromFurtherOn(t *testing.T) {
	m := model{filter: func(l []string) []string { return numbered(grep("x")(l)) }}
	for i, r := range numbers(3000) {
		m.later = append(m.later, []byte(strings.Repeat("x", i/2900)+r))
	}
	if o, _ := m.check(t, "", numbers(100)); !o.answer.Whole {
		t.Errorf("got %+v", o)
	}
	m.pause = time.Second
	if o, _ := m.check(t, "", numbers(3)); !o.answer.Whole || o.err != nil {
		t.Errorf("live, with nothing to print at first: got %+v", o)
	}
	m.filter = func(l []string) []string { return append(grep("0")(slices.Clone(l)), numbered(grep("x")(l))...) }
	m.pause = 1199 * time.Millisecond // just before the run ends
	if o, _ := m.check(t, "", numbers(3)); o.waited > 0 || o.err == nil {
		t.Errorf("live: got %+v, want an answer at once, and later an error", o)
	}
}

func TestLiveInputFlowsOnceItPrints(t *testing.T) {
	m := model{filter: grep("x"), pause: time.Second, later: [][]byte{[]byte("0000\n"), []byte("x\n")}}
	if o, _ := m.check(t, "", numbers(1)); o.answer.Whole || o.err != nil || o.waited > m.pause+idlePatience {
		t.Errorf("got %+v", o)
	}
}

func TestRareRecords(t *testing.T) {
	rare := func(l []string) []string { return numbered(grep("7777")(l)) }
	if o, _ := (model{filter: rare}).check(t, "", numbers(10000)); !o.answer.Whole {
		t.Errorf("got %+v", o)
	}
}

// Records that the command finds by their content may happen to be of one length in the sample.
func TestParagraphsAreNoStride(t *testing.T) {
	paragraphs := func(lines []string) []string {
		return each(func(_ int, p string) string { return fmt.Sprintf("%q\n", p) })(
			slices.DeleteFunc(strings.SplitAfter(strings.Join(lines, ""), ".\n"), func(p string) bool { return p == "" }))
	}
	records := each(func(i int, line string) string { return strings.TrimSpace(line) + strings.Repeat(".", i%3/2) + "\n" })(numbers(3000))
	if o, _ := (model{filter: paragraphs}).check(t, "", records); !o.answer.Whole {
		t.Errorf("got %+v", o)
	}
}

func TestPatience(t *testing.T) {
	const ms = time.Millisecond
	for name, tt := range map[string]struct {
		start, each time.Duration
		records     int
		inTime      bool
		wait        time.Duration // at most, for a command that may be split
	}{
		"a script":          {30 * ms, 0, 3000, true, 120 * ms},
		"a shell loop":      {2 * ms, 10 * ms, 200, true, 1200 * ms},
		"a slow start":      {time.Second, 0, 3000, false, idlePatience},
		"a few slow calls":  {20 * ms, 50 * ms, 200, false, shortPatience + pollPeriod},
		"many slow records": {20 * ms, 50 * ms, 3000, true, 1600 * ms},
	} {
		m := model{filter: cat, start: tt.start, each: tt.each}
		if o, _ := m.check(t, "", numbers(tt.records)); o.err != nil || !o.final.Checked || o.waited > tt.wait {
			t.Errorf("%s: got %+v", name, o)
		}
		m.filter = numbered
		o, _ := m.check(t, "", numbers(tt.records))
		if late := o.err != nil && failure.ExitStatus(o.err) == failure.StatusError; o.answer.Whole != tt.inTime || late == tt.inTime {
			t.Errorf("%s, with state: got %+v", name, o)
		}
	}
}

func TestQuickTrialOfSlowRecords(t *testing.T) {
	m := model{filter: cat, start: 30 * time.Millisecond, each: 50 * time.Millisecond, dozes: true}
	if o, _ := m.check(t, "", numbers(200)); o.err != nil || o.waited > 2*m.start+pollPeriod {
		t.Errorf("got %+v", o)
	}
	m.filter = numbered
	if o, _ := m.check(t, "", numbers(200)); o.err != nil || !o.answer.Whole {
		t.Errorf("with state: got %+v", o)
	}
}

func TestATotalTakesFewTrials(t *testing.T) {
	m := model{filter: count(cat), start: 30 * time.Millisecond}
	if o, _ := m.check(t, "", numbers(3000)); !o.answer.Whole || o.waited > 5*m.start {
		t.Errorf("got %+v", o)
	}
}

func TestRehearsal(t *testing.T) {
	const start = 30 * time.Millisecond
	for name, tt := range map[string]struct {
		model
		want int64
	}{
		"quick records":   {model{filter: cat}, 200},
		"state":           {model{filter: numbered}, 200},
		"slow records":    {model{filter: cat, each: time.Millisecond}, 0},
		"skipped sleep":   {model{filter: cat, dozes: true}, 0},
		"refused effects": {model{filter: cat, attempts: func([]string) []string { return nil }}, 0},
		"a failure":       {model{filter: fail}, 0},
	} {
		tt.start, tt.heldUp = start, true
		if o, _ := tt.check(t, "", numbers(200)); o.rehearsed != tt.want {
			t.Errorf("%s: got %d records, want %d", name, o.rehearsed, tt.want)
		}
	}
}

func TestPatienceWithAHeader(t *testing.T) {
	for name, m := range map[string]model{"slow records": {each: time.Second}, "a slow start": {start: time.Second}} {
		m.filter = cat
		if o, realRuns := m.check(t, "id\n", numbers(100)); o.err != nil || o.answer.Drop != 1 || o.waited > idlePatience || realRuns != 1 {
			t.Errorf("%s: got %+v after %d real runs", name, o, realRuns)
		}
	}
	if o, _ := (model{filter: numbered, start: time.Second}).check(t, "id\n", numbers(100)); o.err == nil {
		t.Errorf("with state: got %+v", o)
	}
}

func TestTooSlowToTry(t *testing.T) {
	o, _ := model{filter: numbered, start: time.Hour}.check(t, "", numbers(100))
	if o.err != nil || o.final.Checked || o.final.Reason != string(tooSlow) {
		t.Errorf("got %+v", o)
	}
}

func TestHeaderBeliedLate(t *testing.T) {
	o, _ := model{filter: count(cat), noSandbox: true, buffers: true}.check(t, "id\n", numbers(100))
	if o.answer.Whole || o.err == nil {
		t.Errorf("got %+v, want a guess and then an error", o)
	}
}
