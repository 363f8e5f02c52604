package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const (
	behaviourVariable = "SOAK_COMMAND" // holds the command's behaviour, as JSON
	hookVariable      = "SOAK_HOOKED"  // is exported by --worker-init

	// A record with poisonMarker harms the command every time, and one with
	// trapMarker only the first time. Each leaves a file in evidenceDir.
	poisonMarker = "#poison#"
	trapMarker   = "#trap#"
	evidenceDir  = "evidence"

	poisonStatus = 3
	lingering    = 400 * time.Millisecond // longer than gomap waits between checkpoints
	forever      = time.Hour
)

// A behaviour says what the command does.
type behaviour struct {
	Format      string
	Shape       shape
	Flushing    flushing
	Arguments   bool    `json:",omitzero"` // its records are arguments
	Sentinel    *string `json:",omitzero"`
	Terminates  bool    `json:",omitzero"` // it ends its last reply, even if the record had no end
	Splices     bool    `json:",omitzero"` // it copies without reading
	NeedsHook   bool    `json:",omitzero"`
	DawdleEvery uint32  `json:",omitzero"` // about one in so many records is slow
	ReadSize    int     `json:",omitzero"` // the most that it reads at once, so that the rest can go to another
	Poison      harm    `json:",omitzero"`
	Trap        harm    `json:",omitzero"`
}

// flushing is when the command writes its replies.
type flushing string

const (
	eager    flushing = "eager"    // before it waits or comes to harm
	buffered flushing = "buffered" // in blocks, which end anywhere
	hoarding flushing = "hoarding" // at the end of its input
)

// A harm is what a marked record does to the command.
type harm string

const (
	exits       harm = "exit"
	dies        harm = "die"
	freezes     harm = "freeze"
	lingers     harm = "linger"
	killsWorker harm = "kill worker"
	stopsWorker harm = "stop worker"
)

// A command is the process that gomap runs.
type command struct {
	behaviour
	*replier
	pending []byte
}

func runCommand(args []string) error {
	var c command
	if err := json.Unmarshal([]byte(os.Getenv(behaviourVariable)), &c.behaviour); err != nil {
		return fmt.Errorf("%s: %w", behaviourVariable, err)
	}
	c.replier = c.behaviour.replier()
	switch {
	case c.NeedsHook && os.Getenv(hookVariable) == "":
		return errors.New("the command was started without what --worker-init exported")
	case c.Splices:
		return spliceThrough()
	}
	answerAll := c.answerStdin
	if c.Arguments {
		answerAll = func() error { return c.answerArguments(args) }
	}
	if err := answerAll(); err != nil {
		return err
	}
	return c.flush(len(c.pending))
}

func (c *command) answerArguments(args []string) error {
	for _, arg := range args {
		if err := c.answer([]byte(arg + c.format.delimiter)); err != nil {
			return err
		}
	}
	return nil
}

func (c *command) answerStdin() error {
	records := bufio.NewScanner(c)
	records.Buffer(make([]byte, 64<<10), math.MaxInt)
	records.Split(c.format.scan)
	if c.format.header != "" && records.Scan() {
		if records.Text() != c.format.header {
			return fmt.Errorf("the command got %.40q in place of the header", records.Bytes())
		}
		c.pending = append(c.pending, c.format.header...)
	}
	for records.Scan() {
		if err := c.answer(records.Bytes()); err != nil {
			return err
		}
	}
	return records.Err()
}

// Read reads stdin.
func (c *command) Read(p []byte) (int, error) {
	if err := c.flushIfEager(); err != nil {
		return 0, err
	}
	return os.Stdin.Read(p[:min(len(p), cmp.Or(c.ReadSize, len(p)))])
}

func (c *command) answer(rec []byte) error {
	if err := c.react(rec); err != nil {
		return err
	}
	c.pending = c.reply(c.pending, rec)
	if c.Sentinel != nil {
		c.pending = append(c.pending, *c.Sentinel+c.format.delimiter...)
	}
	const block = 8 << 10
	if c.Flushing == buffered {
		return c.flush(len(c.pending) / block * block)
	}
	return nil
}

func (c *command) flushIfEager() error {
	if c.Flushing != eager {
		return nil
	}
	return c.flush(len(c.pending))
}

func (c *command) flush(n int) error {
	if n == 0 {
		return nil
	}
	_, err := os.Stdout.Write(c.pending[:n])
	c.pending = append(c.pending[:0], c.pending[n:]...)
	return err
}

// react does what rec calls for, other than a reply.
func (c *command) react(rec []byte) error {
	sum := crc32.ChecksumIEEE(c.format.unterminated(rec))
	switch {
	case c.Poison != "" && bytes.Contains(rec, []byte(poisonMarker)):
		testify(poisonMarker, sum)
		return c.suffer(c.Poison)
	case c.Trap != "" && bytes.Contains(rec, []byte(trapMarker)) && testify(trapMarker, sum):
		return c.suffer(c.Trap)
	case c.DawdleEvery > 0 && sum%c.DawdleEvery == 0:
		time.Sleep(3 * time.Millisecond)
	}
	return nil
}

// testify notes that a marked record was reached, and reports whether that is new.
func testify(marker string, sum uint32) bool {
	return os.Mkdir(filepath.Join(evidenceDir, fmt.Sprint(marker, sum)), 0o755) == nil
}

// suffer comes to harm, and leaves a child that only gomap can clean up.
func (c *command) suffer(h harm) error {
	if err := errors.Join(c.flushIfEager(), exec.Command(os.Args[0], asIdler).Start()); err != nil {
		return err
	}
	// The parent may have died and been replaced, but the group's leader cannot be.
	worker := syscall.Getpgrp()
	switch h {
	case exits:
		os.Exit(poisonStatus)
	case dies:
		return syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case freezes:
		defer time.Sleep(forever) // gomap continues it, so that TERM can act
		return syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	case lingers:
		time.Sleep(lingering)
	case killsWorker:
		defer time.Sleep(forever)
		return syscall.Kill(worker, syscall.SIGKILL)
	case stopsWorker:
		return syscall.Kill(worker, syscall.SIGSTOP)
	}
	return nil
}
