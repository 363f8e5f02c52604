package pipeline

import (
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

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
	in, err := f.input.HandOver(canInherit)
	if in == nil {
		return nil, err
	}
	f.handed = in
	files := []*os.File{in}
	if file, ok := out.(*os.File); ok && f.c.Output == "" && f.plan.LeavesNoProcess() && canInherit(file) {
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

// canInherit reports whether a command can use file as it is: it is no terminal, which
// commands do not get, and it blocks, as they expect.
func canInherit(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() && info.Mode().Type() != fs.ModeNamedPipe {
		return false
	}
	flags, err := unix.FcntlInt(uintptr(fdio.Of(file)), unix.F_GETFL, 0)
	return err == nil && (flags&unix.O_NONBLOCK == 0 || info.Mode().IsRegular())
}

// ownPipeBroke returns err, or ErrReaderLeft if the command learned that in gomap's place.
func (f *feed) ownPipeBroke(err error) error {
	if f.plan.Spec.Stdout != 0 && ExitStatus(err) == 128+int(syscall.SIGPIPE) {
		return ErrReaderLeft
	}
	return err
}
