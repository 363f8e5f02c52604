package serve

import (
	"io"

	"github.com/gomap/gomap/internal/count"
	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/workerproc/protocol"
)

// weighRoom is the bytes of memory for a batch's distinct lines: some 12,000 short ones,
// whose table still fits a core's cache.
const weighRoom = 1 << 20

// A weigher is an outlet that sends equal lines on only once, with their count.
type weigher struct {
	io.WriteCloser
	buffer []byte
}

func (w *weigher) Move(pipe fdio.FD, size int) error {
	_, err := io.CopyBuffer(w.WriteCloser, io.LimitReader(pipe, int64(size)), w.buffer)
	return err
}

func (*weigher) Flush() error { return nil }

// collectWeighed is collect through a weigher.
func (c *command) collectWeighed(out *protocol.Results) (protocol.Outcome, error) {
	w := &weigher{count.Weigh(out, weighRoom), make([]byte, 64<<10)}
	outcome, err := c.collect(w)
	if err == nil {
		err = w.Close()
	}
	return outcome, err
}
