// Package timings uses an earlier run's log to say how long each job should take,
// and to divide the jobs into parts of equal time.
package timings

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/pipeline/internal/failure"
)

// Timings are how long the jobs of earlier runs took.
type Timings struct {
	took  map[string]time.Duration // by the record, as a log has it
	usual time.Duration            // of a job that is not among them
}

// Read reads a log, or several that were joined. A missing file has no jobs.
func Read(path string) (Timings, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Timings{}, nil
	} else if err != nil {
		return Timings{}, failure.Cannot("read", failure.Name(path), err)
	}
	defer file.Close()
	t, err := parse(file)
	if err != nil {
		return Timings{}, failure.Cannot("read", failure.Name(path), err)
	}
	return t, nil
}

// parse keeps each job's longest try: one that failed early says little, and the
// order in which logs were joined must not matter.
func parse(log io.Reader) (Timings, error) {
	t := Timings{took: map[string]time.Duration{}}
	lines := bufio.NewScanner(log)
	for lines.Buffer(nil, 1<<30); lines.Scan(); {
		var job struct {
			Event, Record string
			Seconds       float64
		}
		if line := lines.Bytes(); len(line) > 0 && !bytes.HasPrefix(line, []byte("{")) {
			return t, fmt.Errorf("it is not what %s writes", option.Log)
		} else if json.Unmarshal(line, &job) == nil && job.Event == "job" { // a run that was killed leaves half a line
			t.took[job.Record] = max(t.took[job.Record], time.Duration(job.Seconds*float64(time.Second)))
		}
	}
	for _, took := range t.took {
		t.usual += took / time.Duration(len(t.took))
	}
	return t, lines.Err()
}

// of returns how long the job for a record should take. It is never zero, or all
// such jobs would fall into one part.
func (t Timings) of(record []byte) time.Duration {
	// A log has the fields of a combination between tabs, and is valid UTF-8.
	took, ok := t.took[string([]rune(strings.ReplaceAll(string(record), "\x00", "\t")))]
	if !ok {
		took = t.usual
	}
	return max(took, time.Millisecond)
}

// divide returns the part of each job, from 0. It gives the longest that is left to
// the part with least to do, so equal jobs go round the parts in turn.
func divide(jobs []time.Duration, parts int) []int {
	order := make([]int, len(jobs))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(jobs[b], jobs[a]) })
	partOf, loads := make([]int, len(jobs)), make([]time.Duration, min(parts, len(jobs)))
	for _, i := range order {
		partOf[i] = slices.Index(loads, slices.Min(loads))
		loads[partOf[i]] += jobs[i]
	}
	return partOf
}
