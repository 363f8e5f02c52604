// Package wait waits for something with a time limit.
package wait

import "time"

// Within reports whether done is closed, or is before limit has passed.
func Within(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
