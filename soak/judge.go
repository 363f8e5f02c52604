package main

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
)

var (
	crash  = regexp.MustCompile(`(?m)^(WARNING: DATA RACE|panic: .*|fatal error: (all goroutines|concurrent map|sync:).*)`)
	blamed = regexp.MustCompile(`(?m)^gomap: .*(?:exited 3|timed out).* on .*(?:line|record)s? (\d+)(?:-(\d+))?`)
)

// judge returns what is wrong with an outcome, or nil.
func (t *trial) judge(want expectation, o *outcome) *finding {
	finished := o.status == want.status && !want.doomed
	if text := crash.Find(o.stderr.Bytes()); text != nil {
		return found(wrongEnding, "%s", text)
	}
	if !finished && !t.excused(want, o) {
		return found(wrongEnding, "nothing explains status %d with that message", o.status)
	}
	return cmp.Or(t.judgeOutput(want, o, finished), t.judgeRejects(want, finished), t.judgeBlame(want, o))
}

// excused reports whether the run failed as a fault that took effect would have it.
func (t *trial) excused(want expectation, o *outcome) bool {
	return (o.hit || want.doomed) && slices.ContainsFunc(t.excuses, func(e excuse) bool { return e.fits(o) })
}

func (t *trial) judgeOutput(want expectation, o *outcome, finished bool) *finding {
	// A command that flushes has printed all that comes before the poison.
	thorough := o.status == poisonStatus && t.command.Flushing == eager && !t.unordered && !t.keyed && !t.takesArguments()
	partial := o.left || !finished && !thorough

	got := o.stdout.Bytes()
	if t.sink != toPipe && t.sink != toFullDisk {
		if len(got) > 0 {
			return found(wrongOutput, "it printed %.60q in spite of -o", got)
		}
		var err error
		if got, err = t.read(t.output); err != nil && !partial {
			return found(wrongOutput, "reading the output: %v", err)
		}
	}
	if t.takesArguments() && !finished && t.command.Flushing != eager {
		got = dropHalfResults(t.format, got, want.output)
	}
	var err error
	if t.unordered || t.takesArguments() && !finished { // jobs that ran behind a failure are shown too
		err = compareUnordered(t.format, got, want.output, partial)
	} else {
		err = compareOrdered(got, want.output, partial)
	}
	if err != nil {
		return found(wrongOutput, "in the output: %v", err)
	}
	return nil
}

func (t *trial) judgeRejects(want expectation, finished bool) *finding {
	if !t.rejects {
		return nil
	}
	got, err := t.read(rejectsName)
	switch {
	case err != nil && (finished || !errors.Is(err, fs.ErrNotExist)):
	case t.unordered && len(want.rejects) > 0:
		err = compareUnordered(t.format, got, want.rejects, !finished)
	default:
		err = compareOrdered(got, want.rejects, !finished)
	}
	if err != nil {
		return found(wrongOutput, "in the rejects: %v", err)
	}
	return nil
}

// judgeBlame checks that the lines that a message names hold a poison record.
func (t *trial) judgeBlame(want expectation, o *outcome) *finding {
	if len(want.poisonLines) == 0 || len(t.files) > 1 {
		return nil
	}
	for _, match := range blamed.FindAllStringSubmatch(o.stderr.String(), -1) {
		first, _ := strconv.Atoi(match[1]) // they are digits
		last, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
		if !slices.ContainsFunc(want.poisonLines, func(line int) bool { return first <= line && line <= last }) {
			return found(wrongEnding, "it blames lines %d-%d, but the poison is on %v", first, last, want.poisonLines)
		}
	}
	return nil
}

// read returns as much of a file as can be decompressed.
func (t *trial) read(name string) ([]byte, error) {
	data, err := os.ReadFile(t.path(name))
	if err != nil {
		return nil, err
	}
	return decompress(name, data)
}
