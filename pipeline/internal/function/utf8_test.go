package function

import (
	"encoding/json"
	"strings"
	"testing"
)

type (
	named struct {
		Name    string
		Raw     json.RawMessage
		Bytes   []byte
		Skipped string `json:"-"`
		hidden  string
	}
	embedding struct{ named }
	asText    struct{ text string }
	ring      struct {
		Name string
		Next *ring
	}
)

func (t asText) MarshalText() ([]byte, error) { return []byte(t.text), nil }
func (r *ring) MarshalJSON() ([]byte, error)  { return json.Marshal(r.Name) }

func encode[T any](v T) error {
	_, err := defaultCodec[T]().Append(nil, v)
	return err
}

func TestAStringThatJSONWouldChangeIsAnError(t *testing.T) {
	const latin = "caf\xe9"
	for name, err := range map[string]error{
		"field":    encode(named{Name: latin}),
		"embedded": encode(&embedding{named{Name: latin}}),
		"element":  encode([]string{"a", latin}),
		"key":      encode(map[string]int{latin: 1}),
		"value":    encode(map[int][1]string{1: {latin}}),
		"text":     encode([]asText{{latin}}),
	} {
		if err == nil || !strings.Contains(err.Error(), `"caf\xe9", which is not UTF-8`) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestARealReplacementCharacterPasses(t *testing.T) {
	cycle := &ring{Name: "\ufffd"}
	cycle.Next = cycle
	for name, err := range map[string]error{
		"in a string":         encode([]string{"\ufffd", `\ufffd`}),
		"in raw JSON":         encode(named{Raw: json.RawMessage(`[ "\ufffd" ]`)}),
		"beside other bytes":  encode(named{Name: "\ufffd", Bytes: []byte{0xe9}, Skipped: "\xe9", hidden: "\xe9"}),
		"in a cycle of links": encode(cycle),
	} {
		if err != nil {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
