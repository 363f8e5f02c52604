package checkpoint

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/draft"
)

const (
	bufferSize = 64 << 10
	// slack is how much of a log may always be spent before it is rewritten.
	slack = 1 << 20
)

// A File is a checkpoint. Only one process at a time may use it. Add may be
// called from any goroutine once Rewrite has succeeded; the rest, from one at a time.
type File struct {
	path   string
	loaded *os.File // which the results that were loaded refer to

	mu sync.Mutex
	contents
}

// Path returns the name of the checkpoint that belongs to an output file.
func Path(output string) string { return output + ".gomap" }

// New returns the checkpoint of a job that has none yet.
func New(path string) *File { return &File{path: path} }

// Load reads a checkpoint, and changes nothing. The error matches
// [fs.ErrNotExist] if there is none, and [ErrDamaged] if it cannot be trusted.
func Load(path string) (*File, State, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // or a FIFO of that name would hold us up
	if err != nil {
		return nil, State{}, err
	}
	head := make([]byte, headSize)
	n, _ := io.ReadFull(file, head) // one that is short has no valid checksum
	f := &File{path: path, loaded: file, contents: contents{file: file}}
	s, logBytes, err := decodeHead(head[:n])
	if err == nil {
		f.results, err = readLog(file, &s, logBytes)
	}
	if err != nil {
		return nil, State{}, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	f.forget(s)
	return f, s, nil
}

// Remove removes the checkpoint at path, but no other file of that name.
func Remove(path string) error {
	f, _, err := Load(path)
	if err != nil {
		return nil
	}
	return errors.Join(f.Close(), os.Remove(path))
}

// Results returns those that were loaded, oldest first. Call it before Rewrite.
func (f *File) Results() []Result { return slices.Clone(f.results) }

// Clear drops all results. Call it before Rewrite.
func (f *File) Clear() { f.results = nil }

// Drop drops the results that are spent, and returns how many are left.
func (f *File) Drop(spent func(Result) bool) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.results = slices.DeleteFunc(f.results, spent)
	return len(f.results)
}

// Add appends a result. It outlives the process at once, and the machine after
// the next Save.
func (f *File) Add(r Result, output []buffer.Piece) error {
	for _, piece := range output {
		r.Size += piece.Len()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	r.start = f.size
	err := f.append(func(w io.Writer) error { return entry{Result: &r}.appendTo(w, output...) })
	if err == nil {
		r.end = f.size
		f.results, f.head = append(f.results, r), ""
	}
	return err
}

// Save makes s and all results durable. s must have grown out of the state that
// was last saved, and the caller first syncs the files that it vouches for.
func (f *File) Save(s State) error {
	f.mu.Lock()
	changed, err := f.appendLists(s)
	head, before := string(encodeHead(s, f.logBytes)), f.head
	f.head = head
	f.mu.Unlock()
	if err == nil && changed {
		err = f.file.Sync() // before the head vouches for them
	}
	if err == nil && head != before {
		if _, err = f.file.WriteAt([]byte(head), 0); err == nil {
			err = f.file.Sync()
		}
	}
	if err != nil || !f.mostlySpent(s) {
		return err
	}
	return f.Rewrite(s)
}

// mostlySpent reports whether the log is mostly entries that s does not need.
func (f *File) mostlySpent(s State) bool {
	const listItem = 128 // bytes, about
	f.mu.Lock()
	defer f.mu.Unlock()
	f.forget(s)
	needed := int64(listItem * (len(s.Failed) + len(s.Written)))
	for _, r := range f.results {
		needed += r.end - r.start
	}
	if s.Done {
		return f.size-headSize > needed
	}
	return f.size-headSize > 2*needed+slack
}

// Rewrite is Save for any state. It creates the file, or replaces it by one that
// has only what s needs.
func (f *File) Rewrite(s State) error {
	d, err := draft.New(f.path)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	next := contents{file: d.File, size: headSize, buffer: bufio.NewWriterSize(nil, bufferSize), results: slices.Clone(f.results)}
	next.forget(s)
	if err = next.fill(s, f.file); err == nil {
		err = d.Commit()
	}
	if err != nil {
		d.Discard()
		return errors.Join(err, d.Close())
	}
	if f.file != f.loaded {
		err = f.file.Close()
	}
	f.contents = next
	return err
}

// Close releases the file.
func (f *File) Close() (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file != f.loaded {
		err = f.file.Close()
	}
	if f.loaded != nil {
		err = errors.Join(err, f.loaded.Close())
	}
	return err
}
