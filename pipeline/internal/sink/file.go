package sink

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/compression"
	"github.com/gomap/gomap/internal/draft"
	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// bufferSize is how much gathers before a write. Larger pieces go by themselves.
const bufferSize = 32 << 10

// A File is somewhere that a run writes: its output, or its rejects. The exported
// methods do nothing on a nil File.
type File struct {
	name    string
	path    string   // empty for the caller's writer
	file    *os.File // nil for a writer that is no file
	regular bool
	pipe    bool

	draft    *draft.File // if file is to replace the one at path
	replaced *os.File    // that one, which stays locked meanwhile

	direct io.Writer     // for large pieces
	small  *bufio.Writer // in front of direct
	zip    *compression.Writer
	gate   plainOnly // before zip

	mark     *marker // with Resume
	plain    int64   // bytes written, before compression
	ended    bool    // by an earlier run, and not added to since
	detached atomic.Bool
}

// A marker keeps the length and checksum of what has reached a file.
type marker struct {
	to io.Writer
	checkpoint.Mark
}

func (m *marker) Write(p []byte) (int, error) {
	n, err := m.to.Write(p)
	m.Bytes, m.CRC = m.Bytes+int64(n), crc32.Update(m.CRC, crc32.IEEETable, p[:n])
	return n, err
}

// wrap returns the caller's writer as a File. One that is a file is written
// through a descriptor of our own, which the caller cannot close or reuse.
func wrap(w io.Writer) (*File, error) {
	f := &File{name: "the output"}
	theirs, isFile := w.(*os.File)
	if !isFile {
		f.direct = detachable{cmp.Or(w, io.Discard), &f.detached}
		f.small = bufio.NewWriterSize(f.direct, bufferSize)
		return f, nil
	}
	ours, err := duplicate(theirs)
	if err != nil {
		return nil, f.explain(err)
	}
	f.use(ours)
	return f, nil
}

func duplicate(file *os.File) (*os.File, error) {
	if wasClosed(file) {
		return os.Open(os.DevNull) // so that writing fails, as it should have
	}
	fd, err := unix.FcntlInt(uintptr(fdio.Of(file)), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), file.Name()), nil
}

// open opens and locks a file, and leaves its contents alone.
func open(path string, marked bool) (*File, error) {
	f := &File{name: failure.Name(path), path: path}
	if marked {
		f.mark = &marker{}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, f.explain(err)
	}
	if f.use(file); f.regular && !lock(file) {
		return nil, errors.Join(fmt.Errorf("another gomap is writing %s", f.name), f.close())
	}
	return f, nil
}

// lock reports whether no other run has file. A file system without locks gives
// another error, and we do without.
func lock(file *os.File) bool {
	return !errors.Is(unix.Flock(int(fdio.Of(file)), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// use makes f write to file.
func (f *File) use(file *os.File) {
	info, err := file.Stat()
	fd := fdio.Of(file)
	capacity := fd.Grow(span.Size)
	f.file, f.regular, f.pipe = file, err == nil && info.Mode().IsRegular(), capacity > 0
	if f.direct = fdio.NewWriter(fd, capacity); f.mark != nil {
		f.mark.to, f.direct = f.direct, f.mark
	}
	if kind := compression.ByName(f.path); kind != compression.None {
		f.zip = compression.NewWriter(kind, f.direct, machine.CPUs())
		f.gate.to, f.gate.kind, f.direct = f.zip, kind, &f.gate
	}
	f.small = bufio.NewWriterSize(f.direct, bufferSize)
}

// Redraft makes f, to which nothing has been written, write a new file that is to
// take the place of the old. Unless it is staged, closing f discards it.
func (f *File) Redraft() (err error) {
	if f == nil {
		return nil
	}
	if f.draft, err = draft.New(f.path); err != nil {
		return f.explain(err)
	}
	lock(f.draft.File)
	f.replaced = f.file
	f.use(f.draft.File)
	return nil
}

// Stage readies the new file for [draft.Install].
func (f *File) Stage() error {
	if f == nil {
		return nil
	}
	err := f.draft.Stage()
	if err == nil {
		f.draft = nil
	}
	return f.explain(err)
}

// Cut cuts a regular file back to a mark, and goes on from there.
func (f *File) Cut(to checkpoint.Mark) error {
	if f == nil || !f.regular || f.path == "" {
		return nil
	}
	if f.mark != nil {
		f.mark.Mark = to
	}
	if f.zip != nil && to.Bytes > 0 {
		f.zip.Continue()
		f.gate.past = true
	}
	if f.size() != to.Bytes {
		if err := f.file.Truncate(to.Bytes); err != nil {
			return f.explain(err)
		}
	}
	_, err := f.file.Seek(to.Bytes, io.SeekStart)
	return f.explain(err)
}

func (f *File) size() int64 {
	info, err := f.file.Stat()
	if err != nil {
		return -1
	}
	return info.Size()
}

func (f *File) write(p []byte) error { return f.writePiece(buffer.Static(p)) }

func (f *File) writePiece(piece buffer.Piece) error {
	w := io.Writer(f.small)
	if piece.Len() > f.small.Available() {
		if err := f.flush(); err != nil {
			return err
		}
		if piece.Len() >= bufferSize {
			w = f.direct
		}
	}
	n, err := piece.WriteTo(w)
	f.plain, f.ended = f.plain+n, f.ended && n == 0
	return f.explain(err)
}

// flush comes before every write that leaves the process.
func (f *File) flush() error {
	switch {
	case f == nil:
		return nil
	case f.detached.Load():
		return failure.ErrOver
	}
	return f.explain(f.small.Flush())
}

// Mark writes out all that is buffered, and returns a mark that the file can
// later be cut to.
func (f *File) Mark() (checkpoint.Mark, error) {
	if f == nil {
		return checkpoint.Mark{}, nil
	}
	err := f.flush()
	if err == nil && f.zip != nil {
		err = f.explain(f.zip.Flush())
	}
	return f.mark.Mark, err
}

// Sync makes what has been marked durable. It may be called during any method but close.
func (f *File) Sync() error {
	if f == nil {
		return nil
	}
	return f.explain(f.file.Sync())
}

// End writes all that is buffered, and leaves a compressed file valid.
func (f *File) End() error {
	if f == nil {
		return nil
	}
	err := f.flush()
	if f.zip != nil && !f.ended {
		err = cmp.Or(err, f.explain(f.zip.Close()))
	}
	f.zip = nil
	return err
}

// close reports the errors that NFS and quotas keep until then.
func (f *File) close() error {
	if f == nil || f.file == nil {
		return nil
	}
	if f.draft != nil {
		f.draft.Discard()
	}
	if f.replaced != nil {
		defer f.replaced.Close()
	}
	return f.explain(f.file.Close())
}

func (f *File) explain(err error) error {
	_, unreadable := errors.AsType[*buffer.ReadError](err)
	switch {
	case err == nil, unreadable, errors.Is(err, failure.ErrOver):
		return err
	case errors.Is(err, syscall.EPIPE):
		return failure.ErrReaderLeft
	}
	return failure.Cannot("write", f.name, err)
}
