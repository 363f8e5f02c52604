package source

import (
	"io"
	"os"
	"strings"
	"sync"

	"github.com/gomap/gomap/internal/compression"
)

// HandOver returns the input as an open file, if it is just the bytes of one that suits.
// It is then for a command to read, and Read finds no records.
func (in *Input) HandOver(suits func(*os.File) bool) (*os.File, error) {
	f := in.files[0]
	if len(in.files) > 1 || compression.ByName(f.path) != compression.None || f.File == nil && !f.regular() {
		return nil, nil
	}
	if err := f.open(); err != nil || !suits(f.File) {
		return nil, err
	}
	in.handed, in.files = &Handed{file: f}, []*file{{stream: strings.NewReader("")}}
	in.files[0].Name = f.Name
	return f.File, nil
}

// Handed returns the input that has been handed over, or nil.
func (in *Input) Handed() *Handed { return in.handed }

// A Handed is an input that a command reads itself.
type Handed struct {
	mu     sync.Mutex
	file   *file
	read   int64
	closed bool
}

// Progress returns how many bytes the command has got through, and what fraction of the
// input they are. Of a pipe, that is 0 and -1.
func (h *Handed) Progress() (read int64, fraction float64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.file.size() <= 0 {
		return 0, -1
	}
	if !h.closed {
		if offset, err := h.file.File.Seek(0, io.SeekCurrent); err == nil {
			h.read = offset - h.file.start
		}
	}
	return h.read, float64(h.read) / float64(h.file.size())
}

func (h *Handed) close() {
	h.Progress() // for the last time
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = true
	h.file.close()
}
