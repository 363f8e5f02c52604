// Package pipeline maps a stream of records over worker processes, and returns
// the results in input order.
//
// [Run] sends a stream through a command, [Map] sends an iterator through a Go
// function, and a [Pool] serves many goroutines from warm workers. Workers are
// this same program, started again, so main must begin with [Serve].
package pipeline

import (
	"io"
	"time"

	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/workerproc"
)

// Serve must be the first call in main or TestMain. In a worker it does the
// worker's job and exits; anywhere else it returns at once.
func Serve() { workerproc.Serve() }

// Limits and defaults.
const (
	MaxWorkers       = 4096
	DefaultMaxRecord = 256 << 20
	// DefaultMemory is for each worker. The total is at most a quarter of what
	// the machine or the cgroup has.
	DefaultMemory = 128 << 20
)

// Options apply to every way to run. The zero value needs no tuning.
type Options struct {
	// Workers is how many workers there are, on each node if there are Nodes.
	// The default is the length of the longest SlotEnv, or the usable CPUs.
	Workers int
	// SlotEnv gives each slot one value of each variable, in rotation.
	SlotEnv map[string][]string
	// Hooks run around each spawn and batch. A run that ends stops whatever
	// their shell commands left behind.
	Hooks *hooks.Registry
	// Nodes are the machines to run workers on, in place of this one.
	Nodes []Node

	// Batch makes each batch exactly so many records, in place of sizing them
	// by measurement.
	Batch int
	// RoundRobin deals batch k to worker k mod N, not to the first that is free.
	RoundRobin bool
	// Unordered delivers whole results as they finish.
	Unordered bool
	// Recycle restarts a persistent command, or the worker of a Go function,
	// after so many records.
	Recycle int
	// Rate limits the records a second across all workers, retries included.
	Rate float64
	// MaxMemory bounds the bytes of records and results held in memory.
	MaxMemory int64
	// MaxRecord is the size past which a record is refused.
	MaxRecord int64

	// Retries is how many more times a failed batch is tried.
	Retries int
	// RetryDelay is the pause before the first of them, which then doubles. The default is 0.1 s.
	RetryDelay time.Duration
	// Timeout is the longest that one record may take. A batch of several that
	// takes longer is run again in parts, to find the record.
	Timeout time.Duration
	// InitTimeout is the longest that a worker may take to become ready, and a
	// persistent command to start reading.
	InitTimeout time.Duration
	// KeepGoing narrows a failed batch down to the records that fail alone, and
	// delivers all others.
	KeepGoing bool
	// MaxFailures and MaxFailurePercent stop a run that keeps going, once so
	// many records have failed. Either implies KeepGoing.
	MaxFailures       int
	MaxFailurePercent float64

	// Stderr gets the workers' stderr and the hooks' output, in whole lines and
	// one Write at a time, also if it is the writer of the results. The default is os.Stderr.
	Stderr io.Writer
	// Notice gets gomap's remarks, such as why a command runs as one batch.
	Notice func(text string)
	// Log names a file that gets one line of JSON for each batch, job and worker event.
	Log string
}

// A Node is a machine that is reached through a launcher.
type Node struct {
	// Name is what messages call it. The default is its host name.
	Name string
	// Launcher is a command, such as {"ssh", "host"}, that runs its further
	// arguments on the node, with stdin and stdout connected to its own.
	Launcher []string
	// Program is this program's name on the node. The default is "gomap".
	Program string
	// CPUs is the default number of workers, if not that of the node's own CPUs.
	CPUs int
}

// A Way is how a command takes its records.
type Way = plan.Way

// The ways to run a command.
const (
	Filter     = plan.Filter     // reads a batch on stdin, and is started for each
	Persistent = plan.Persistent // starts once for each worker, and answers each record with one
	Each       = plan.Each       // gets one record as its argument
	Many       = plan.Many       // gets as many records as fit as its arguments
)

// Config describes a run of a command. Each field is the command-line flag of
// the same name; docs/flags.md has the details.
type Config struct {
	Options

	Command []string
	Shell   bool // Command, joined by spaces, is a shell script
	Way     Way  // see [Config.Implied]
	// Placeholder takes the place of {}, and implies Each. If it points to "",
	// nothing in Command is a placeholder.
	Placeholder *string
	// Sentinel is the line that ends each reply. It implies Persistent.
	Sentinel *string
	Key      string
	OKExit   []int
	Block    int64
	Cat      bool
	MemFree  int64
	NoCheck  bool

	// Inputs are files or globs to read in place of the reader, which "-" names.
	Inputs []string
	// Sources give the records of Each or Many in place of the reader. Several
	// make a product.
	Sources      []Source
	Format       string // lines, csv, tsv, fasta, fastq, sam or vcf
	Delimiter    string
	RecordLines  int
	RecordStart  string
	Header       *int // lines; nil leaves it to the format
	HeaderPrefix string
	Colsep       string
	Part, Parts  int // take every Parts-th record, starting with the Part-th
	// Timings names the Log of an earlier run. The longest jobs then start first,
	// and the Parts are equal in time.
	Timings string

	// Output names a file to write in place of the writer or, with placeholders, many.
	Output       string
	OutputHeader *int // lines; nil learns it from the command
	Rejects      string
	Resume       bool
	Cache        string
	RedoFailed   bool
	Tag          bool
	LineBuffer   bool
	JUnit        string
	DryRun       bool

	// SameStderr says that the writer and Stderr lead to one place, so that a job
	// may have one pipe for both, which keeps their order exactly.
	SameStderr bool
	// Failed gets each failure of a run that keeps going, in output order.
	Failed func(*Error)
	// Measure makes Snapshot count records exactly, and tell a command that is
	// starting from one that is working. It costs a little speed.
	Measure bool
}

// A Source is one list of arguments: Records or, if File is set, those in it.
type Source struct {
	Records []string
	File    string // "-" is the reader
	// Paired links this source to the one before it, record by record, in place
	// of multiplying them.
	Paired bool
}
