package pipeline_test

import (
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/gomap/gomap/pipeline"
)

type (
	label string
	point struct {
		X, Y int
		Tags []string
	}
)

func identity[T any](v T) (T, error) { return v, nil }

var (
	sameString = pipeline.Register("same string", identity[string])
	sameLabel  = pipeline.Register("same label", identity[label])
	sameBytes  = pipeline.Register("same bytes", identity[[]byte])
	samePoint  = pipeline.Register("same point", identity[*point])
	sameFloat  = pipeline.Register("same float", identity[float64])
	sameBits   = pipeline.Register("same bits", identity[float64]).WithCodecs(bits{}, bits{})
	badResult  = pipeline.Register("bad result", identity[float64]).WithCodecs(nil, positiveBits{})
)

// bits carries the infinities, which JSON cannot.
type bits struct{}

func (bits) Append(dst []byte, v float64) ([]byte, error) {
	return binary.BigEndian.AppendUint64(dst, math.Float64bits(v)), nil
}

func (bits) Decode(data []byte) (float64, error) {
	return math.Float64frombits(binary.BigEndian.Uint64(data)), nil
}

var errNegative = errors.New("negative")

// positiveBits will not decode a negative number.
type positiveBits struct{ bits }

func (c positiveBits) Decode(data []byte) (float64, error) {
	if data[0]&0x80 != 0 {
		return 0, errNegative
	}
	return c.bits.Decode(data)
}

// wantRoundTrip sends values through Map and through a Pool.
func wantRoundTrip[T any](t *testing.T, f *pipeline.Func[T, T], values ...T) {
	t.Helper()
	mapped, err := collect(pipeline.Map(bounded(t), f, from(values...), pipeline.Options{Workers: 1}))
	must(t, err)
	pooled, err := startPool(t, f, poolOf(1)).Submit(values...).Wait(bounded(t))
	must(t, err)
	if !reflect.DeepEqual(mapped, values) || !reflect.DeepEqual(pooled, values) {
		t.Errorf("sent %#v\nMap gave %#v\nPool gave %#v", values, mapped, pooled)
	}
}

func TestValuesArriveUnchanged(t *testing.T) {
	t.Parallel()
	wantRoundTrip(t, sameString, "", "a\nb", "\x00\xff", "", strings.Repeat("x", 127), strings.Repeat("y", 128), "")
	wantRoundTrip(t, sameLabel, "\xff", "")
	wantRoundTrip(t, sameBytes, nil, []byte{}, []byte{0}, []byte("\n\xff"), nil)
	wantRoundTrip(t, samePoint, nil, &point{}, &point{1, 2, []string{}}, nil)
	wantRoundTrip(t, sameBits, 0.1, math.Inf(1), math.Inf(-1))
}

func TestResultsCanBeKeptAndAppendedTo(t *testing.T) {
	t.Parallel()
	var in [][]byte
	for _, n := range numbers(20_000) {
		in = append(in, []byte(n))
	}
	kept, err := collect(pipeline.Map(bounded(t), sameBytes, from(in...), pipeline.Options{Workers: 2}))
	must(t, err)
	var got []string
	for _, result := range kept {
		got = append(got, string(append(result, "!!!!"...)[:len(result)]))
	}
	wantSame(t, got, numbers(20_000))
}

func TestValueThatCannotBeEncoded(t *testing.T) {
	t.Parallel()
	got, err := collect(pipeline.Map(bounded(t), sameFloat, from(1, math.Inf(1), 3), pipeline.Options{}))
	wantSame(t, got, []float64{1})
	wantError(t, err, pipeline.StatusError, "record 2", "+Inf")

	_, err = startPool(t, sameFloat, poolOf(1)).Submit(1, math.Inf(1)).Wait(bounded(t))
	wantError(t, err, pipeline.StatusError, "record 2", "+Inf")
}

func TestResultThatCannotBeDecoded(t *testing.T) {
	t.Parallel()
	got, err := collect(pipeline.Map(bounded(t), badResult, from(1.0, -2, 3), pipeline.Options{}))
	wantSame(t, got, []float64{1})
	wantIs(t, err, errNegative)

	pool := startPool(t, badResult, poolOf(1))
	_, err = pool.Submit(1, -2).Wait(bounded(t))
	wantIs(t, err, errNegative)
	got, err = pool.Submit(3).Wait(bounded(t))
	must(t, err)
	wantSame(t, got, []float64{3})
}
