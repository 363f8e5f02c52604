package trial

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"slices"
)

// A Request or a Result crosses a link as a line of JSON, and then its Input or Stdout as it
// is. To quote that would take as long as many a command does.

// Overhead is the most that an encoded Result takes, beyond its Stdout.
const Overhead = 4 << 20

// A requestLine starts an encoded Request, which its stream outlasts.
type requestLine struct {
	Limits
	Size int
}

// Encode returns the batch that asks for the trial.
func (r Request) Encode() []byte {
	line, _ := json.Marshal(requestLine{r.Limits, len(r.Input)}) // it is plain data
	return slices.Concat(line, []byte("\n"), r.Input)
}

func readRequest(from *bufio.Reader) (Request, error) {
	var head requestLine
	line, _ := from.ReadBytes('\n') // one that is cut short is no JSON
	if err := json.Unmarshal(line, &head); err != nil {
		return Request{}, err
	}
	r := Request{Limits: head.Limits, Input: make([]byte, head.Size)}
	_, err := io.ReadFull(from, r.Input)
	return r, err
}

func (r Result) encode() []byte {
	line, _ := json.Marshal(r) // it is plain data
	return slices.Concat(line, []byte("\n"), r.Stdout)
}

// DecodeResult reads the result of a trial's batch.
func DecodeResult(encoded []byte) (r Result, _ error) {
	var line []byte
	line, r.Stdout, _ = bytes.Cut(encoded, []byte("\n"))
	err := json.Unmarshal(line, &r)
	return r, err
}
