package check

import (
	"bytes"
	"context"
	"slices"
)

// Most filters print as they read. The first process then shows the output for A, and that
// this does not depend on all of the input, so one trial does the work of compareMany's three.

// agreesWithRun finds that w agrees on p, if the first process bears that out. Otherwise w is
// still untried.
func (e *exam) agreesWithRun(ctx context.Context, w *way, p pair) (finding, error) {
	if !w.firstTested || len(e.Streamed()) == 0 {
		return finding{}, nil
	}
	r, err := e.try(ctx, w.Prefix, slices.Concat(p.turned(), p.doubled(w.Stride)))
	head, body := e.cutLines(r.Stdout, w.Drop)
	ofBA, ofDoubled := body[:len(body)/4], body[len(body)/2:]
	r.Stdout = r.Stdout[:len(r.Stdout)-len(ofDoubled)]
	f := e.screen(w, r)
	ownHead, own := e.cutLines(e.Streamed(), w.Drop)
	if f.kind != agrees || !e.isDoubled(ofDoubled, ofBA) || !bytes.Equal(head, ownHead) || !goesOnFrom(ofBA, own) {
		return finding{}, err
	}
	f.repeats = true
	return f, err
}

// goesOnFrom reports whether the output for BA ends with as much of own as A may have given.
func goesOnFrom(ofBA, own []byte) bool {
	least := len(ofBA) / 3 // A has half of the records
	if least == 0 || len(own) < least {
		return false
	}
	at := bytes.Index(ofBA, own[:least])
	return at >= 0 && bytes.HasPrefix(own, ofBA[at:])
}
