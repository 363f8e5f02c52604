package check

import (
	"bytes"
	"fmt"
	"strconv"
)

// A snippet shows so many bytes before a difference, and so many in all.
const snippetLead, snippetSize = 20, 60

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
		"  whole: " + snippet(whole.Stdout, at),
		"  split: " + snippet(split.Stdout, at),
	}
}

func status(o Outcome) string {
	if o.Err != nil {
		return o.Err.Error()
	}
	return strconv.Itoa(o.Status)
}

// snippet quotes the part around text[at] of the line that holds it.
func snippet(text []byte, at int) string {
	start := bytes.LastIndexByte(text[:at], '\n') + 1
	if start == len(text) {
		return "the output has ended"
	}
	var before, after string
	if at-start > snippetLead {
		before, start = "...", at-snippetLead
	}
	line, _, ended := bytes.Cut(text[start:], []byte("\n"))
	switch {
	case len(line) > snippetSize:
		line, after = line[:snippetSize], "..."
	case !ended:
		after = " with no newline"
	}
	return before + strconv.Quote(string(line)) + after
}
