package checkpoint

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"slices"

	"github.com/gomap/gomap/internal/buffer"
)

// contents are an open file, and what is known to be in it.
type contents struct {
	file    *os.File
	size    int64
	buffer  *bufio.Writer
	results []Result // that may still be needed

	listed   State  // whose lists are in the log
	logBytes int64  // where they end
	head     string // as it was last saved, or empty if a result has come since
}

func (c *contents) forget(s State) {
	c.results = slices.DeleteFunc(c.results, func(r Result) bool { return !s.needs(r) })
}

// append adds to the file all that write writes or, if it fails, nothing that counts.
func (c *contents) append(write func(io.Writer) error) error {
	end := io.NewOffsetWriter(c.file, c.size)
	c.buffer.Reset(end)
	if err := cmp.Or(write(c.buffer), c.buffer.Flush()); err != nil {
		return err
	}
	added, err := end.Seek(0, io.SeekCurrent)
	c.size += added
	return err
}

// appendLists brings the lists in the log up to date with those of s.
func (c *contents) appendLists(s State) (changed bool, err error) {
	var entries []entry
	for _, failure := range s.Failed[len(c.listed.Failed):] {
		entries = append(entries, entry{Failed: &failure})
	}
	if len(s.Written) > 0 && !slices.Equal(s.Written, c.listed.Written) {
		entries = append(entries, entry{Written: s.Written})
	}
	if len(entries) == 0 {
		return false, nil
	}
	err = c.append(func(w io.Writer) (err error) {
		for _, e := range entries {
			err = cmp.Or(err, e.appendTo(w))
		}
		return err
	})
	if err == nil {
		c.listed, c.logBytes = s, c.size-headSize
	}
	return true, err
}

// fill writes a new file. Its results are still in old.
func (c *contents) fill(s State, old *os.File) error {
	if _, err := c.appendLists(s); err != nil {
		return err
	}
	c.head = string(encodeHead(s, c.logBytes))
	_, err := c.file.WriteAt([]byte(c.head), 0)
	at := c.size
	return cmp.Or(err, c.append(func(w io.Writer) error {
		for i, r := range c.results {
			size := r.end - r.start
			if _, err := buffer.Range(old, r.start, int(size)).WriteTo(w); err != nil {
				return err
			}
			c.results[i].start, c.results[i].end, at = at, at+size, at+size
		}
		return nil
	}))
}
