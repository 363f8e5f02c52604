package script

import (
	"cmp"
	"slices"
	"strings"
)

// A Span is where something stands in a script's text.
type Span struct{ From, To uint }

// All returns the Span of all of text.
func All(text string) Span { return Span{0, uint(len(text))} }

// An Edit puts Text in the place of a Span.
type Edit struct {
	Span
	Text string
}

// Insertion returns the Edit that puts text at an offset.
func Insertion(offset uint, text string) Edit { return Edit{Span{offset, offset}, text} }

// Apply returns a span of text after the edits, which lie within it. Those at one offset keep their order.
func Apply(text string, at Span, edits []Edit) string {
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Compare(a.From, b.From) })
	var b strings.Builder
	for _, e := range edits {
		b.WriteString(text[at.From:max(at.From, e.From)] + e.Text)
		at.From = max(at.From, e.To)
	}
	return b.String() + text[at.From:at.To]
}
