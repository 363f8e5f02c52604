package main

import (
	"bufio"
	"context"
	"fmt"
	"time"
)

const (
	liveLines = 40
	// livePause lets the command go idle between lines, as it would under tail -f.
	livePause = 10 * time.Millisecond
	// livePatience is ample for every line, if the contender passes them on at all.
	livePatience = 3 * time.Second
)

// timeLines sends lines one at a time through a command that echoes them, and
// returns the median time to the reply. The first line, which pays for
// start-up, is left out.
func (t *trial) timeLines(ctx context.Context) (sample, error) {
	g, err := newGroup(ctx, livePatience)
	if err != nil {
		return sample{}, err
	}
	defer g.close()
	stdin, feed, err := blockingPipe()
	if err != nil {
		return sample{}, err
	}
	defer feed.Close()
	cmd, err := g.startPiped(t.argv, stdin)
	if err != nil {
		return sample{}, err
	}

	replies := bufio.NewReader(g.outputs[0])
	var times []time.Duration
	for i := range 1 + liveLines {
		line := fmt.Sprintf("line %d\n", i)
		start := time.Now()
		if _, err := feed.WriteString(line); err != nil {
			return sample{}, g.explain(err)
		}
		reply, _ := replies.ReadString('\n') // after an error it cannot equal line
		times = append(times, time.Since(start))
		switch {
		case reply == line:
			time.Sleep(livePause)
		case !g.expired():
			return sample{}, g.explain(fmt.Errorf("answered %q with %q", line, reply))
		case i == 0:
			return sample{}, cutOff(livePatience)
		default:
			return sample{}, fmt.Errorf("answered only %d lines in %v", i, livePatience)
		}
	}
	feed.Close()
	return sample{time: median(times[1:])}, g.explain(g.wait(cmd))
}
