package jobs

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gomap/gomap/workerproc/protocol"
)

// Once the failures in a report hold outputBudget of output, each further one has
// only shortTail, so that a run in which all jobs fail stays small.
const outputBudget, shortTail = 16 << 20, 1 << 10

// A Report collects a JUnit test case for each job. It is safe for concurrent use.
type Report struct {
	name     string
	accepted []int
	start    time.Time

	mu    sync.Mutex
	cases map[int64]testCase // by the job's number, so its last try counts
	spent int
}

// NewReport returns an empty report on the named command, for which the accepted
// statuses are a success, as 0 is.
func NewReport(name string, accepted []int) *Report {
	return &Report{name: name, accepted: accepted, start: time.Now(), cases: map[int64]testCase{}}
}

type (
	testSuites struct {
		XMLName xml.Name  `xml:"testsuites"`
		Suite   testSuite `xml:"testsuite"`
	}
	testSuite struct {
		Name      string     `xml:"name,attr"`
		Tests     int        `xml:"tests,attr"`
		Failures  int        `xml:"failures,attr"`
		Errors    int        `xml:"errors,attr"`
		Time      string     `xml:"time,attr"`
		Timestamp string     `xml:"timestamp,attr"`
		Cases     []testCase `xml:"testcase"`
	}
	testCase struct {
		Name    string   `xml:"name,attr"`
		Class   string   `xml:"classname,attr"`
		Time    string   `xml:"time,attr"`
		Failure *problem `xml:"failure"` // the job said so
		Error   *problem `xml:"error"`   // it could not run, or was cut short
	}
	problem struct {
		Message string `xml:"message,attr"`
		Output  string `xml:",chardata"`
	}
)

// Add adds a try, in place of any earlier one of its job.
func (r *Report) Add(try *Try) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := testCase{Name: try.Record, Class: r.name, Time: seconds(try.Took)}
	if try.Records > 1 {
		c.Name += fmt.Sprintf(" and %d more", try.Records-1)
	}
	if why := cmp.Or(try.Cut, try.Fault); why != "" {
		c.Error = r.problem(why, try)
	} else if try.Exit != 0 && !slices.Contains(r.accepted, int(try.Exit)) {
		c.Failure = r.problem(protocol.Describe(int(try.Exit), int(try.Signal)), try)
	}
	r.cases[try.Number] = c
}

func (r *Report) problem(message string, try *Try) *problem {
	output := try.Output.Last(max(outputBudget-r.spent, shortTail))
	r.spent += len(output)
	return &problem{message, output}
}

// Encode writes the report, in the order of the jobs. What XML cannot hold becomes U+FFFD.
// outcome is the error of the run, which gets a case if no job shows that it failed.
func (r *Report) Encode(w io.Writer, outcome error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	suite := testSuite{Name: r.name, Tests: len(r.cases), Time: seconds(time.Since(r.start)), Timestamp: r.start.UTC().Format("2006-01-02T15:04:05")}
	for _, number := range slices.Sorted(maps.Keys(r.cases)) {
		c := r.cases[number]
		if suite.Cases = append(suite.Cases, c); c.Failure != nil {
			suite.Failures++
		} else if c.Error != nil {
			suite.Errors++
		}
	}
	if outcome != nil && suite.Failures+suite.Errors == 0 {
		suite.Cases = append(suite.Cases, testCase{Name: "the run", Class: r.name, Time: seconds(0), Error: &problem{Message: outcome.Error()}})
		suite.Tests, suite.Errors = suite.Tests+1, 1
	}
	text, err := xml.MarshalIndent(testSuites{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
