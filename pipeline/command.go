package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/known"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/workerproc"
)

// settle fills in what other fields imply, and refuses what contradicts.
func (c *Config) settle() error {
	if c.Sentinel != nil && c.Way == Filter {
		c.Way = Persistent
	}
	c.KeepGoing = c.KeepGoing || c.Rejects != "" || c.MaxFailures > 0 || c.MaxFailurePercent > 0
	arguments, keyed := c.Way == Each || c.Way == Many, c.Key != ""
	return firstBroken(
		rule{len(c.Command) == 0, "no command was given"},
		rule{c.Way < Filter || c.Way > Many, "unknown way to run"},
		rule{c.Sentinel != nil && arguments, "--sentinel is for persistent commands, not for --each or --many"},
		rule{len(c.Sources) > 0 && !arguments, "::: gives arguments, so it needs --each or --many"},
		rule{len(c.Sources) > 0 && len(c.Inputs) > 0, "--input cannot be combined with ::: or ::::"},
		rule{c.Batch > 0 && c.Block > 0, "--batch and --block both size the batches; give one"},
		rule{c.Block < 0 || c.Header != nil && *c.Header < 0 || c.OutputHeader != nil && *c.OutputHeader < 0, "--block, --header and --output-header cannot be negative"},
		rule{(c.Part != 0 || c.Parts != 0) && (c.Part < 1 || c.Part > c.Parts), "--part K/N needs K from 1 to N"},
		rule{c.Tag && c.Way != Each, "--tag needs --each, where all of a command's output is about one record"},
		rule{c.OutputHeader != nil && arguments, "--output-header is not for --each or --many"},
		rule{c.Recycle > 0 && c.Way != Persistent, "--recycle needs --persistent: any other command starts afresh for each batch"},

		rule{keyed && arguments, "--key needs a command that keeps state, which --each and --many do not"},
		rule{keyed && c.Way == Filter && !c.Unordered, "--key needs --unordered for a filter, or --persistent if the command answers each record with one"},
		rule{keyed && (c.Retries > 0 || c.Recycle > 0 || c.KeepGoing || c.Resume), "--key cannot be combined with --retries, --recycle, --keep-going, --rejects, --max-failures or --resume: a restarted process would lose its state"},
		rule{keyed && c.Way == Filter && c.Timeout > 0, "--key with --timeout needs --persistent: a filter does not show which record it is on"},
		rule{keyed && (c.RoundRobin || c.Batch > 0 || c.Block > 0), "--key decides where each record goes, so --round-robin, --batch and --block cannot"},

		rule{c.Resume && c.Output == "", "--resume needs --output FILE"},
		rule{c.Resume && c.Unordered, "--resume cannot be combined with --unordered: the output must follow the input"},
	)
}

// newCommandPlan plans a run of a command on records that l describes.
func newCommandPlan(c *Config, l *layout) (*plan, error) {
	p, err := newPlan(c.Options, c.Way)
	if err != nil {
		return nil, err
	}
	p.format, p.block, p.sentinel, p.key, p.measure = l.format, c.Block, c.Sentinel, c.Key, c.Measure
	p.name = template.Quote(c.Command[:1])
	if c.Shell {
		p.name = "the script"
	}
	if p.loose = c.Key != "" && c.Way == Filter; p.loose {
		p.way = Persistent
	}

	traits, argv := known.Command(c.Command), c.Command
	if text := strings.Join(c.Command, " "); c.Shell && p.streams() {
		traits, argv = known.Script(text), script.Argv(text)
	} else if c.Shell {
		traits = known.Traits{}
	} else if string(l.format.Delimiter()) == "\x00" {
		traits = known.OnNULs(argv)
	}
	p.spec.Command = argv
	if p.okExit = c.OKExit; traits.NoMatch != 0 {
		p.okExit = append(slices.Clone(c.OKExit), traits.NoMatch)
		if !slices.Contains(c.OKExit, 1) {
			p.noMatch = traits.NoMatch
		}
	}

	switch p.way {
	case Filter:
		reason := traits.Whole
		if !l.hasHeader() {
			reason = cmp.Or(reason, traits.Header)
		}
		err = p.planWhole(reason)
	case Persistent:
		err = p.planReplies(l)
	default:
		err = p.planArguments(c, l)
	}
	if pipe := namedPipe(c.Command); pipe != "" && !p.whole && (p.way != Persistent || p.Workers > 1) {
		err = fmt.Errorf("%s is a pipe, so only the first process would get what is in it; save that to a file", pipe)
	}
	p.narrows = p.KeepGoing && !p.whole && (p.way != Many || c.Rejects != "")
	reruns := p.Retries > 0 || p.narrows || p.Timeout > 0
	p.keepsInput = reruns || c.Resume || p.KeepGoing || p.takesArguments()
	p.sinkReadsInput = c.Resume
	switch p.way {
	case Filter, Many:
		p.holds = reruns
	case Each:
		p.holds = p.Retries > 0
		p.oneByOne = p.holds || p.Timeout > 0 || c.Resume || p.announces
	}
	p.holds = p.holds || p.Unordered || c.Resume || c.Key != ""
	return p, err
}

