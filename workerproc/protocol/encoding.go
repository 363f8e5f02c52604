package protocol

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gomap/gomap/internal/frame"
)

const (
	// LargestData bounds a data frame, and so the memory that one needs.
	LargestData = 1 << 20
	// gathered is the size up to which payloads are copied so as to share a
	// system call with their neighbours.
	gathered = 16 << 10
)

type beginHead struct {
	Number int64
	Watch  bool
	Trial  bool
}

type fileRange struct {
	File   int32
	Offset int64
	Size   int32
}

type fixedSize interface {
	beginHead | fileRange | Outcome | Notice | int64
}

// encode returns a payload: the fields of head, big-endian, and then text.
func encode[T fixedSize](head T, text string) []byte {
	payload, _ := binary.Append(make([]byte, 0, 64+len(text)), binary.BigEndian, head) // T has a fixed size
	return append(payload, text...)
}

func decode[T fixedSize](payload []byte) (head T, text string, err error) {
	n, err := binary.Decode(payload, binary.BigEndian, &head)
	if err != nil {
		return head, "", fmt.Errorf("short frame: %w", err)
	}
	return head, string(payload[n:]), nil
}

func (b Begin) encode() []byte {
	return encode(beginHead{b.Number, b.Watch, b.Trial}, strings.Join(b.Env, "\x00"))
}

func (s Status) encode() []byte {
	return encode(s.Outcome, s.Notes+"\x00"+s.Fault[:min(len(s.Fault), LargestData/2)])
}

func decodeStatus(payload []byte) (Status, error) {
	outcome, text, err := decode[Outcome](payload)
	notes, fault, _ := strings.Cut(text, "\x00")
	return Status{outcome, notes, fault}, err
}

func decodeBegin(payload []byte) (Begin, error) {
	head, env, err := decode[beginHead](payload)
	begin := Begin{Number: head.Number, Watch: head.Watch, Trial: head.Trial}
	if env != "" {
		begin.Env = strings.Split(env, "\x00")
	}
	return begin, err
}

// Messages with much text are JSON, as are those that open a link, which any
// version must be able to read.
type message interface{ Spec | Ready | Job }

func encodeMessage[T message](m T) []byte {
	payload, _ := json.Marshal(m) // all of them are plain data
	return payload
}

func readMessage[T message](r *frame.Reader, want frame.Kind) (m T, err error) {
	payload, err := r.Expect(want)
	if err != nil {
		return m, err
	}
	return m, json.Unmarshal(payload, &m)
}
