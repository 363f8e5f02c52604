package buffer

// Loans are the pieces of a stream whose pages will come back from the pipes that they are
// lent to. Their memory is then used again, which spares clearing fresh pages for all input.
type Loans struct {
	out []loan
	end int64 // of the stream so far
}

type loan struct {
	Piece
	end int64
}

// Add takes the next piece of the stream, holds on to its memory, and returns it as a loan.
func (l *Loans) Add(p Piece) Piece {
	if l.end += int64(p.size); p.block != nil && p.block.mapped {
		l.out, p.onLoan = append(l.out, loan{p.Hold(), l.end}), true
	}
	return p
}

// Repay lets go of the pieces within the first n bytes, which have been copied out of the pipes.
func (l *Loans) Repay(n int64) {
	for ; len(l.out) > 0 && l.out[0].end <= n; l.out = l.out[1:] {
		l.out[0].Release()
	}
}

// WriteOff lets go of all, whose pages may yet be read.
func (l *Loans) WriteOff() {
	for _, p := range l.out {
		p.block.lent.Store(true)
	}
	l.Repay(l.end)
}

// Restart writes off what is out, and takes the next piece to follow n bytes.
func (l *Loans) Restart(n int64) {
	l.WriteOff()
	l.end = n
}
