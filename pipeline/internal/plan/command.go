package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/known"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/workerproc/program"
)

// planCalls plans a command that takes its records as arguments.
func (p *Plan) planCalls() {
	r := p.request
	if p.Spec.Command = r.Command; !r.Shell {
		p.Statuses = script.Plainly(script.RemarkOf(r.Command) & script.NoMatch)
	}
	p.planArguments()
}

// argv returns the command, with the shell that runs it if it is a script.
func (r Request) argv() []string {
	if r.Shell {
		return []string{"sh", "-c", strings.Join(r.Command, " ")}
	}
	return r.Command
}

// planEach keeps jobs apart that would spoil one file together.
func (p *Plan) planEach() {
	argv := slices.Clone(p.request.argv())
	if own := p.request.Placeholder; own != nil && *own != "" {
		for i := range argv {
			argv[i] = strings.ReplaceAll(argv[i], *own, "{}")
		}
	}
	if !p.request.OneRecord {
		p.InTurn = known.SharedArchive(argv)
	}
}

// planMany sees to it that a command does the same however its arguments are shared out.
func (p *Plan) planMany() error {
	r, argv := p.request, p.request.argv()
	if !r.OneRecord {
		argv = known.NamingFiles(argv)
		if p.Spec.Command = argv; r.Shell {
			p.Spec.Command = argv[2:]
		}
	}
	var err error
	switch why, once := known.Gathers(argv); {
	case r.Sized || r.OneRecord:
	case why == "":
		p.OneByOne = r.Reruns && known.AltersFiles(argv)
	case once:
		err = p.runWhole(why)
		p.overflow = fmt.Sprintf("%s, but the records do not fit in one command line (%v runs it several times)", why, option.Batch)
	default:
		p.InTurn = why
	}
	p.planArguments()
	return err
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

// findCommand checks that the command can be run. It leaves that to the workers if
// they may see other files or another PATH.
func (p *Plan) findCommand() error {
	name, fixed := p.Spec.Command[0], true
	if p.Spec.Arguments != nil {
		t, err := p.Spec.Arguments.Template(p.Spec.Command, p.Spec.Way)
		if err != nil {
			return err
		}
		name, fixed = t.Program()
		fixed = fixed && !p.request.DryRun
	}
	if !fixed || p.request.Elsewhere {
		return nil
	}
	if _, err := program.Find(name); err != nil {
		return failure.From(err)
	}
	return nil
}
