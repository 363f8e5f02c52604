// Package resume lets a job go on where an earlier run left it. A [Journal] stands
// before the output, and records in a checkpoint what has been written and what is
// finished. A [Replay] stands behind the input, and passes on only what is neither.
package resume

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/gomap/gomap/internal/option"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/draft"
	"github.com/gomap/gomap/pipeline/internal/argfile"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
)

// Options say which job is resumed, and how.
type Options struct {
	Sink sink.Options
	// Jobs are digests of all that shapes the output: this command line's, and then
	// those of the ones that it may continue by adding rejects.
	Jobs []string
	// Guessing are the same for those command lines without a Header. The input's checksum shows
	// whether the run that guessed had the one that is now declared.
	Guessing []string
	// Code is the command's own. A change to it is remarked on.
	Code argfile.Code
	// Given, unless nil, finds the files that a job is given. A change to one is remarked on too.
	Given func(source.Head) argfile.Filled
	// Redo runs the records that failed again.
	Redo bool
	// Stop gets an error that happens between calls, from another goroutine.
	Stop func(error)
}

// files are those of a job, as an earlier run left them.
type files struct{ output, rejects string }

// Open opens and locks the job's files, and refuses those that its checkpoint does
// not vouch for. It leaves their contents alone until the input has matched too.
// Close the Journal, or Abandon it.
func Open(o Options) (*Journal, error) {
	f := files{o.Sink.Output, o.Sink.Rejects}
	_, missing := os.Stat(f.output)
	if _, err := os.Stat(checkpoint.Path(f.output)); err == nil && missing != nil {
		if err := f.checkMissing(); err != nil {
			return nil, err
		}
	}
	out, err := sink.Open(o.Sink, nil)
	if err != nil {
		return nil, err
	}
	file, state, err := f.load(o, out)
	if err == nil && state.Replacing { // a run was killed as it ended a redo
		if err = f.install(); err == nil {
			out.Abandon()
			out, err = sink.Open(o.Sink, nil)
		}
		state.Replacing = false
	}
	if err == nil {
		err = f.verify(&state)
	}
	if err != nil {
		if file != nil {
			_ = file.Close() // it was only read
		}
		if out != nil {
			out.Abandon()
		}
		return nil, err
	}
	if program := o.Code.Checksum(); program != state.Program {
		if state.Version == checkpoint.Version && o.Sink.Notice != nil {
			o.Sink.Notice(o.Code.Changed())
		}
		state.Program = program
	}
	state.Job = o.Jobs[0]
	return newJournal(o, f, out, file, state), nil
}

// checkMissing refuses a job whose output has gone, before an empty one is created.
func (f files) checkMissing() error {
	file, state, err := checkpoint.Load(checkpoint.Path(f.output))
	if err != nil {
		return f.refuse(err.Error())
	}
	defer file.Close()
	if state.Output.Bytes > 0 {
		return f.refuse("it is missing, so shorter than its checkpoint says")
	}
	return nil
}

// load returns the checkpoint if it is this job's, or else a new one if the job is.
func (f files) load(o Options, out *sink.Output) (*checkpoint.File, checkpoint.State, error) {
	if info, err := os.Stat(f.rejects); !out.Regular() || err == nil && !info.Mode().IsRegular() {
		return nil, checkpoint.State{}, fmt.Errorf("%s needs %s and %s to be regular files", option.Resume, option.Output, option.Rejects)
	}
	file, s, err := checkpoint.Load(checkpoint.Path(f.output))
	isNew := errors.Is(err, fs.ErrNotExist)
	if isNew {
		file, err = checkpoint.New(checkpoint.Path(f.output)), nil
	}
	if i := slices.Index(o.Guessing, s.Job); i >= 0 {
		s.Job = o.Jobs[i]
	}
	var listed int64
	for _, failed := range s.Failed {
		listed += failed.Records
	}
	switch info, _ := os.Stat(f.output); {
	case err != nil:
		err = f.refuse(err.Error())
	case isNew && info != nil && info.Size() > 0:
		err = f.refuse("it has no checkpoint")
	case !isNew && !slices.Contains(o.Jobs, s.Job):
		err = f.refuse(fmt.Sprintf("it was begun with another command line; repeat that one, with any %s or %s", option.KeepGoing, option.Rejects))
	case s.Job != o.Jobs[0] && out.MayBeFedBack():
		err = fmt.Errorf("%s holds records that may be this job's input, which it needs in order to resume; remove it, or give %s another name", failure.Name(f.rejects), option.Rejects)
	case o.Redo && listed < s.Failures:
		err = fmt.Errorf("%s cannot find the failures of %s, which an earlier gomap recorded; feed their rejects to a new job", option.RedoFailed, failure.Name(f.output))
	case s.Job != o.Jobs[0] && s.Failures > 0 && !o.Redo:
		err = fmt.Errorf("%s would lack the records that have failed already; add %s too", option.Rejects, option.RedoFailed)
	}
	return file, s, err
}

func (f files) refuse(why string) error {
	return fmt.Errorf("cannot resume %s: %s (to start again, remove it and %s)", failure.Name(f.output), why, failure.Name(checkpoint.Path(f.output)))
}

// install puts the staged drafts of the files in their places.
func (f files) install() error {
	for _, path := range []string{f.output, f.rejects} {
		if path != "" {
			if err := draft.Install(path); err != nil {
				return failure.Cannot("write", failure.Name(path), err)
			}
		}
	}
	return nil
}
