package compression

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
)

// gzipMembers reads a gzip file a member at a time, to see how it ends. A plain
// file may end after any member, but BGZF must end with an empty one: writers
// emit whole blocks, so one that is killed leaves a file that looks complete.
type gzipMembers struct {
	src      *bufio.Reader
	member   gzip.Reader
	inMember bool
	hasData  bool // the latest member is not empty
}

func (g *gzipMembers) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil {
		if !g.inMember {
			if err := g.nextMember(); err != nil {
				return 0, err
			}
		}
		n, err = g.member.Read(p)
		g.hasData = g.hasData || n > 0
		if errors.Is(err, io.EOF) {
			g.inMember, err = false, nil
		}
	}
	return n, err
}

// Close has nothing to release.
func (g *gzipMembers) Close() error { return nil }

// nextMember opens the next member, or returns io.EOF if the file is complete.
func (g *gzipMembers) nextMember() error {
	if first, err := g.src.Peek(1); errors.Is(err, io.EOF) && g.hasData && isBGZF(g.member.Extra) {
		return fmt.Errorf("BGZF data is %w: it lacks the end-of-file block", errTruncated)
	} else if err != nil {
		return err
	} else if first[0] != 0x1f { // or a few stray bytes would pass for a cut-off header
		return gzip.ErrHeader
	}
	if err := g.member.Reset(g.src); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	g.member.Multistream(false)
	g.inMember, g.hasData = true, false
	return nil
}

// isBGZF reports whether a member's extra field has the subfield "BC".
func isBGZF(extra []byte) bool {
	for len(extra) >= 4 {
		if string(extra[:2]) == "BC" {
			return true
		}
		size := 4 + int(binary.LittleEndian.Uint16(extra[2:]))
		extra = extra[min(size, len(extra)):]
	}
	return false
}
