package compression

import (
	"context"
	"errors"
	"io"
	"os"
)

// Ahead decompresses regular files before they are read, several parts at once. A
// part is a run of members, or a whole file that has only one.
type Ahead struct {
	files  chan *File
	slots  chan struct{} // one for each part that has been started and not yet read
	depth  int           // the chunks that a part may hold
	cancel context.CancelFunc
}

// ReadAhead starts on the files, with up to parallel parts at once and about so
// many bytes of memory for their contents. Close it, and each File.
func ReadAhead(paths []string, parallel int, memory int64) *Ahead {
	ctx, cancel := context.WithCancel(context.Background())
	a := &Ahead{
		files: make(chan *File, parallel), slots: make(chan struct{}, parallel),
		depth: int(max(memory/int64(parallel)/chunkSize, 1)), cancel: cancel,
	}
	go func() {
		for _, path := range paths {
			f := &File{ahead: a, kind: ByName(path), parts: make(chan *part, parallel)}
			f.file, f.err = os.Open(path)
			open, closeFile := context.WithCancel(ctx)
			context.AfterFunc(open, func() { _ = f.file.Close() }) // it was only read, and nil is harmless
			divided, stopParts := context.WithCancel(open)
			f.close, f.stopParts = closeFile, stopParts
			select {
			case a.files <- f:
				f.divide(divided)
			case <-ctx.Done():
				return
			}
		}
	}()
	return a
}

// Next returns the next of the files. The one before it must have been closed.
func (a *Ahead) Next() *File { return <-a.files }

// Close stops the goroutines, and does not wait for them.
func (a *Ahead) Close() { a.cancel() }

// A File is the contents of one file, read as with [NewReader].
type File struct {
	ahead            *Ahead
	kind             Kind
	file             *os.File
	parts            chan *part
	close, stopParts context.CancelFunc

	part   *part
	taken  int64 // bytes of it
	chunk  *chunk
	offset int64
	rest   io.ReadCloser // unless nil, it replaces the parts
	err    error
}

// divide starts the parts of f as slots come free.
func (f *File) divide(ctx context.Context) {
	defer close(f.parts)
	for start := int64(0); start != endOfFile && f.file != nil; {
		select {
		case f.ahead.slots <- struct{}{}:
		case <-ctx.Done():
			return
		}
		p := &part{start: start, end: nextMember(f.kind, f.file, start+shortestPart), chunks: make(chan *chunk, f.ahead.depth)}
		go p.decode(ctx, f.kind, f.file)
		f.parts <- p // it has room for as many as there are slots
		start = p.end
	}
}

// Offset returns about how much of the compressed file has been read.
func (f *File) Offset() int64 { return f.offset }

// Read fills p, unless the file ends or fails first.
func (f *File) Read(p []byte) (n int, err error) {
	for n < len(p) && f.err == nil {
		var more int
		switch {
		case f.rest != nil:
			more, f.err = f.rest.Read(p[n:])
		case f.chunk != nil:
			more = copy(p[n:], f.chunk.data)
			if f.chunk.data, f.taken = f.chunk.data[more:], f.taken+int64(more); len(f.chunk.data) == 0 {
				chunks.Put(f.chunk)
				f.chunk = nil
			}
		default:
			f.err = f.nextChunk()
		}
		n += more
	}
	return n, f.err
}

func (f *File) nextChunk() error {
	if f.part == nil {
		if f.part, f.taken = <-f.parts, 0; f.part == nil {
			return os.ErrClosed
		}
	}
	if f.chunk = <-f.part.chunks; f.chunk != nil {
		f.offset = f.chunk.offset
		return nil
	}
	ended := f.part
	f.part = nil
	<-f.ahead.slots
	switch {
	case ended.end == endOfFile:
		return ended.err
	case errors.Is(ended.err, io.EOF):
		return nil
	}
	return f.readOnFrom(ended.start)
}

// readOnFrom decodes the rest of the file in one go, after a part failed. Either it
// ended inside a member, or this meets the same fault.
func (f *File) readOnFrom(start int64) (err error) {
	f.dropParts()
	if f.rest, err = NewReader(f.kind, io.NewSectionReader(f.file, start, endOfFile-start)); err == nil {
		_, err = io.CopyN(io.Discard, f.rest, f.taken)
	}
	return err
}

// dropParts gives up the slots of f.
func (f *File) dropParts() {
	f.stopParts()
	if f.part != nil {
		f.part = nil
		<-f.ahead.slots
	}
	for range f.parts {
		<-f.ahead.slots
	}
}

// Close lets the files after f go on.
func (f *File) Close() error {
	defer f.close()
	if f.dropParts(); f.rest != nil {
		return f.rest.Close()
	}
	return nil
}
