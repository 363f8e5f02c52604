package stage

import "github.com/gomap/gomap/internal/script"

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
		untouched = untouched && s.Copies()
		raw = raw && s.Listed && script.Program(s.Argv) != "tr"
		n++
	}
	return n, t, ""
}
