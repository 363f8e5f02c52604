// Package patience waits for readers that may have stalled, and stops waiting soon after
// a run is interrupted.
package patience

import (
	"context"
	"time"

	"github.com/gomap/gomap/internal/wait"
)

// lastChance is how long a stopped run waits for a reader that does not read.
const lastChance = 250 * time.Millisecond

// Await reports whether done is closed. It waits as long as ctx allows if it is patient, and then briefly.
func Await(ctx context.Context, done <-chan struct{}, patient bool) bool {
	if patient {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
	return wait.Within(done, lastChance)
}
