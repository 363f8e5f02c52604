package check

import (
	"bytes"
	"fmt"
)

// verdict concludes a search that ended, perhaps by a setback. If the output's
// header may be another outside the sandbox, it returns that too.
func (s *search) verdict(why setback) (v Verdict, doubtful []byte) {
	v, doubtful = s.weigh(why)
	if w := s.fallback; w != nil && !v.Checked {
		v.Prefix, v.Drop = w.Prefix, w.Drop
	}
	return v, doubtful
}

// weigh is verdict without the fallback.
func (s *search) weigh(why setback) (v Verdict, doubtful []byte) {
	if w := s.best; w != nil {
		if v = w.Verdict; w.last.hindered && v.Drop > 0 {
			doubtful = w.head
		}
		switch {
		case w.last.kind == varies:
			v.Reason = "its output changes from run to run"
		case !w.last.printed && len(w.head) == 0:
			if !w.precaution {
				v = s.plain
			}
			v.Reason = "it printed nothing for the sample"
		default:
			v.Checked, v.Reason = true, s.Name+" "+s.describe(w)
		}
		return v, doubtful
	}
	switch v, v.Reason = s.plain, string(why); s.against.kind {
	case differs:
		v = s.differing()
	case overwrites:
		v = whole(fmt.Sprintf("each process of %s would overwrite %q", s.Name, s.against.file))
	case hindered:
		v.Reason = "it fails in the sandbox"
	case fails:
		if v.Reason = "it fails on the sample"; !s.ExpectsFailures {
			v = whole(s.Name + " fails on a part of its input")
		}
	}
	if v.Whole && s.Sized {
		v = Verdict{Prefix: s.Header, Drop: s.shared, Reason: v.Reason}
	}
	return v, nil
}

// sharedLines returns how many lines of alone open output too, and have more after them.
func (s *search) sharedLines(alone, output []byte) (n int) {
	for ; n < s.lines(alone); n++ {
		head, _ := s.cutLines(alone, n+1)
		if len(output) <= len(head) || !bytes.HasPrefix(output, head) {
			break
		}
	}
	return n
}

// describe says what a command that is split in the way w does.
func (s *search) describe(w *way) string {
	switch v := w.Verdict; {
	case w.precaution:
		return "gives the same output whole and split, if each process gets the input's first record"
	case v.Stride > 0:
		return fmt.Sprintf("takes %d records at a time", v.Stride)
	case len(v.Prefix) > len(s.Header):
		return "needs the input's first record as a header"
	case v.Drop > 0:
		return "prints a header"
	}
	return "gives the same output whole and split"
}
