package pipeline

import (
	"io"
	"os"
	"syscall"

	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/internal/fdio"
)

// handOver gives a command that runs as one batch the input itself, and the output too, so
// that it is no slower than alone. It returns the files for the worker, or nil if the
// records must pass through gomap.
func (f *feed) handOver(out io.Writer) ([]*os.File, error) {
	if f.plan.Way != Filter || f.plan.Whole == "" || f.c.watchesRecords() {
		return nil, nil
	}
	in, err := f.input.HandOver(fdio.CanInherit)
	if in == nil {
		return nil, err
	}
	f.handed = in
	files := []*os.File{in}
	if file, ok := out.(*os.File); ok && f.c.Output == "" && f.plan.LeavesNoProcess() && fdio.CanInherit(file) {
		files = append(files, file)
	}
	f.plan = f.plan.OnFiles(len(files))
	return files, nil
}

// watchesRecords reports whether c needs to count, keep or send the records of one batch.
func (c *Config) watchesRecords() bool {
	return c.Measure || c.Log != "" || c.Resume || c.Retries > 0 || c.Timeout > 0 || c.KeepGoing || c.Parts > 1 ||
		c.pattern() != nil || len(c.Nodes) > 0 || c.Hooks.Has(hooks.BeforeBatch)
}

// ownPipeBroke returns err, or ErrReaderLeft if the command learned that in gomap's place.
func (f *feed) ownPipeBroke(err error) error {
	if f.plan.Spec.Stdout != 0 && ExitStatus(err) == 128+int(syscall.SIGPIPE) {
		return ErrReaderLeft
	}
	return err
}
