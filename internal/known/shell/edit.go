package shell

import (
	"cmp"
	"slices"
	"strings"
)

// A span is where something stands in the text.
type span struct{ from, to uint }

// An edit puts text in the place of a span.
type edit struct {
	span
	text string
}

func insertion(offset uint, text string) edit { return edit{span{offset, offset}, text} }

// apply returns a span of text after the edits, which lie within it. Those at one offset keep their order.
func apply(text string, at span, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	var b strings.Builder
	for _, e := range edits {
		b.WriteString(text[at.from:max(at.from, e.from)] + e.text)
		at.from = max(at.from, e.to)
	}
	return b.String() + text[at.from:at.to]
}
