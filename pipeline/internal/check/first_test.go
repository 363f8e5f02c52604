package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// rows returns a header and n rows, in which those that are odd say "odd".
func rows(header string, n int, odd func(i int) bool) []string {
	lines := []string{header}
	for i := range n {
		lines = append(lines, fmt.Sprintf("%04d,%s\n", i, map[bool]string{true: "odd", false: "even"}[odd(i)]))
	}
	return lines
}

func skipping(f filter) filter {
	return func(l []string) []string { return f(l[min(len(l), 1):]) }
}

func copying(f filter) filter {
	return func(l []string) []string { return append(slices.Clone(l[:min(len(l), 1)]), skipping(f)(l)...) }
}

// byName fails on any row unless the first line is the header.
func byName(f filter) filter {
	return func(l []string) []string {
		if len(l) > 1 && l[0] != "id,kind\n" {
			return nil
		}
		return skipping(f)(l)
	}
}

// picky fails on a row that is odd.
func picky(f filter) filter {
	return func(l []string) []string {
		if strings.Contains(strings.Join(l, ""), "odd") {
			return nil
		}
		return f(l)
	}
}

const (
	plainly       = `prefix "", drop 0, stride 0, checked true`
	blindly       = `prefix "", drop 0, stride 0, checked false`
	headed        = `prefix "id,kind\n", drop 0, stride 0, checked true`
	headedInDoubt = `prefix "id,kind\n", drop 0, stride 0, checked false`
)

func TestFirstRecord(t *testing.T) {
	never, late := func(int) bool { return false }, func(i int) bool { return i > 1200 && i < 1300 }
	opaque := func(l []string) []string { return each(func(int, string) string { return "!\n" })(grep("odd")(l)) }
	offline := func(l []string) []string {
		if len(l) > 0 {
			return nil
		}
		return l
	}
	for name, tt := range map[string]struct {
		model
		input []string
		want  string
	}{
		"late matches":             {model{filter: skipping(grep("odd"))}, rows("id,kind\n", 3000, late), headed},
		"no matches":               {model{filter: skipping(grep("odd"))}, rows("id,kind\n", 3000, never), headedInDoubt},
		"a header like a row":      {model{filter: skipping(grep("odd"))}, rows("1,a\n", 3000, late), `prefix "1,a\n", drop 0, stride 0, checked true`},
		"output unlike the input":  {model{filter: skipping(opaque)}, rows("1,a\n", 3000, late), `prefix "1,a\n", drop 0, stride 0, checked true`},
		"a copied header":          {model{filter: copying(grep("e"))}, rows("id,kine\n", 3000, late), `prefix "id,kine\n", drop 1, stride 0, checked true`},
		"no row passes":            {model{filter: skipping(cat), sandboxed: skipping(offline), keepsGoing: true}, rows("id,kind\n", 3000, never), headedInDoubt},
		"no header":                {model{filter: opaque}, rows("1,a\n", 3000, late), plainly},
		"no header and no matches": {model{filter: opaque}, rows("1,a\n", 3000, never), blindly},
		"it may have an effect":    {model{filter: opaque, attempts: logs}, rows("id,kind\n", 3000, never), blindly},
		"a header and a log":       {model{filter: byName(cat), attempts: logs}, rows("id,kind\n", 3000, never), "whole"},
	} {
		if o, _ := tt.check(t, "", tt.input); o.err != nil || o.final.String() != tt.want || !o.answer.sameWay(o.final) {
			t.Errorf("%s: got %+v (%s), want %s", name, o, o.final.Reason, tt.want)
		}
	}
}

func TestMatchesAfterTheVerdict(t *testing.T) {
	input := rows("id,kind\n", 3000, func(i int) bool { return i > 2000 })
	for name, tt := range map[string]struct {
		filter
		trusted bool
	}{"each alone": {grep("odd"), true}, "numbered": {func(l []string) []string { return numbered(grep("odd")(l)) }, false}} {
		m := model{filter: skipping(tt.filter), pause: time.Second}
		for _, r := range input {
			m.later = append(m.later, []byte(r))
		}
		if o, _ := m.check(t, "", input[:1000]); o.answer.String() != headedInDoubt || (o.err == nil) != tt.trusted {
			t.Errorf("%s: got %+v", name, o)
		}
	}
}

func TestBadRecords(t *testing.T) {
	for name, tt := range map[string]struct {
		filter
		want string
	}{
		"each alone":         {picky(grep("even")), plainly},
		"columns by name":    {byName(picky(cat)), headed},
		"a skipped header":   {skipping(picky(cat)), headed},
		"numbered":           {picky(numbered), "whole"},
		"numbered, and name": {byName(picky(numbered)), "whole"},
	} {
		for _, n := range []int{6, 22, 3000} {
			for bad := range min(n, 25) {
				input := rows("id,kind\n", n, func(i int) bool { return i == bad })
				o, _ := model{filter: tt.filter, keepsGoing: true}.check(t, "", input)
				if o.err != nil || o.final.String() != tt.want {
					t.Errorf("%s, row %d of %d: got %+v, want %s", name, bad, n, o, tt.want)
				}
			}
		}
	}
}

func TestOnlyBadRecords(t *testing.T) {
	for name, tt := range map[string]struct {
		filter
		first, want string
	}{
		"each alone":          {picky(cat), "1,odd\n", blindly},
		"columns by name":     {byName(picky(cat)), "id,kind\n", headedInDoubt},
		"a header like a row": {skipping(picky(cat)), "1,a\n", "whole"},
	} {
		o, _ := model{filter: tt.filter, keepsGoing: true}.check(t, "", rows(tt.first, 3000, func(int) bool { return true }))
		if o.err != nil || o.final.String() != tt.want {
			t.Errorf("%s: got %+v, want %s", name, o, tt.want)
		}
	}
}

func TestStartsWithNames(t *testing.T) {
	for text, want := range map[string]bool{
		"id,n\n1,a\n": true, "name\tcity\nAnn\tOslo\n": true, ",a,b\n0,1,2\n": true, "animal;legs\ndog;4\n": true, "id\n1\n": true,
		"1,a\n2,b\n": false, "{\"a\":\"b\",\"c\":\"d\"}\n{\"a\":\"b\",\"c\":\"d\"}\n": false, "one word\nand more\n": false,
		"2024-01-02 up,a\n2024-01-03 up,b\n": false, "id,n\n": false,
		"docs\ndir1\ndir2\n": false, "ERROR cannot open file\nINFO request 1\n": false, "ann,paris,red\nbob,rome,blue\n": false,
	} {
		s := Sample{Delimiter: []byte("\n")}
		for line := range strings.Lines(text) {
			s.Records = append(s.Records, []byte(line))
		}
		if s.startsWithNames() != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
