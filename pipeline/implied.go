package pipeline

import (
	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/source"
)

// Implied returns c with the Shell and the Way that its command implies, as [Start]
// would run it: one word of shell syntax is a script, and a placeholder for the
// record makes a Filter run as Each or, with a Batch above 1, as Many.
func (c Config) Implied() (Config, error) {
	call, err := plan.Call{Way: c.Way, Command: c.Command, Shell: c.Shell, Placeholder: c.Placeholder, Batch: c.Batch, Cat: c.Cat}.Implied()
	c.Way, c.Shell = call.Way, call.Shell
	return c, err
}

// advice returns the plan's remark on a list of files that has come on stdin, if any.
func (f *feed) advice(head source.Head) string {
	if f.c.Notice == nil || len(f.c.Inputs) > 0 {
		return ""
	}
	return f.plan.Advice(func(size int) []byte {
		if f.handed != nil {
			return fdio.Of(f.handed).Peek(size)
		}
		return head.Start[:min(len(head.Start), size)]
	})
}
