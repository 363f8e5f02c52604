package template

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
)

// ErrUnfit is in every error that says why a record cannot be passed to a command.
var ErrUnfit = errors.New("the record is unfit")

// Two of those reasons.
var (
	errTooLong = errors.New("the record is too long to be an argument")
	errNUL     = errors.New("the record holds a NUL byte, which no argument can")
)

// unfit is an error that also is ErrUnfit.
type unfit struct{ error }

func (u unfit) Unwrap() []error { return []error{u.error, ErrUnfit} }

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
// The error is about j.Records[0]. A later record that cannot be passed just ends
// the command before it.
func (t *Template) Expand(j Job, room int) (argv []string, used int, err error) {
	if len(j.Records) == 0 {
		return nil, 0, errors.New("the job has no record")
	}
	v := &values{options: &t.options, job: j}
	if err := t.admit(v, j.Records[0]); err != nil {
		return nil, 0, unfit{err}
	}
	argv = t.run.build(v, j.Records[:1], false)
	size, longest := measure(argv)
	switch {
	case longest > maxArgument():
		return nil, 0, unfit{fmt.Errorf("%w: that takes %d bytes, and the system allows %d", errTooLong, longest, maxArgument())}
	case size > room:
		return nil, 0, unfit{fmt.Errorf("%w: the command takes %d bytes, and there is room for %d", errTooLong, size, room)}
	case !t.options.Many || len(j.Records) == 1:
		return argv, 1, nil
	}
	used = 1 + t.fit(v, j.Records[1:], room-size, maxArgument()-longest)
	return t.run.build(v, j.Records[:used], false), used, nil
}

// Numbered returns the command of a Filter template for one batch.
func (t *Template) Numbered(number int64, slot int) []string {
	return t.run.build(&values{options: &t.options, job: Job{Number: number, Slot: slot}}, []string{""}, false)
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
func (t *Template) fit(v *values, records []string, room, scriptRoom int) int {
	c := &t.run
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
	// The usual command takes each record as it is, which is worth a shortcut.
	isBare := c.script == nil && len(t.checked) == 0 && len(repeated) == 1 && v.isRecord(repeated[0])
	for n, record := range records {
		if isBare && !isLikeOption(record) && len(record) <= maxArgument() && strings.IndexByte(record, 0) < 0 {
			if room -= len(record) + argumentOverhead; room < 0 {
				return n
			}
			continue
		}
		if t.admit(v, record) != nil {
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
