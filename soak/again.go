package main

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gomap/gomap/internal/checkpoint"
)

const (
	cacheName = "cache"

	cutCheckpoint = "checkpoint cut short"
	cutCache      = "cache cut short"
	redone        = "failures redone"
	fromCache     = "cache used again"
)

// A sequel is what happens to a job's files after a start of gomap.
type sequel struct {
	cut     float64 // unless 0, the share of the checkpoint and of the cache that is left after a fault
	curable bool    // once the job is done, the poison is cured and the failures are redone
}

var damagedCheckpoint = excuse{125, `gomap: cannot resume .* is damaged`}

func (s *scenario) drawSequel(d dice) {
	s.cached = !s.keyed && (s.way == persistent || s.way == each) && d.percent(30)
	s.curable = s.resume && s.keepGoing && s.command.Poison != "" && d.percent(70)
	if d.percent(25) {
		s.cut = d.Float64()
	}
}

// cutShort cuts the checkpoint and the cache short, if that is in the scenario.
func (t *trial) cutShort() error {
	if t.cut == 0 {
		return nil
	}
	for name, path := range map[string]string{cutCheckpoint: checkpoint.Path(t.output), cutCache: filepath.Join(cacheName, "v1", "results.db")} {
		info, err := os.Stat(t.path(path))
		if err == nil {
			t.landed[name], err = true, os.Truncate(t.path(path), int64(t.cut*float64(info.Size())))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// startOver does as gomap advises when it refuses a checkpoint that was cut short,
// and reports whether it has.
func (t *trial) startOver(o *outcome) (bool, error) {
	if !t.landed[cutCheckpoint] || !damagedCheckpoint.fits(o) {
		return false, nil
	}
	return true, errors.Join(os.Remove(t.path(t.output)), os.Remove(t.path(checkpoint.Path(t.output))), os.RemoveAll(t.path(rejectsName)))
}

// redo cures the poison of a finished job, and runs its failures again. The fault
// lasts for the first try, which must leave the old output or the new one.
func (t *trial) redo(ctx context.Context) (*finding, error) {
	before := t.expect()
	t.command.Poison, t.redoing, t.landed[redone] = "", true, true
	if t.strike != nil && !t.strike.atTrap {
		o, err := t.attempt(ctx, true)
		if err != nil || o.finding != nil {
			return o.finding, err
		}
		if f := t.judgeOutput(t.expect(), o, true); f != nil && t.judgeOutput(before, o, true) != nil {
			return f, nil
		}
	}
	return t.lastRound(ctx)
}

// lastRound starts gomap with no fault.
func (t *trial) lastRound(ctx context.Context) (*finding, error) {
	o, err := t.attempt(ctx, false)
	if err != nil {
		return nil, err
	}
	return cmp.Or(o.finding, t.judge(t.expect(), o), t.strayFile()), nil
}
