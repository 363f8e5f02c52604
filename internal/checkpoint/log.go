package checkpoint

import (
	"bufio"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sort"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/fingerprint"
)

// A Result is what a finished batch gave, while it waits for its turn.
type Result struct {
	Stretch
	Of          string `json:"of,omitempty"`           // which output it is for, if there are many
	Status      int    `json:"status,omitempty"`       // that it succeeded with
	Error       *Error `json:"error,omitempty"`        // unless it did
	Header      []byte `json:"header,omitempty"`       // of the whole output, if that is apart from the results
	HeaderLines int    `json:"header-lines,omitempty"` // at the start of its own
	Redone      bool   `json:"redone,omitempty"`       // it is to replace a [Failure]
	Size        int    `json:"size"`                   // of its output

	Files fingerprint.Set `json:"files,omitempty"` // that its job was given, if there are many outputs

	// Output is set by [Load], and is valid until the File is closed.
	Output buffer.Piece `json:"-"`

	start, end int64 // of its entry in the file
}

// An Error is why a batch failed.
type Error struct {
	Status int    `json:"status"`
	What   string `json:"what"`
	Where  string `json:"where,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// An entry of the log is a line of JSON that has one of these fields, then the
// output if it is a result, and then a line with the checksum of both.
type entry struct {
	Result  *Result   `json:"result,omitempty"`
	Failed  *Failure  `json:"failed,omitempty"`
	Written []Stretch `json:"written,omitempty"` // in place of any before
}

// appendTo adds e to the log that w ends.
func (e entry) appendTo(w io.Writer, output ...buffer.Piece) error {
	var sum Checksum
	both := io.MultiWriter(w, &sum)
	if err := json.NewEncoder(both).Encode(e); err != nil {
		return err
	}
	for _, piece := range output {
		if _, err := piece.WriteTo(both); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(w, trailerLayout, uint32(sum))
	return err
}

// readLog completes s from the log of file, and returns its results. The first
// logBytes must be intact. Whatever follows may have been cut off at any point,
// and only its results count.
func readLog(file *os.File, s *State, logBytes int64) (results []Result, err error) {
	log := bufio.NewReaderSize(file, bufferSize)
	for at := int64(headSize); ; {
		vouched := at < headSize+logBytes
		e, size, intact := readEntry(log)
		switch {
		case !intact && vouched:
			return nil, ErrDamaged
		case !intact:
			// What has joined the prefix since the last list was written is no longer apart.
			s.Written = s.Written[sort.Search(len(s.Written), func(i int) bool { return s.Written[i].Offset >= s.Prefix.Bytes }):]
			return results, nil
		case e.Result != nil:
			r := *e.Result
			r.start, r.end = at, at+size
			r.Output = buffer.Range(file, r.end-int64(trailerSize+r.Size), r.Size)
			results = append(results, r)
		case !vouched:
		case e.Failed != nil:
			s.Failed = append(s.Failed, *e.Failed)
		default:
			s.Written = e.Written
		}
		at += size
	}
}

func readEntry(log *bufio.Reader) (e entry, size int64, intact bool) {
	line, err := log.ReadBytes('\n')
	if err != nil || json.Unmarshal(line, &e) != nil {
		return e, 0, false
	}
	sum := Checksum(crc32.ChecksumIEEE(line))
	if e.Result != nil {
		size, _ = io.CopyN(&sum, log, int64(e.Result.Size)) // if it is short, the trailer is missing
	}
	trailer, _ := log.ReadSlice('\n')
	return e, size + int64(len(line)+trailerSize), string(trailer) == fmt.Sprintf(trailerLayout, uint32(sum))
}
