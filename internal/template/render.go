package template

import (
	"strconv"
	"strings"

	"github.com/gomap/gomap/internal/template/site"
)

// A shellScript is a script whose placeholders become references to variables.
// A prelude on its first line sets them from the script's first arguments and
// shifts those away, so the script's own $1 and line numbers stay as they were.
type shellScript struct {
	segments []segment
	sites    map[*placeholder]site.Site

	overwrites []overwrite
}

// A segment is a stretch of the script.
type segment struct {
	word    word
	repeats bool // it is one shell word, to be written once for each record
	isArray bool // it is a placeholder alone, so one array can stand for all the copies
}

const (
	// variableCost bounds what one more variable adds to a script: its
	// assignment, and its reference with quotes.
	variableCost = len(`gomap_99999=${9999999} '"${gomap_99999?}"$'`)

	// scriptSlack bounds how much the other numbers in a prelude can grow.
	scriptSlack = 256
)

// render returns the script for records and the arguments that its prelude takes.
func (s *shellScript) render(v *values, records []string, readable bool) (text string, bound []string) {
	r := renderer{readable: readable}
	for _, seg := range s.segments {
		switch {
		case seg.isArray && !readable:
			r.array(v.appendValues(nil, seg.word, records))
		case seg.repeats:
			separator := ""
			v.repeat(seg.word, records, func() {
				r.body.WriteString(separator)
				r.word(seg.word, s.sites, v)
				separator = " "
			})
		default:
			v.load(records[0])
			r.word(seg.word, s.sites, v)
		}
	}
	if len(r.bound) == 0 {
		return r.body.String(), nil
	}
	return r.prelude.String() + "; shift " + strconv.Itoa(len(r.bound)) + "; " + r.body.String(), r.bound
}

// cost appends the arguments that records would add, and returns a bound on how
// much longer they would make the script.
func (s *shellScript) cost(args []string, v *values, records []string) (_ []string, growth int) {
	for _, seg := range s.segments {
		if !seg.repeats {
			continue
		}
		n := len(args)
		args = v.appendValues(args, seg.word, records)
		if !seg.isArray {
			perValue := variableCost + 1
			for _, p := range seg.word {
				perValue += len(p.text)
			}
			growth += (len(args) - n) * perValue
		}
	}
	return args, growth
}

// appendValues appends the value of every placeholder in every copy of w.
func (v *values) appendValues(args []string, w word, records []string) []string {
	v.repeat(w, records, func() {
		for _, p := range w {
			if p.hole != nil {
				args = append(args, v.of(p.hole)...)
			}
		}
	})
	return args
}

type renderer struct {
	prelude, body strings.Builder
	bound         []string
	readable      bool
	digits        [20]byte
}

func (r *renderer) word(w word, sites map[*placeholder]site.Site, v *values) {
	for _, p := range w {
		if p.hole == nil {
			r.body.WriteString(p.text)
			continue
		}
		switch at, values := sites[p.hole], v.of(p.hole); {
		case at.Quoting == site.AsText:
			r.body.WriteString(strings.Join(values, " "))
		case at.Quoting == site.Unquoted && at.InList:
			for i, value := range values {
				if i > 0 {
					r.body.WriteByte(' ')
				}
				r.scalar(value, at)
			}
		default:
			r.scalar(strings.Join(values, " "), at)
		}
	}
}

// scalar writes a reference to a new variable that holds value.
func (r *renderer) scalar(value string, at site.Site) {
	if r.readable && at.CanInline && site.IsPlain(value) {
		r.body.WriteString(value)
		return
	}
	r.bound = append(r.bound, value)
	n := len(r.bound)
	r.declare(n)
	r.number(&r.prelude, "${", n, "}")

	before, after := at.Quoting.Enclose()
	r.body.WriteString(before)
	if at.InFunction {
		// A function exported to another shell must fail there, not see an empty record.
		r.number(&r.body, "${gomap_", n, "?}")
	} else {
		r.number(&r.body, "${gomap_", n, "}")
	}
	r.body.WriteString(after)
}

// array writes a reference to a new array that holds values.
func (r *renderer) array(values []string) {
	n := len(r.bound) + 1
	r.bound = append(r.bound, values...)
	r.declare(n)
	r.number(&r.prelude, `("${@:`, n, ":")
	r.number(&r.prelude, "", len(values), `}")`)
	r.number(&r.body, `"${gomap_`, n, `[@]}"`)
}

// declare starts the assignment to the variable for argument n.
func (r *renderer) declare(n int) {
	if n > 1 {
		r.prelude.WriteByte(' ')
	}
	r.number(&r.prelude, "gomap_", n, "=")
}

// number writes n between two strings, without allocating.
func (r *renderer) number(b *strings.Builder, before string, n int, after string) {
	b.WriteString(before)
	b.Write(strconv.AppendInt(r.digits[:0], int64(n), 10))
	b.WriteString(after)
}