// namedPipe returns an argument that the shell has made of <(...), if any.
func namedPipe(argv []string) string {
	for _, arg := range argv {
		_, number, _ := strings.Cut(arg, "/dev/fd/")
		if fd, err := strconv.Atoi(number); err == nil && fd > 2 && fdio.FD(fd).Grow(0) > 0 {
			if flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0); flags&unix.O_ACCMODE == unix.O_RDONLY {
				return "/dev/fd/" + number
			}
		}
	}
	return ""
}

// planWhole makes the input one batch for the given reason, unless there is none
// or the user has sized the batches.
func (p *plan) planWhole(reason string) error {
	if reason == "" || p.whole || p.Batch > 0 || p.block > 0 {
		return nil
	}
	if p.whole, p.narrows = true, false; p.Notice != nil && p.Rate == 0 {
		p.Notice(reason + ", so it runs as one batch (--batch or --block splits the input anyway)")
	}
	return firstBroken(rule{p.Rate > 0, reason + ", so --rate cannot pace it (--batch splits the input anyway)"})
}

// planReplies says how to tell one reply of a persistent command from the next.
func (p *plan) planReplies(l *layout) (err error) {
	p.target, p.replyFormat = shortestBatch, l.format
	if p.sentinel != nil || p.loose && l.format.Options().Name != "csv" && l.format.Options().Name != "fastq" {
		p.replyFormat, err = record.New(record.Options{Delimiter: string(l.format.Delimiter()), Sentinel: p.sentinel})
	}
	return err
}

func (p *plan) planArguments(c *Config, l *layout) error {
	p.target, p.spec.Way = shortestBatch, workerproc.Each
	if p.way == Many {
		p.target, p.spec.Way = cmp.Or(p.Timeout, p.target), workerproc.Many
	}
	p.spec.Arguments = &workerproc.Arguments{
		Format: l.format.Options(), Shell: c.Shell, Sources: len(c.Sources), Colsep: []byte(c.Colsep),
		OK: p.okExit, Tag: c.Tag, DryRun: c.DryRun,
	}
	return nil
}

// findCommand checks, before any input is read, that the command can be run. It
// leaves that to the workers if they may see other files or another PATH.
func (p *plan) findCommand() error {
	name, fixed := p.spec.Command[0], true
	if p.takesArguments() {
		t, err := p.spec.Arguments.Template(p.spec.Command, p.spec.Way)
		if err != nil {
			return err
		}
		name, fixed = t.Program()
		fixed = fixed && !p.spec.Arguments.DryRun
	}
	if !fixed || p.upFront || len(p.Nodes) > 0 || p.SlotEnv["PATH"] != nil {
		return nil
	}
	if _, err := workerproc.Find(name); err != nil {
		return asError(err)
	}
	return nil
}
