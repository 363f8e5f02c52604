package serve

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/workerproc/protocol"
)

// cat runs one job for each batch, whose record is the path of a file that holds
// the batch. No directory lists that file, so nothing can leave it behind.
type cat struct{ *jobs }

func newCat(w *worker) (runner, error) {
	j, err := newJobs(w)
	return cat{j}, err
}

func (c cat) run(begin protocol.Begin) error {
	c.begin(begin)
	job := template.Job{Records: []string{"/dev/stdin"}, Number: begin.Number, Slot: c.spec.Slot}
	if begin.Trial { // whose input is its stdin
		argv, _, err := c.template.Expand(job, c.room)
		if err != nil {
			return errors.Join(c.end(failed(err)), c.in.Discard())
		}
		return c.try(argv, c.env)
	}
	file, err := buffer.UnlinkedFile(os.TempDir())
	if err != nil {
		return errors.Join(c.end(cannotSave(err)), c.in.Discard())
	}
	defer file.Close()
	w := fdio.NewWriter(fdio.Of(file), 0)
	for {
		part, err := c.in.NextPart()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if err := part.MoveTo(w); err != nil {
			return errors.Join(c.end(cannotSave(err)), c.in.Discard())
		}
	}
	job.Records[0] = pathOf(file)
	status, _, err := c.runJob(job)
	if err != nil {
		return err
	}
	status.Consumed = w.Written()
	return c.end(status)
}

func cannotSave(err error) protocol.Status {
	return failed(fmt.Errorf("cannot put a batch in %s: %w (TMPDIR chooses the folder)", os.TempDir(), err))
}
