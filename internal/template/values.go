package template

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gomap/gomap/internal/template/site"
)

// values supplies the placeholders of one job. It reuses its buffers, so that a
// plain record costs no allocation.
type values struct {
	options *Options
	job     Job
	record  string
	fields  []string // of the current record; the record alone if it has none
	all     []string // the fields that {} now stands for
	buffer  []string
}

func (v *values) load(record string) {
	v.record, v.fields = record, v.fields[:0]
	for more := true; more; {
		part := record
		if more = v.options.Sources > 1; more {
			part, record, more = strings.Cut(record, "\x00")
		}
		n := len(v.fields)
		if v.options.Split != nil {
			v.fields = append(v.fields, v.options.Split(part)...)
		}
		if len(v.fields) == n {
			v.fields = append(v.fields, part)
		}
	}
	v.all = v.fields
}

// repeat calls f once for each copy of w that records call for. Under Many that
// is one for each record, or one for each field if w stands for them all.
func (v *values) repeat(w word, records []string, f func()) {
	if !w.usesRecord() {
		f()
		return
	}
	byField := v.options.Many && w.usesAllFields()
	for _, record := range records {
		v.load(record)
		if !byField {
			f()
			continue
		}
		for i := range v.fields {
			v.all = v.fields[i : i+1]
			f()
		}
	}
}

// of returns the one or more values of p. They are valid until the next call.
func (v *values) of(p *placeholder) []string {
	v.buffer = v.buffer[:0]
	switch {
	case p.Kind == JobNumber:
		v.buffer = append(v.buffer, strconv.FormatInt(v.job.Number, 10))
	case p.Kind == SlotNumber:
		v.buffer = append(v.buffer, strconv.Itoa(v.job.Slot))
	case p.path != "":
		v.buffer = append(v.buffer, jsonText(gjson.Get(v.record, p.path)))
	case p.field == 0:
		v.buffer = append(v.buffer, v.all...)
	case p.field > 0:
		v.buffer = append(v.buffer, v.fields[p.field-1])
	default:
		v.buffer = append(v.buffer, v.fields[len(v.fields)+p.field])
	}
	for i, field := range v.buffer {
		if p.edit != nil {
			v.buffer[i] = p.edit(field)
		}
		if isLikeOption(v.buffer[i]) && (i > 0 || p.startsOperand()) && exists(field) {
			v.buffer[i] = "./" + v.buffer[i]
		}
	}
	return v.buffer
}

// jsonText returns a value as an argument. A number stays as written, which a float64 would not.
func jsonText(value gjson.Result) string {
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.String()
}

func isLikeOption(value string) bool { return strings.HasPrefix(value, "-") }

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// startsOperand reports whether a program could take p's value for an option.
func (p *placeholder) startsOperand() bool {
	if p.Role == site.Code {
		return p.before == "" || strings.HasSuffix(strings.TrimRight(p.before, `"'`), " ")
	}
	return p.before == "" && p.Role == site.Data && (p.N == 0 || p.Argv[p.N-1] != "--")
}

// isRecord reports whether w stands for the record as it is, and for nothing more.
func (v *values) isRecord(w word) bool {
	return len(w) == 1 && w[0].hole != nil && w[0].hole.Kind == Whole && !v.options.hasFields()
}

// appendWord appends the arguments that w becomes. A placeholder with several
// values parts the word between them, as "$@" does.
func (v *values) appendWord(argv []string, w word, records []string) []string {
	if v.isRecord(w) && !slices.ContainsFunc(records, isLikeOption) {
		return append(argv, records...)
	}
	v.repeat(w, records, func() {
		arg := ""
		for _, p := range w {
			if p.hole == nil {
				arg += p.text
				continue
			}
			for i, value := range v.of(p.hole) {
				if i > 0 {
					argv, arg = append(argv, arg), ""
				}
				arg += value
			}
		}
		argv = append(argv, arg)
	})
	return argv
}
