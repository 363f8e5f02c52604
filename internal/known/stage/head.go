package stage

import "slices"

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
	untouched := true // the next stage gets the input's own lines
	for _, s := range stages {
		switch {
		case s.Kind > Unknown:
			return n, t, s.Why
		case t.Unended:
			return n, t, "the stage before it may leave a line unfinished"
		case t.Header != 0:
			return n, t, "the stage before it prints a header"
		case s.Positional() && !untouched:
			return n, t, "it goes by where a line stands in the results of the stage before it"
		case untouched:
			t.Lead, t.Stride, t.Format, t.Columns = s.Lead, s.Stride, s.Format, s.Columns
		}
		if s.Kind > t.Kind {
			t.Kind, t.Why = s.Kind, s.Why
		}
		t.Header = s.Header
		t.Follow(s.Traits)
		t.Light = s.Light && (n == 0 || t.Light)
		t.Selects, t.Examines = s.Selects && n == 0, t.Examines || s.Examines && n == 0
		untouched = untouched && s.Copies()
		n++
	}
	return n, t, ""
}

// MeetsNULs reports whether stage i is a grep behind one that may make a NUL, which no look at
// the input would find.
func MeetsNULs(stages []Stage, i int) bool {
	return stages[i].OnlyText && Together(stages[:i]).NULs == MakesNULs
}

// FirstToMeetNULs returns the first stage of which MeetsNULs holds, or -1.
func FirstToMeetNULs(stages []Stage) int {
	for i := range stages {
		if MeetsNULs(stages, i) {
			return i
		}
	}
	return -1
}

// AfterNULs is why a grep cannot always be split behind another stage.
const AfterNULs = "grep without -a would stop at a NUL from an earlier stage"

// Follow adds to t what holds once its results have gone through next.
func (t *Traits) Follow(next Traits) {
	t.Unended, t.StopsEarly = next.Unended, t.StopsEarly || next.StopsEarly
	t.OnlyText = t.OnlyText || next.OnlyText && t.NULs == PassesNULs
	switch {
	case next.Kind == Unknown:
		t.NULs = MakesNULs
	case next.NULs != PassesNULs:
		t.NULs = next.NULs
	}
}
