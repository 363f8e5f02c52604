package serve

import (
	"bytes"
	"io"
	"strings"
	"unicode"

	"github.com/gomap/gomap/internal/template"
)

// A tagger writes a record and a tab before each line.
type tagger struct {
	w       io.Writer
	tag     string
	midLine bool
}

func newTagger(w io.Writer, record string) *tagger {
	tag := strings.ReplaceAll(record, "\x00", " ")
	if strings.ContainsFunc(tag, func(c rune) bool { return c != '\t' && unicode.IsControl(c) }) {
		tag = template.Quote([]string{tag})
	}
	return &tagger{w: w, tag: tag}
}

func (t *tagger) Write(p []byte) (int, error) {
	var tagged []byte
	for line := range bytes.Lines(p) {
		if !t.midLine {
			tagged = append(append(tagged, t.tag...), '\t')
		}
		tagged = append(tagged, line...)
		t.midLine = line[len(line)-1] != '\n'
	}
	_, err := t.w.Write(tagged)
	return len(p), err
}

// finish ends the last line, so that the next tag starts one.
func (t *tagger) finish() {
	if t.midLine {
		_, _ = t.Write([]byte("\n")) // the end of the result reports a broken link
	}
}
