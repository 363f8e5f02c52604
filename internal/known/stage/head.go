package stage

import (
	"slices"

	"github.com/gomap/gomap/internal/script"
)

// Together returns the traits of stages that all run on the same batches.
func Together(stages []Stage) Traits {
	n, t, why := Head(stages)
	if n == len(stages) {
		return t
	}
	if stages[n].Kind <= Unknown {
		why = "the script has a stage that must run once: " + why
	}
	t = Because(why)
	t.StopsEarly = slices.ContainsFunc(stages, func(s Stage) bool { return s.StopsEarly })
	return t
}

// Head returns how many of the leading stages can be split together, and their traits
// as one. If that is not all of them, why says what keeps the next one out.
func Head(stages []Stage) (n int, t Traits, why string) {
	untouched, raw := true, true // the next stage gets the input's own lines; its NULs
	for _, s := range stages {
		switch {
		case s.Kind > Unknown:
			return n, t, s.Why
		case s.Reencodes && n < len(stages)-1:
			return n, t, "the stage after it would see other bytes"
		case t.Unended:
			return n, t, "the stage before it may leave a line unfinished"
		case t.Header != 0:
			return n, t, "the stage before it prints a header"
		case s.Positional() && !untouched:
			return n, t, "it goes by where a line stands in the results of the stage before it"
		case untouched:
			t.Lead, t.Stride, t.Format = s.Lead, s.Stride, s.Format
		}
		if s.Kind > t.Kind {
			t.Kind, t.Why = s.Kind, s.Why
		}
		t.Header, t.Unended, t.Reencodes = s.Header, s.Unended, s.Reencodes
		t.StopsEarly, t.OnlyText = t.StopsEarly || s.StopsEarly, t.OnlyText || raw && s.OnlyText
		t.Light = s.Light && (n == 0 || t.Light)
		untouched = untouched && s.Copies()
		raw = raw && s.Listed && script.Program(s.Argv) != "tr"
		n++
	}
	return n, t, ""
}
