package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"
)

// relay serves "bench relay DELAY COMMAND...", a launcher that runs the command
// on this machine behind a link that takes DELAY in each direction.
func relay(args []string) error {
	if len(args) < 2 {
		return errors.New("usage: bench relay DELAY COMMAND [ARG...]")
	}
	delay, err := time.ParseDuration(args[0])
	if err != nil {
		return err
	}
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		defer stdin.Close()
		_ = copyLate(stdin, os.Stdin, delay) // the command stopped reading; its status says why
	}()
	if err := copyLate(os.Stdout, stdout, delay); err != nil {
		return err
	}
	return cmd.Wait()
}

// copyLate copies r to w, holding each piece for delay. It goes on reading
// meanwhile, so the link is long without being narrow.
func copyLate(w io.Writer, r io.Reader, delay time.Duration) error {
	type packet struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan packet, 4096)
	var readErr error
	go func() {
		defer close(inFlight)
		buf := make([]byte, 64<<10)
		for readErr == nil {
			var n int
			n, readErr = r.Read(buf)
			inFlight <- packet{bytes.Clone(buf[:n]), time.Now().Add(delay)}
		}
	}()
	for p := range inFlight {
		time.Sleep(time.Until(p.due))
		if _, err := w.Write(p.data); err != nil {
			return err
		}
	}
	if errors.Is(readErr, io.EOF) {
		return nil
	}
	return readErr
}
