package check

import (
	"bytes"
	"fmt"
	"strconv"
)

// An excerpt shows so many bytes before a difference, and so many in all.
const excerptLead, excerptSize = 20, 60

// describe says how the split outcome first differs from the whole one.
func describe(trial string, whole, split Outcome) []string {
	if whole.Status != split.Status {
		return []string{trial + ", the status differs", "  whole: " + status(whole), "  split: " + status(split)}
	}
	at := 0
	for at < min(len(whole.Stdout), len(split.Stdout)) && whole.Stdout[at] == split.Stdout[at] {
		at++
	}
	if bytes.Equal(whole.Stdout, split.Stdout) {
		return []string{fmt.Sprintf("%s, the output differs after its first %d bytes", trial, at)}
	}
	line := 1 + bytes.Count(whole.Stdout[:at], []byte("\n"))
	return []string{
		fmt.Sprintf("%s, line %d of the output differs", trial, line),
		"  whole: " + excerpt(whole.Stdout, at),
		"  split: " + excerpt(split.Stdout, at),
	}
}

func status(o Outcome) string {
	if o.Err != nil {
		return o.Err.Error()
	}
	return strconv.Itoa(o.Status)
}

// excerpt quotes the part around text[at] of the line that holds it.
func excerpt(text []byte, at int) string {
	start := bytes.LastIndexByte(text[:at], '\n') + 1
	if start == len(text) {
		return "the output has ended"
	}
	var before, after string
	if at-start > excerptLead {
		before, start = "...", at-excerptLead
	}
	line, _, ended := bytes.Cut(text[start:], []byte("\n"))
	switch {
	case len(line) > excerptSize:
		line, after = line[:excerptSize], "..."
	case !ended:
		after = " with no newline"
	}
	return before + strconv.Quote(string(line)) + after
}
