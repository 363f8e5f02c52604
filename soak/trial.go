package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/checkpoint"
)

const tempDir = "tmp"

// A trial is one run: a scenario, played in a folder of its own.
type trial struct {
	*scenario
	lab    *lab
	number int
	dir    string
	marker marker

	landed     map[string]bool
	transcript strings.Builder
}

func (l *lab) newTrial(n int, s *scenario) *trial {
	dir := l.path(fmt.Sprint("run", n))
	return &trial{scenario: s, lab: l, number: n, dir: dir, marker: marker("SOAK_RUN=" + dir), landed: map[string]bool{}}
}

// run plays and judges run n. An error is the campaign's own, not gomap's.
func (l *lab) run(ctx context.Context, n int) (report, error) {
	t := l.newTrial(n, newScenario(newDice(l.seed, n), l.abilities))
	if l.only == 0 {
		defer func() { _ = os.RemoveAll(t.dir) }()
	}
	if err := t.prepare(); err != nil {
		return report{}, err
	}
	fmt.Fprintln(&t.transcript, t.scenario)
	f, err := t.play(ctx)
	return report{n, slices.Collect(maps.Keys(t.landed)), f, t.transcript.String()}, err
}

func (t *trial) path(name string) string { return filepath.Join(t.dir, name) }

func (t *trial) prepare() error {
	for _, dir := range []string{t.dir, t.path(tempDir), t.path(evidenceDir)} {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		if err := t.give(dir); err != nil {
			return err
		}
	}
	if t.source == fromPipe && t.lab.only == 0 {
		return nil
	}
	for _, file := range t.files {
		data, err := compress(file.name, t.contents(file))
		if err != nil {
			return err
		}
		if err := errors.Join(os.WriteFile(t.path(file.name), data, 0o644), t.give(t.path(file.name))); err != nil {
			return err
		}
	}
	return nil
}

// give hands a file to the user that gomap runs as.
func (t *trial) give(path string) error {
	if !t.unprivileged {
		return nil
	}
	user := stranger(t.number)
	return os.Chown(path, int(user.Uid), int(user.Gid))
}

// play starts gomap once. A job with --resume or --cache is started again while the
// fault lasts, and once more after it, whether or not it had finished.
func (t *trial) play(ctx context.Context) (*finding, error) {
	want := t.expect()
	for round := 1; ; round++ {
		armed := round <= t.rounds
		o, err := t.attempt(ctx, armed)
		if err != nil {
			return nil, err
		}
		if over, err := t.startOver(o); err != nil {
			return nil, err
		} else if over {
			continue
		}
		t.noteLanded(o)
		switch f := cmp.Or(o.finding, t.judge(want, o), t.strayFile()); {
		case f == nil && !armed && t.curable:
			return t.redo(ctx)
		case f != nil, !armed, !t.resume && (!t.cached || t.sink == toAppended || t.sink == toFullDisk || t.leaveAfter > 0):
			return f, nil
		case t.cached:
			t.landed[fromCache] = true
		}
		if t.resume && o.status != want.status {
			t.landed["job resumed"] = true
		}
		if err := t.cutShort(); err != nil {
			return nil, err
		}
	}
}

func (t *trial) noteLanded(o *outcome) {
	for _, name := range t.hardships() {
		t.landed[name] = true
	}
	if o.hit {
		t.landed[t.fault.name] = true
	}
	if o.stalled {
		t.landed["reader stalled"] = true
	}
	if t.reached(poisonMarker) > 0 {
		t.landed[map[harm]string{exits: poisonFault, freezes: stuckFault}[t.command.Poison]] = true
	}
}

// reached counts the records with the given marker that the command has met.
func (t *trial) reached(marker string) int {
	entries, _ := os.ReadDir(t.path(evidenceDir))
	return len(slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !strings.HasPrefix(e.Name(), marker) }))
}

// strayFile looks for a file that nobody asked for.
func (t *trial) strayFile() *finding {
	if entries, _ := os.ReadDir(t.path(tempDir)); len(entries) > 0 {
		return found(leak, "it left %s in TMPDIR", entries[0].Name())
	}
	known := []string{tempDir, evidenceDir, t.output, rejectsName, cacheName}
	if t.resume {
		known = append(known, checkpoint.Path(t.output))
		if t.landed["gomap killed"] { // between naming a draft and renaming it; the next run removes it
			known = append(known, checkpoint.Path(t.output)+".gomap-new")
		}
	}
	for _, file := range t.files {
		known = append(known, file.name)
	}
	entries, _ := os.ReadDir(t.dir)
	for _, entry := range entries {
		if !slices.Contains(known, entry.Name()) {
			return found(leak, "it left the file %s", entry.Name())
		}
	}
	return nil
}
