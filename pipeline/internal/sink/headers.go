package sink

import (
	"bytes"
	"errors"
	"hash/maphash"
	"io"
	"regexp"
	"sync"
)

const (
	// longestLine is how much of a header's line is compared.
	longestLine = 4 << 20
	// longestUnknown is how much output is remembered, in case it proves to start with a header.
	longestUnknown = 1 << 20
)

// headers keeps the header that each process prints only once: that of the first
// result which has any lines. A line of a later one is dropped if it is the same.
type headers struct {
	delimiter []byte
	declared  bool // so the lines need not be the same

	// The header may be out before its length is known. It is then at the start of
	// what an earlier run wrote, followed by what this one has.
	earlier func() (io.ReadCloser, error)
	start   []byte

	lines int           // that were kept
	bytes int64         // in those
	kept  []fingerprint // of each, unless declared

	// Of the current result:
	first   bool   // its header is the one that is kept
	left    int    // lines that may be header
	index   int    // of the current line
	line    []byte // its start until that is judged, and then only enough to find its end
	judged  bool
	dropped bool
}

// open starts a result, whose first lines are a header.
func (h *headers) open(lines int) error {
	if h.lines == 0 && lines > 0 {
		if err := h.recall(lines); err != nil {
			return err
		}
	}
	if h.first, h.index, h.left = h.lines == 0, 0, lines; !h.first {
		h.left = min(lines, h.lines)
	}
	return nil
}

// recall learns the header from the output so far, if there is any.
func (h *headers) recall(lines int) (err error) {
	output := io.NopCloser(io.MultiReader())
	if h.earlier != nil {
		if output, err = h.earlier(); err != nil {
			return err
		}
	}
	defer output.Close()
	all := io.MultiReader(output, bytes.NewReader(h.start))
	h.earlier, h.start, h.first, h.left, h.index = nil, nil, true, lines, 0
	defer h.close()
	for text := make([]byte, bufferSize); h.pending() && err == nil; {
		var n int
		n, err = all.Read(text)
		h.take(text[:n])
	}
	if errors.Is(err, io.EOF) || !h.pending() {
		return nil
	}
	return err
}

// wants reports whether take must see the next bytes of the result.
func (h *headers) wants() bool { return h.pending() || h.lines == 0 && len(h.start) < longestUnknown }

// pending reports whether the next bytes of the result may be header.
func (h *headers) pending() bool { return h.left > 0 }

// take takes any header from the start of text. It returns what to write in place
// of the bytes that it used.
func (h *headers) take(text []byte) (write []byte, used int) {
	if !h.pending() && h.wants() {
		h.start = append(h.start, text[:min(len(text), longestUnknown)]...)
	}
	for h.pending() && used < len(text) {
		part := text[used:]
		if i := bytes.IndexByte(part, h.delimiter[len(h.delimiter)-1]); i >= 0 {
			part = part[:i+1]
		}
		if !h.judged {
			part = part[:min(len(part), longestLine-len(h.line))]
		}
		h.line, used = append(h.line, part...), used+len(part)
		ended := bytes.HasSuffix(h.line, h.delimiter)
		if !h.judged && !ended && len(h.line) < longestLine {
			continue
		}
		if !h.judged {
			h.judged, h.dropped, part = true, h.judge(), h.line
		}
		if !h.dropped {
			write = append(write, part...)
		}
		if h.first {
			h.bytes += int64(len(part))
		}
		h.line = h.line[:copy(h.line, h.line[max(len(h.line)-len(h.delimiter), 0):])]
		if ended {
			h.line, h.judged, h.index, h.left = h.line[:0], false, h.index+1, h.left-1
		}
	}
	return write, used
}

// judge reports whether to drop the current line. After one that differs, the rest are data.
func (h *headers) judge() (drop bool) {
	switch {
	case h.first:
		if h.lines++; !h.declared {
			h.kept = append(h.kept, fingerprint{maphash.Bytes(seed, h.line), undated(h.line)})
		}
		return false
	case h.declared, h.kept[h.index].matches(h.line):
		return true
	}
	h.left = 1
	return false
}

// close ends a result, and returns what is still to write of a line that did not end.
func (h *headers) close() (write []byte) {
	if !h.judged && len(h.line) > 0 && (h.first || !h.judge()) {
		write = h.line
	}
	h.line, h.judged, h.left = nil, false, 0
	return write
}

// A fingerprint stands for a line.
type fingerprint struct{ exact, undated uint64 }

var seed = maphash.MakeSeed()

func (f fingerprint) matches(line []byte) bool {
	return f.exact == maphash.Bytes(seed, line) || f.undated == undated(line)
}

// dated matches a number with its padding, and the name of a day or a month.
var dated = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(` *\d+|\b(?:[AP]M|Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b`)
})

func undated(line []byte) uint64 {
	return maphash.Bytes(seed, dated().ReplaceAllLiteral(line, []byte{0}))
}
