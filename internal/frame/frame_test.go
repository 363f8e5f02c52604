package frame

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

// reencode decodes data and encodes the frames again, up to the first error.
func reencode(data []byte) (out []byte, err error) {
	r := NewReader(iotest.HalfReader(bytes.NewReader(data)))
	for {
		kind, _, err := r.Next()
		if err != nil {
			return out, err
		}
		payload, err := r.Payload()
		if err != nil {
			return out, err
		}
		out = Append(out, kind, payload)
	}
}

func TestOnlyWholeFramesEndCleanly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var wire []byte
		ends := map[int]bool{0: true}
		for range rapid.IntRange(0, 5).Draw(t, "frames") {
			payload := rapid.SliceOf(rapid.SampledFrom(Append(nil, Stop, nil))).Draw(t, "payload")
			wire = Append(wire, rapid.SampledFrom([]Kind{Data, End, Stop}).Draw(t, "kind"), payload)
			ends[len(wire)] = true
		}
		cut := rapid.IntRange(0, len(wire)).Draw(t, "cut")
		out, err := reencode(wire[:cut])
		if ends[cut] != errors.Is(err, io.EOF) || ends[cut] != (len(out) == cut) {
			t.Fatalf("%q cut at %d gave %q, %v", wire, cut, out, err)
		}
	})
}

func TestNextSkipsAnUnreadPayload(t *testing.T) {
	r := NewReader(bytes.NewReader(Append(Append(nil, Data, []byte("skipped")), Stop, nil)))
	for _, want := range []Kind{Data, Stop} {
		if kind, _, err := r.Next(); kind != want || err != nil {
			t.Fatalf("Next = %c, %v; want %c", kind, err, want)
		}
	}
}

func TestTextIsNoFrame(t *testing.T) {
	if _, err := reencode([]byte("Hello from the login node\n")); !errors.Is(err, ErrMalformed) {
		t.Fatalf("got %v, want ErrMalformed", err)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(Append(Append(nil, Data, []byte("a\n")), End, nil))
	f.Add([]byte("D\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		out, err := reencode(data)
		if !bytes.HasPrefix(data, out) || errors.Is(err, io.EOF) != (len(out) == len(data)) {
			t.Fatalf("%q decoded to %q, %v", data, out, err)
		}
	})
}
