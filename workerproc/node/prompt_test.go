package node

import (
	"bytes"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomap/gomap/internal/frame"
)

func TestPromptLinkBeatsOnlyInsideAFrame(t *testing.T) {
	first := frame.Append(nil, frame.Chunk, []byte("payload"))
	both := frame.Append(first, frame.Beat, nil)
	for arrived := range len(both) + 1 {
		synctest.Test(t, func(t *testing.T) {
			r, w := io.Pipe()
			defer w.Close()
			var sent bytes.Buffer
			link := newPromptLink(r, &sent)
			go func() { _, _ = io.Copy(io.Discard, link) }()
			_, _ = w.Write(both[:arrived])
			time.Sleep(time.Minute) // on synctest's clock
			synctest.Wait()

			want := frame.Append(nil, frame.Beat, nil)
			if arrived == 0 || arrived == len(first) || arrived == len(both) {
				want = nil
			}
			if !bytes.Equal(sent.Bytes(), want) {
				t.Errorf("after %d bytes it sent %q, want %q", arrived, &sent, want)
			}
		})
	}
}
