package protocol

import (
	"bytes"
	"encoding/base64"
	"strings"

	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/internal/template"
)

// A Way is how a worker runs a batch.
type Way int

// The ways to run. To a worker, a persistent command is a filter whose one
// batch lasts as long as the process.
const (
	Filter   Way = iota // the batch is the command's stdin
	Each                // one command for each record
	Many                // one command for as many records as fit
	Function            // a registered Go function
	Cat                 // one command for each batch, with the path of a file that holds it
)

// Spec opens a link, with all that a worker needs to know.
type Spec struct {
	Version       int
	Slot, Workers int
	Node          string
	Env           Strings         // NAME=value, added to the worker's own
	Hooks         *hooks.Registry // of which the worker-init hooks cross the link
	Way           Way
	Command       Strings    // or the name of the function
	OK            []int      // statuses other than 0 that are no failure
	InputPipe     int        // the capacity of a filter's stdin
	OtherPipes    int        // and of a command's stdout, and of the link
	Arguments     *Arguments `json:",omitempty"`

	// The rest is for a filter.

	// Numbered says that the command has a {#} or a {%}, to be filled for each batch.
	Numbered bool `json:",omitempty"`
	// Scripts are variables for the command, which hold the text of the script files that it runs.
	Scripts Strings `json:",omitempty"`
	// Watched says that the command writes notes, which go into its Status. So does a note of
	// any line of its stderr that starts with Complaint. See [script.NoteTaker].
	Watched   bool   `json:",omitempty"`
	Complaint string `json:",omitempty"`
	// NULFault, if set, is the fault of a batch that holds a NUL and is not the last.
	NULFault string `json:",omitempty"`
	// Selects says that the command is a grep which prints the lines that it selects as they are.
	Selects bool `json:",omitempty"`
	// Weigh sends the lines of a result through [count.Weigh].
	Weigh bool `json:",omitempty"`
	// Stdin and Stdout give the command one of the worker's shared files, counted
	// from 1, in place of the batch, which must then be empty, or of the result.
	Stdin, Stdout int `json:",omitempty"`
}

// Arguments says how records become command lines.
type Arguments struct {
	Format  record.Options
	Shell   bool    // the command is a script
	Sources int     // fields in a record, when it is a product or a pair
	Colsep  []byte  // splits a record into fields
	Columns Strings // names the fields
	Tag     bool    // put the record before each line of output
	DryRun  bool    // print commands in place of running them
	Stderr  Stderr
	Report  bool // say when each job starts and ends

	// Overflow, if set, is the fault of a batch that does not fit in one command line.
	Overflow string `json:",omitempty"`

	JSON        bool    // records are JSON objects, and Columns the members of the first
	Placeholder *string // in place of {}
}

// Template returns the template that turns records into commands.
func (a *Arguments) Template(command []string, way Way) (*template.Template, error) {
	options := template.Options{Shell: a.Shell, Many: way == Many, Sources: a.Sources, Columns: a.Columns, JSON: a.JSON, Placeholder: a.Placeholder}
	separator := string(a.Colsep)
	switch {
	case a.Format.Name == "csv":
		options.Split = a.Format.SplitFields
	case a.Format.Name == "tsv" && separator == "":
		separator = "\t"
		fallthrough
	case separator != "":
		options.Split = func(text string) []string { return strings.Split(text, separator) }
	}
	return template.Parse(command, options)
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
