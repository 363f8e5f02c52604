package pipeline

import "github.com/gomap/gomap/pipeline/internal/plan"

// Implied returns c with the Shell and the Way that its command implies, as [Start]
// would run it: one word of shell syntax is a script, and a placeholder for the
// record makes a Filter run as Each or, with a Batch above 1, as Many.
func (c Config) Implied() (Config, error) {
	call, err := plan.Call{Way: c.Way, Command: c.Command, Shell: c.Shell, Placeholder: c.Placeholder, Batch: c.Batch, Cat: c.Cat}.Implied()
	c.Way, c.Shell = call.Way, call.Shell
	return c, err
}
