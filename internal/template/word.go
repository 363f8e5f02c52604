package template

import (
	"slices"
	"strings"
)

// A word is one argument as typed: text and placeholders in turn.
type word []piece

// A piece is text, or a placeholder if hole is not nil.
type piece struct {
	text string
	hole *placeholder
}

func literals(args ...string) []word {
	words := make([]word, len(args))
	for i, arg := range args {
		words[i] = word{{text: arg}}
	}
	return words
}

// texts returns words as they were typed.
func texts(words []word) []string {
	args := make([]string, len(words))
	for i, w := range words {
		args[i] = w.String()
	}
	return args
}

func (w word) hasPlaceholder() bool {
	return slices.ContainsFunc(w, func(p piece) bool { return p.hole != nil })
}

// first returns the first placeholder that stands for the record, or nil.
func (w word) first() *placeholder {
	for _, p := range w {
		if p.hole != nil && p.hole.usesRecord() {
			return p.hole
		}
	}
	return nil
}

func (w word) usesRecord() bool { return w.first() != nil }

// usesAllFields reports whether w has a placeholder that names no one field.
func (w word) usesAllFields() bool {
	return slices.ContainsFunc(w, func(p piece) bool {
		return p.hole != nil && p.hole.usesRecord() && p.hole.field == 0
	})
}

// String returns w as it was typed.
func (w word) String() string {
	var b strings.Builder
	for _, p := range w {
		if p.hole != nil {
			b.WriteString(p.hole.Text)
		}
		b.WriteString(p.text)
	}
	return b.String()
}

// without returns w with some of its placeholders as text, and no empty piece.
func (w word) without(isText func(*placeholder) bool) (kept word) {
	for _, p := range w {
		if p.hole != nil && isText(p.hole) {
			p = piece{text: p.hole.Text}
		}
		if p != (piece{}) {
			kept = append(kept, p)
		}
	}
	return kept
}

// holes returns the placeholders in words.
func holes(words ...word) (all []*placeholder) {
	for _, p := range slices.Concat(words...) {
		if p.hole != nil {
			all = append(all, p.hole)
		}
	}
	return all
}
