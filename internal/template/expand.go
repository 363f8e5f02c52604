package template

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// The reasons why a record cannot be passed to a command.
var (
	ErrTooLong = errors.New("the record is too long to be an argument")
	ErrNUL     = errors.New("the record holds a NUL byte, which no argument can (-0 reads records that end in NUL)")
)

// argumentOverhead is what an argument costs beyond its bytes: a NUL and a pointer.
const argumentOverhead = 1 + 8

// maxArgument is the length of the longest argument that the system accepts.
func maxArgument() int {
	if runtime.GOOS == "linux" {
		return 128<<10 - 1
	}
	return math.MaxInt
}

// A Job is the records on offer for one command.
type Job struct {
	Records []string
	Number  int64 // for {#}
	Slot    int   // for {%}
}

// Expand returns the command for the first used records of j: one, or with
// Many as many as fit in room bytes, where an argument costs its length plus 9.
//
// The error is about j.Records[0], and wraps [ErrTooLong] or [ErrNUL]. A later
// record that cannot be passed just ends the command before it.
func (t *Template) Expand(j Job, room int) (argv []string, used int, err error) {
	if len(j.Records) == 0 {
		return nil, 0, errors.New("the job has no record")
	}
	v := &values{options: &t.options, job: j}
	if !v.isPassable(j.Records[0]) {
		return nil, 0, ErrNUL
	}
	argv = t.run.build(v, j.Records[:1], false)
	size, longest := measure(argv)
	switch {
	case longest > maxArgument():
		return nil, 0, fmt.Errorf("%w: that takes %d bytes, and the system allows %d", ErrTooLong, longest, maxArgument())
	case size > room:
		return nil, 0, fmt.Errorf("%w: the command takes %d bytes, and there is room for %d", ErrTooLong, size, room)
	case !t.options.Many || len(j.Records) == 1:
		return argv, 1, nil
	}
	used = 1 + t.run.fit(v, j.Records[1:], room-size, maxArgument()-longest)
	return t.run.build(v, j.Records[:used], false), used, nil
}

// Show is like [Template.Expand], but returns a line to paste into a shell. For
// a Shell template it leaves out the code that fails a pipeline for any part.
func (t *Template) Show(j Job, room int) (line string, used int, err error) {
	if _, used, err = t.Expand(j, room); err != nil {
		return "", 0, err
	}
	v := &values{options: &t.options, job: j}
	argv := t.show.build(v, j.Records[:used], true)
	if _, longest := measure(argv); longest > maxArgument() {
		argv = t.show.build(v, j.Records[:used], false)
	}
	return Quote(argv), used, nil
}

func measure(argv []string) (size, longest int) {
	for _, arg := range argv {
		size += len(arg) + argumentOverhead
		longest = max(longest, len(arg))
	}
	return size, longest
}

// fit returns how many more records the command can take, given room for all
// its arguments to grow and for its script to grow.
func (c *command) fit(v *values, records []string, room, scriptRoom int) int {
	var repeated []word
	for i, w := range c.words {
		if w.usesRecord() && (c.script == nil || i != c.at) {
			repeated = append(repeated, w)
		}
	}
	if c.script != nil {
		scriptRoom -= scriptSlack
		room -= scriptSlack
	}
	var args []string
	for n := range records {
		if !v.isPassable(records[n]) {
			return n
		}
		args = args[:0]
		for _, w := range repeated {
			args = v.appendWord(args, w, records[n:n+1])
		}
		if c.script != nil {
			var growth int
			args, growth = c.script.cost(args, v, records[n:n+1])
			room, scriptRoom = room-growth, scriptRoom-growth
		}
		size, longest := measure(args)
		if room -= size; room < 0 || scriptRoom < 0 || longest > maxArgument() {
			return n
		}
	}
	return len(records)
}

// build returns the arguments for records. If readable is set, it writes
// harmless values into the script itself.
func (c *command) build(v *values, records []string, readable bool) []string {
	argv := make([]string, 0, len(c.words)+len(records)+1)
	var bound []string
	zero := 0 // where the script's $0 goes
	for i, w := range c.words {
		if c.script == nil || i != c.at {
			argv = v.appendWord(argv, w, records)
			continue
		}
		var text string
		text, bound = c.script.render(v, records, readable)
		argv = append(argv, text)
		zero = len(argv)
	}
	if len(bound) == 0 {
		return argv
	}
	if zero == len(argv) {
		argv = append(argv, c.name)
	}
	return slices.Insert(argv, zero+1, bound...)
}

// values supplies the placeholders of one job. It reuses its buffers, so that a
// plain record costs no allocation.
type values struct {
	options *Options
	job     Job
	fields  []string // of the current record; the record alone if it has none
	all     []string // the fields that {} now stands for
	buffer  []string
}

func (v *values) isPassable(record string) bool {
	if v.options.Sources > 1 {
		return strings.Count(record, "\x00") < v.options.Sources
	}
	return strings.IndexByte(record, 0) < 0
}

func (v *values) load(record string) {
	v.fields = v.fields[:0]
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
	case p.source == fromNumber:
		v.buffer = append(v.buffer, strconv.FormatInt(v.job.Number, 10))
	case p.source == fromSlot:
		v.buffer = append(v.buffer, strconv.Itoa(v.job.Slot))
	case p.field == 0:
		v.buffer = append(v.buffer, v.all...)
	case max(p.field, -p.field) > len(v.fields):
		return append(v.buffer, "")
	case p.field > 0:
		v.buffer = append(v.buffer, v.fields[p.field-1])
	default:
		v.buffer = append(v.buffer, v.fields[len(v.fields)+p.field])
	}
	if p.edit != nil {
		for i, value := range v.buffer {
			v.buffer[i] = p.edit(value)
		}
	}
	return v.buffer
}

// appendWord appends the arguments that w becomes. A placeholder with several
// values parts the word between them, as "$@" does.
func (v *values) appendWord(argv []string, w word, records []string) []string {
	if len(w) == 1 && w[0].hole != nil && w[0].hole.String() == "{}" && !v.options.hasFields() {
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
