package serve

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
)

// request returns the watch for a request to give back input. Each is a byte on the
// worker's stdin, since the link may be full; see supervise.Reclaimer.
func (f *feeder) request() fdio.Watch {
	if f == nil || f.fault != nil {
		return fdio.None.Bytes()
	}
	return f.requests.Bytes()
}

// takeRequests takes those that wait, and notes if none can come.
func (f *feeder) takeRequests() {
	if f.requests.Readable(0) {
		if _, err := f.requests.Read(make([]byte, max(f.requests.Pending(), 1))); err != nil {
			f.requests = fdio.None
		}
	}
}

// mayKnowEnd reports whether the command may have seen the hang-up of its stdin. An event
// loop, such as Node's, then takes the next short read for the last, so it must get no pause.
func (f *feeder) mayKnowEnd() bool {
	flags, _ := unix.FcntlInt(uintptr(f.stdin), unix.F_GETFL, 0) // it is open, and the command shares them
	return f.pipe == fdio.None && flags&unix.O_NONBLOCK != 0
}

// giveBack drops all that the command has not read, and feeds it what the coordinator
// sends instead. The command only sees a pause. An error is one of the link.
func (f *feeder) giveBack() error {
	if f.takeRequests(); f.requests == fdio.None || f.mayKnowEnd() {
		return nil
	}
	// The pipe may have been closed. With a writer again, it cannot end in mid-record.
	pipe, err := reopen(f.stdin)
	if err != nil {
		f.requests = fdio.None
		return nil //nolint:nilerr // the batch just stays whole
	}
	f.closePipe()
	f.pipe = pipe

	// One read holds the pipe's lock until it is empty, so the command gets no byte after a gap.
	dropped, err := syscall.Read(int(pipe), make([]byte, pipe.Pending()))
	if err != nil && !errors.Is(err, syscall.EAGAIN) {
		return err
	}
	f.earlier += f.w.Written() - int64(max(dropped, 0))
	f.w, f.part, f.full, f.ended = fdio.NewWriter(pipe, f.capacity), nil, 0, false
	if err := f.out.Unread(f.earlier); err != nil {
		return err
	}
	f.ranges.truncate(f.earlier)
	nul, err := f.in.AwaitResume()
	f.nul = f.nul || nul // it may have been read
	return err
}
