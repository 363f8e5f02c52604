package sink

import (
	"errors"
	"testing"

	"github.com/gomap/gomap/pipeline/internal/failure"
)

type writerFunc func(p []byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

func TestNoWriteBeginsAfterOneThatOutlastedTheRun(t *testing.T) {
	var (
		o      *Output
		writes int
	)
	o, err := Open(Options{}, writerFunc(func([]byte) {
		writes++
		o.Detach()
	}))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := o.Write([]byte("buffered")); err != nil {
		t.Fatal(err)
	}
	if _, err := o.Write(make([]byte, bufferSize)); writes != 1 || !errors.Is(err, failure.ErrOver) {
		t.Errorf("got %d writes and %v", writes, err)
	}
}
