package plan

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/known"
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
	switch {
	case r.Way != Many || r.OneRecord:
	case r.Shell:
		p.Spec.Command = []string{known.ScriptNamingFiles(strings.Join(r.Command, " "))}
	default:
		p.Spec.Command = known.NamingFiles(r.Command)
	}
	p.planArguments()
}

func buildsOneFile(r Request) (why string) {
	if r.Shell {
		return known.ScriptBuildsOneFile(strings.Join(r.Command, " "))
	}
	return known.BuildsOneFile(r.Command)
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
