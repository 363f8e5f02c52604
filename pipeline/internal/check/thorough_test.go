package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// A fake is a command, and a clock that it advances instead of waiting.
type fake struct {
	filter      func(lines []string) []string // nil for a failure
	start, each time.Duration
	spent       time.Duration
}

func (f *fake) try(t Trial) (Outcome, error) {
	var o Outcome
	size := cmp.Or(t.Batch, len(t.Records))
	if t.Persistent {
		size = len(t.Records)
	}
	for batch := range slices.Chunk(t.Records, size) {
		var lines []string
		for _, r := range batch {
			lines = append(lines, string(r))
		}
		o.Longest = f.start + f.each*time.Duration(len(batch))
		o.Took += o.Longest
		out := f.filter(lines)
		if out == nil || t.Persistent && len(out) != len(batch) {
			o.Status, o.Err, o.Stderr = 3, errors.New("exited 3"), []byte("oops\n")
			break
		}
		o.Stdout = append(o.Stdout, strings.Join(out, "")...)
	}
	f.spent += o.Took
	return o, nil
}

// sample is sorted, and has no duplicates.
func sample(n int) [][]byte {
	var records [][]byte
	for i := range n {
		records = append(records, fmt.Appendf(nil, "%04d\n", i))
	}
	return records
}

func (f *fake) check(t *testing.T, records int) Findings {
	t.Helper()
	found, err := Thorough(sample(records), f.try)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestThoroughCatchesState(t *testing.T) {
	for name, filter := range map[string]func([]string) []string{
		"numbering": func(l []string) []string {
			for i := range l {
				l[i] = fmt.Sprint(i, l[i])
			}
			return l
		},
		"a count":     func(l []string) []string { return []string{fmt.Sprintln(len(l))} },
		"a banner":    func(l []string) []string { return append([]string{"hello\n"}, l...) },
		"head -n 100": func(l []string) []string { return l[:min(len(l), 100)] },
		"sed 1d":      func(l []string) []string { return l[1:] },
		"sort":        func(l []string) []string { slices.Sort(l); return l },
		"uniq":        slices.Compact[[]string],
		"first sightings": func(l []string) []string {
			seen := map[string]bool{}
			return slices.DeleteFunc(l, func(s string) bool { was := seen[s]; seen[s] = true; return was })
		},
		"pairs": func(l []string) []string {
			if len(l)%2 == 1 {
				return nil
			}
			return l
		},
	} {
		for _, start := range []time.Duration{time.Millisecond, time.Second} {
			if found := (&fake{filter: filter, start: start}).check(t, 2000); found.Difference == nil {
				t.Errorf("%s with %v of start-up: got %+v, want a difference", name, start, found)
			}
		}
	}
}

func TestSafeCommands(t *testing.T) {
	for name, tt := range map[string]struct {
		command               fake
		oneForOne, persistent bool
	}{
		"cat":       {fake{filter: cat, start: time.Millisecond}, true, false},
		"a model":   {fake{filter: cat, start: time.Second, each: time.Millisecond}, true, true},
		"an API":    {fake{filter: cat, start: time.Millisecond, each: time.Second}, true, false},
		"slow grep": {fake{filter: grep("7"), start: time.Second}, false, false},
	} {
		found := tt.command.check(t, 2000)
		if found.Doubt != "" || found.Difference != nil || found.OneForOne != tt.oneForOne ||
			found.WantsPersistent() != tt.persistent || found.StartUp != tt.command.start {
			t.Errorf("%s: got %+v", name, found)
		}
		if tt.command.spent > 40*time.Second {
			t.Errorf("%s: the trials would take %v on one core", name, tt.command.spent)
		}
	}
}

func TestDoubts(t *testing.T) {
	runs := 0
	for want, tt := range map[string]struct {
		filter  func([]string) []string
		records int
	}{
		"fewer than two":      {cat, 1},
		"printed nothing":     {grep("x"), 100},
		"without being split": {func([]string) []string { return nil }, 100},
		"from run to run":     {func([]string) []string { runs++; return []string{fmt.Sprintln(runs)} }, 100},
	} {
		if found := (&fake{filter: tt.filter}).check(t, tt.records); !strings.Contains(found.Doubt, want) {
			t.Errorf("got %+v, want the doubt %q", found, want)
		}
	}
}

func TestCaptureTellsOutputsApartPastItsRoom(t *testing.T) {
	outcome := func(parts ...string) Outcome {
		c := NewCapture(3)
		for _, p := range parts {
			fmt.Fprint(&c.Stdout, p)
		}
		return c.Outcome()
	}
	o := outcome("abcdef")
	if string(o.Stdout) != "abc" || !o.same(outcome("ab", "cd", "ef")) || o.same(outcome("abcdeg")) || o.same(outcome("abc")) {
		t.Errorf("got %+v", o)
	}
}

func TestDescribe(t *testing.T) {
	long := strings.Repeat("x", 100)
	for _, tt := range []struct{ whole, split, want string }{
		{"a\nb\n", "a\nc\n", `t, line 2 of the output differs|  whole: "b"|  split: "c"`},
		{"a\n", "a\n\tb\n", `t, line 2 of the output differs|  whole: the output has ended|  split: "\tb"`},
		{"a", "a\n", `t, line 1 of the output differs|  whole: "a" with no newline|  split: "a"`},
		{long + "a\n", long + "b" + long, `t, line 1 of the output differs|  whole: ..."` + long[:20] + `a"|  split: ..."` + long[:20] + "b" + long[:39] + `"...`},
	} {
		got := strings.Join(describe("t", Outcome{Stdout: []byte(tt.whole)}, Outcome{Stdout: []byte(tt.split)}), "|")
		if got != tt.want {
			t.Errorf("got  %s\nwant %s", got, tt.want)
		}
	}
}
