// Package jobs says what the jobs of a run did: the commands that have records as
// their arguments.
package jobs

import (
	"fmt"

	"github.com/gomap/gomap/workerproc/protocol"
)

// A Try is one run of a job.
type Try struct {
	protocol.Job
	protocol.Status
	Cut    string // why the job did not end by itself, if it did not
	Output Tail   // of both streams
}

// tailSize is how much of a job's output a report has. The reason for a failure is
// mostly at the end.
const tailSize = 64 << 10

// A Tail keeps the end of what is written to it.
type Tail struct {
	text  []byte
	total int64
}

func (t *Tail) Write(p []byte) (int, error) {
	if t.text = append(t.text, p[max(len(p)-tailSize, 0):]...); len(t.text) > 2*tailSize {
		t.text = t.text[:copy(t.text, t.text[len(t.text)-tailSize:])]
	}
	t.total += int64(len(p))
	return len(p), nil
}

// Last returns up to size bytes from the end, after a line that counts the others.
func (t *Tail) Last(size int) string {
	text := t.text[max(len(t.text)-min(size, tailSize), 0):]
	if dropped := t.total - int64(len(text)); dropped > 0 {
		return fmt.Sprintf("[%d bytes before this are left out]\n%s", dropped, text)
	}
	return string(text)
}
