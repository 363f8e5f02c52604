package script

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// NotesVariable holds the path to which a watched script writes its notes.
const NotesVariable = "GOMAP_NOTES"

// A note is a line that starts with noteMark, and then with one of these words.
const (
	noteMark = "gomap-note "

	noteFailed     = "failed"     // STATUS REMARK: a command that may make the remark exited so
	noteBegan      = "began"      // a loop over the records has begun
	noteEnded      = "ended"      // STATUS FAILED READS: it has met the end of its input
	noteComplained = "complained" // a line of stderr had the Complaint
)

// The bounds on what is kept, in bytes. The notes of a batch are far within both.
const longestNote, mostNotes = 64, 4 << 10

// A NoteTaker is a writer that picks the notes out of a stream of lines.
type NoteTaker struct {
	// Complaint, if set, starts the lines by which jq tells of a failure.
	Complaint string

	line       []byte // the start of the current one
	notes      []byte
	complained bool
}

func (t *NoteTaker) Write(text []byte) (int, error) {
	for part := range bytes.Lines(text) {
		t.line = append(t.line, part[:min(len(part), longestNote-len(t.line))]...)
		t.complained = t.complained || t.Complaint != "" && bytes.HasPrefix(t.line, []byte(t.Complaint))
		if part[len(part)-1] != '\n' {
			continue
		}
		if note, ok := bytes.CutPrefix(t.line, []byte(noteMark)); ok && len(t.notes) < mostNotes {
			t.notes = append(t.notes, note...)
		}
		t.line = t.line[:0]
	}
	return len(text), nil
}

// Take returns the notes for [Statuses.Judge], and starts afresh.
func (t *NoteTaker) Take() string {
	notes := string(t.notes)
	if t.complained {
		notes += noteComplained + "\n"
	}
	*t = NoteTaker{Complaint: t.Complaint, line: t.line[:0], notes: t.notes[:0]}
	return notes
}

// A report is what the notes of one batch add up to.
type report struct {
	remarks    Remark
	halted     bool // a command or a loop has failed, and so left the rest of its input
	killed     int  // the status of one that a signal ended
	complained bool

	idleLoop    bool // a loop had no record
	badTurn     bool // one went on past a record that failed
	badLastTurn bool // and that was its last
}

// hear reads notes.
func (s Statuses) hear(notes string) (r report) {
	running := 0
	for line := range strings.Lines(notes) {
		var word string
		var status, detail, reads int
		_, _ = fmt.Sscan(line, &word, &status, &detail, &reads) // most have fewer numbers
		switch may := Remark(detail); {
		case word == noteComplained:
			r.complained = true
		case word == noteBegan:
			running++
		case word == noteEnded && reads > 0: // else a redirection has failed
			running--
			r.idleLoop, r.badTurn, r.badLastTurn = r.idleLoop || reads == 1, r.badTurn || detail != 0, r.badLastTurn || status != 0
		case word != noteFailed, status == brokenPipe:
		case may&^s.unheeded != 0 && (status == may.status() || status == packed+int(may)):
			r.remarks |= may
		case slices.Contains(s.excused, status):
		case isSignal(status):
			r.killed = status
		default:
			r.halted = true
		}
	}
	r.halted = r.halted || running > 0
	return r
}
