package plan

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/internal/template/site"
)

// A Call is a command as it was typed.
type Call struct {
	Way         Way // Filter if none was chosen
	Command     []string
	Shell       bool
	Placeholder *string
	Batch       int
	Cat         bool // its placeholder stands for a file
}

// Implied returns c with the Way and the Shell that its command implies.
func (c Call) Implied() (Call, error) {
	c.Shell = c.Shell || isScript(c.Command)
	if !c.Way.Streams() || c.Cat {
		return c, nil
	}
	switch wants, unclear := c.wantsArguments(); {
	case c.Way == Persistent && (wants || unclear != nil):
		return c, fmt.Errorf("a persistent command reads its records, so no placeholder can stand for one (%s runs a command for each, and %s '' leaves it as typed)",
			option.Each, option.Placeholder)
	case !wants:
		return c, unclear
	}
	if c.Way = Each; c.Batch > 1 {
		c.Way = Many
	}
	// Such a line can only have been written for GNU parallel, which always runs a shell.
	c.Shell = c.Shell || c.Placeholder == nil && known.Operator(c.Command) != ""
	return c, nil
}

// isScript reports whether a command is one word that only a shell can make sense of.
func isScript(command []string) bool {
	if len(command) != 1 || !strings.ContainsAny(command[0], " \t\n|&;<>()$`") {
		return false
	}
	_, err := os.Stat(command[0])
	_, pathErr := exec.LookPath(command[0])
	return err != nil && pathErr != nil
}

// callingFunction returns r with a shell before its command, if that is an exported
// bash function. As in bash, a function hides a program.
func (r Request) callingFunction() Request {
	if !r.Shell && os.Getenv(script.FunctionVariable(r.Command[0])) != "" {
		r.Command = slices.Concat([]string{"bash", "-c", template.Quote(r.Command[:1]) + ` "$@"`}, r.Command)
	}
	return r
}

// wantsArguments reports whether a command shows by its placeholders that it takes
// records as arguments. It fails if they leave that unclear.
func (c Call) wantsArguments() (bool, error) {
	if c.Placeholder != nil {
		return *c.Placeholder != "", nil
	}
	var unclear error
	for _, u := range template.Uses(c.Command, template.Options{Shell: c.Shell}) {
		switch meaningOf(u) {
		case theRecord:
			return true, nil
		case either:
			unclear = fmt.Errorf("%s may stand for the record, or be the command's own: %s runs the command for each record, and %s '' leaves it as typed",
				u.Text, option.Each, option.Placeholder)
		}
	}
	return false, unclear
}

// A meaning is what a placeholder says about the way to run.
type meaning int

const (
	nothing meaning = iota // a filter may have it
	theRecord
	either
)

func meaningOf(u template.Use) meaning {
	isOperand := u.Argv != nil && known.RoleOf(u.Argv, u.N) == known.Operand
	isPrinted := u.InScript && !u.Bare && slices.Contains([]string{"echo", "printf"}, script.Program(u.Argv))
	switch {
	case u.Kind == template.JobNumber, u.Kind == template.SlotNumber, u.Role == site.Pattern, u.Role == site.FilterCode,
		u.Role == site.Code && u.Kind == template.Named:
		return nothing
	case u.Role == site.Code, slices.Contains([]string{"xargs", "parallel", "find", "gomap"}, script.Program(u.Argv)):
		return either // they have a use for braces
	case u.Kind == template.Numbered && !u.Bare && mayBeCount(u):
		return either
	case u.Kind == template.Edited, u.Kind == template.Numbered, u.Bare, isOperand && !isPrinted:
		return theRecord
	case u.Kind == template.Named:
		return nothing // many a filter takes a format with names in braces; see namedField
	}
	return either
}

// mayBeCount reports whether a field's number may be the repeat count of a pattern, as in
// awk -v 'p=n{2}', or belong to a format that counts from 0.
func mayBeCount(u template.Use) bool {
	if u.Argv == nil {
		return false
	}
	arg := u.Argv[u.N]
	isAlone := strings.HasPrefix(arg, u.Text) || strings.Contains(arg, "="+u.Text)
	return strings.Contains(arg, "{0}") || !isAlone && known.RoleOf(u.Argv, u.N) == known.Value
}

// namedField refuses a filter with a {name} that turns out to be a field of its input,
// and so may well stand for that.
func (p *Plan) namedField(h Head) error {
	r := p.request
	if r.Cat || r.Placeholder != nil || p.part.from > 0 || len(h.Start) == 0 {
		return nil
	}
	o := template.Options{Shell: r.Shell}
	mayBeField := func(u template.Use) bool { return u.Kind == template.Named && u.Role == site.Data }
	if !slices.ContainsFunc(template.Uses(r.Command, o), mayBeField) {
		return nil
	}
	if o.Columns, o.JSON = template.Members(string(h.Start)); len(h.Columns) > 0 {
		o.Columns = h.Columns
	} else if !o.JSON {
		first, _, _ := strings.Cut(strings.TrimLeft(string(h.Start), "\ufeff\r\n"), "\n")
		o.Columns = record.Options{Comma: record.SniffComma(h.Start)}.SplitFields(first)
	}
	for _, u := range template.Uses(r.Command, o) {
		if mayBeField(u) && u.IsColumn {
			return fmt.Errorf("%s may stand for a field of the input, or be the command's own: %s runs the command for each record, and %s '' leaves it as typed",
				u.Text, option.Each, option.Placeholder)
		}
	}
	return nil
}

// numbered reports whether a command that reads its records has a {#} or a {%}.
func numbered(argv []string, way Way, placeholder *string) (bool, error) {
	if !way.Streams() {
		return false, nil
	}
	uses := template.Uses(argv, template.Options{Filter: true, Placeholder: placeholder})
	if way == Persistent && slices.ContainsFunc(uses, func(u template.Use) bool { return u.Kind == template.JobNumber }) {
		return false, fmt.Errorf("{#} cannot be filled in a command that takes many batches ({%%} is its slot, and %s '' leaves it as typed)", option.Placeholder)
	}
	return len(uses) > 0, nil
}

// bindFields checks the placeholders against the fields that the input has.
func (p *Plan) bindFields(h Head) error {
	if len(h.Start) == 0 && p.request.Sources == 0 {
		return nil // no command will run
	}
	a := p.Spec.Arguments
	if len(h.Columns) == 0 && len(a.Colsep) == 0 {
		if members, ok := template.Members(string(h.Start)); ok {
			a.JSON, a.Columns = true, members
		}
	}
	t, err := a.Template(p.Spec.Command, p.Spec.Way)
	if err != nil {
		return err
	}
	return cmp.Or(t.Unfilled(), p.findCommand())
}

// Advice returns a remark if the input looks like a list of files that was meant for
// xargs, and the command would read them if they were its arguments. Otherwise it
// returns "". start returns the input's first bytes, of which so many are enough.
func (p Plan) Advice(start func(size int) []byte) string {
	r := p.request
	if p.Way != Filter || r.Shell || r.Cat || known.IgnoresStdin(r.Command) ||
		known.RoleOf(slices.Concat(r.Command, []string{"file"}), len(r.Command)) != known.Operand {
		return ""
	}
	const longestPath = 4096
	first, _, _ := bytes.Cut(start(longestPath), p.Format.Delimiter())
	if info, err := os.Stat(string(first)); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return fmt.Sprintf("%s reads the names of these files, not their contents (%s passes them as arguments, as xargs does)", p.Name, option.Many)
}
