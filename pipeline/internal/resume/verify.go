package resume

import (
	"cmp"
	"errors"
	"io"
	"os"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/compression"
	"github.com/gomap/gomap/pipeline/internal/failure"
)

// verify refuses files that do not start with what s vouches for. Version 1 has
// only their lengths, so there it completes s, and a compressed output must be whole.
func (f files) verify(s *checkpoint.State) error {
	if err := f.verifyFile(f.output, "it", &s.Output, s); err != nil {
		return err
	}
	if f.rejects != "" && s.Rejects.Bytes > 0 {
		if err := f.verifyFile(f.rejects, failure.Name(f.rejects), &s.Rejects, s); err != nil {
			return err
		}
	}
	if s.Version != 1 {
		return nil
	}
	plain, err := f.openOutput(s.Output)
	if err == nil {
		s.Plain, err = io.Copy(io.Discard, plain)
		err = cmp.Or(err, plain.Close())
	}
	if err != nil {
		return f.refuse("it has changed since its checkpoint was written: " + err.Error())
	}
	if s.Plain > 0 { // so a grep has matched
		s.AddStatus(0)
	}
	return nil
}

func (f files) verifyFile(path, name string, mark *checkpoint.Mark, s *checkpoint.State) error {
	file, err := os.Open(path)
	if err != nil {
		return failure.Cannot("read", failure.Name(path), err)
	}
	defer file.Close()
	var sum checkpoint.Checksum
	_, err = io.CopyN(&sum, file, mark.Bytes)
	more, _ := file.Read(make([]byte, 1))
	switch {
	case errors.Is(err, io.EOF):
		return f.refuse(name + " is shorter than its checkpoint says")
	case err != nil:
		return failure.Cannot("read", failure.Name(path), err)
	case s.Version != 1 && uint32(sum) != mark.CRC, s.Done && more > 0:
		return f.refuse(name + " has changed since its checkpoint was written")
	}
	mark.CRC = uint32(sum)
	return nil
}

// openOutput returns the output up to a mark, without compression.
func (f files) openOutput(to checkpoint.Mark) (io.ReadCloser, error) {
	return compression.OpenFront(f.output, to.Bytes)
}

// A matcher checks stretches of the input against their checksums as it passes.
type matcher struct {
	ahead   []checkpoint.Stretch // in order
	offset  int64
	sum     checkpoint.Checksum // of the first of ahead, so far
	differs bool
}

// add takes the next bytes of input, and reads them only if it must.
func (m *matcher) add(piece buffer.Piece) error {
	if end := m.offset + int64(piece.Len()); len(m.ahead) == 0 || m.ahead[0].Offset >= end {
		m.offset = end
		return nil
	}
	_, err := piece.WriteTo(m)
	return err
}

func (m *matcher) Write(p []byte) (int, error) {
	start := m.offset
	m.offset += int64(len(p))
	for len(m.ahead) > 0 && m.ahead[0].Offset <= m.offset {
		next := m.ahead[0]
		_, _ = m.sum.Write(p[max(next.Offset-start, 0) : min(next.End(), m.offset)-start])
		if next.End() > m.offset {
			break
		}
		m.differs, m.ahead, m.sum = m.differs || uint32(m.sum) != next.CRC, m.ahead[1:], 0
	}
	return len(p), nil
}
