package serve

import (
	"bytes"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/workerproc/protocol"
)

// tags is an outlet that puts a record before each line of a command's output.
type tags struct {
	*protocol.Results
	out, err tagger
}

func newTags(record string, out *protocol.Results) *tags {
	tag := strings.ReplaceAll(record, "\x00", " ")
	if strings.ContainsFunc(tag, func(c rune) bool { return c != '\t' && unicode.IsControl(c) }) {
		tag = template.Quote([]string{tag})
	}
	return &tags{out, tagger{w: out, tag: tag}, tagger{w: os.Stderr, tag: tag}}
}

func (t *tags) Move(pipe fdio.FD, size int) error {
	_, err := io.CopyN(&t.out, pipe, int64(size))
	return err
}

// finish ends the last line of each stream, so that the next tag starts one.
func (t *tags) finish() {
	for _, stream := range []*tagger{&t.out, &t.err} {
		if stream.midLine {
			_, _ = stream.Write([]byte("\n")) // the end frame reports a broken link
		}
	}
}

// A tagger writes tag and a tab before each line.
type tagger struct {
	w       io.Writer
	tag     string
	midLine bool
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
