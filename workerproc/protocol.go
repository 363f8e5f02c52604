// Package workerproc spawns, supervises and serves gomap's workers. It holds
// both ends of a link: the coordinator uses Host, Process and Link, and the
// re-exec'd binary calls Serve. Programs use it through package pipeline; its
// own API may change in any release.
package workerproc

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/internal/record"
)

// Version is the version of the protocol. Both ends must have the same.
const Version = 1

// A Way is how a worker runs a batch.
type Way int

// The ways to run. To a worker, a persistent command is a filter whose one
// batch lasts as long as the process.
const (
	Filter   Way = iota // the batch is the command's stdin
	Each                // one command for each record
	Many                // one command for as many records as fit
	Function            // a registered Go function
)

// Spec is the payload of the hello frame: all that a worker needs to know.
type Spec struct {
	Version       int
	Slot, Workers int
	Node          string
	Env           Strings // NAME=value, added to the worker's own
	Hooks         []hooks.Ref
	Way           Way
	Command       Strings // or the name of the function
	PipeSize      int
	Arguments     *Arguments `json:",omitempty"`
}

// Arguments says how records become command lines.
type Arguments struct {
	Format  record.Options
	Shell   bool    // the command is a script
	Sources int     // fields in a record, when it is a product or a pair
	Colsep  []byte  // splits a record into fields
	Columns Strings // names the fields
	OK      []int   // statuses other than 0 that are no failure
	Tag     bool    // put the record before each line of output
	DryRun  bool    // print commands in place of running them
}

// Strings keep their bytes in JSON, valid UTF-8 or not.
type Strings []string

// MarshalText implements encoding.TextMarshaler.
func (s Strings) MarshalText() (text []byte, err error) {
	for _, word := range s {
		text = append(base64.StdEncoding.AppendEncode(text, []byte(word)), ' ')
	}
	return text, nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Strings) UnmarshalText(text []byte) error {
	for len(text) > 0 {
		var encoded []byte
		encoded, text, _ = bytes.Cut(text, []byte(" "))
		word, err := base64.StdEncoding.AppendDecode(nil, encoded)
		if err != nil {
			return err
		}
		*s = append(*s, string(word))
	}
	return nil
}

// Ready is the payload of the ready frame.
type Ready struct {
	Version int
	PID     int
	Fault   *Fault `json:",omitempty"` // why the worker cannot work
}

// A Fault is an error with the exit status that it calls for.
type Fault struct {
	Status  int
	Message string
}

func (f *Fault) Error() string { return f.Message }

// Exit statuses that are not a command's own.
const (
	StatusTimeout   = 124
	StatusError     = 125
	StatusCannotRun = 126
	StatusNotFound  = 127
)

// Begin is the payload of the frame that opens a batch.
type Begin struct {
	Number int64    // of the first command, for {#}
	Watch  bool     // send consumed frames
	Env    []string // NAME=value, for this batch's commands
}

// Status is the payload of the end frame of a result.
type Status struct {
	Outcome
	Fault string // the command could not run, or the function failed
}

// Outcome is the part of a Status that has a fixed size.
type Outcome struct {
	Exit     int32 // the command's status, or 128 + Signal
	Signal   int32
	PID      int32 // of the last command
	Starts   int32
	Consumed int64         // bytes that a filter read
	Took     time.Duration // from the start of a filter to its exit
	CPU      time.Duration // of the last command, and of the children it waited for

	// Arguments and functions take records one after another. Done of them
	// succeeded, the next Failed failed, and any others were not tried.
	Done, Failed int64

	Detached  bool // a silent background process still held the output
	Blameless bool // the fault is the machine's, and not the records'
}

type beginHead struct {
	Number int64
	Watch  bool
}

type fileRange struct {
	File   int32
	Offset int64
	Size   int32
}

type fixedSize interface {
	beginHead | fileRange | Outcome | int64
}

// encode returns a payload: the fields of head, big-endian, and then text.
func encode[T fixedSize](head T, text string) []byte {
	payload, _ := binary.Append(make([]byte, 0, 64+len(text)), binary.BigEndian, head) // T has a fixed size
	return append(payload, text...)
}

func decode[T fixedSize](payload []byte) (head T, text string, err error) {
	n, err := binary.Decode(payload, binary.BigEndian, &head)
	if err != nil {
		return head, "", fmt.Errorf("short frame: %w", err)
	}
	return head, string(payload[n:]), nil
}

func (b Begin) encode() []byte {
	return encode(beginHead{b.Number, b.Watch}, strings.Join(b.Env, "\x00"))
}

func decodeBegin(payload []byte) (Begin, error) {
	head, env, err := decode[beginHead](payload)
	begin := Begin{Number: head.Number, Watch: head.Watch}
	if env != "" {
		begin.Env = strings.Split(env, "\x00")
	}
	return begin, err
}

// How long a command's tree has between a polite signal and KILL. A person who
// pressed Ctrl-C can press it again, so that wait may be longer.
const (
	termGrace      = 500 * time.Millisecond
	interruptGrace = 5 * time.Second
	// leftoverLimit is how long a busy background process may delay the end of a run.
	leftoverLimit = 3 * time.Second
)
