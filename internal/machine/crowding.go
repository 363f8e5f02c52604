package machine

import (
	"fmt"
	"os"
	"runtime"
)

// Crowding returns about how many times slower other programs make this one at this
// moment. Two threads for each CPU are taken to be its own.
func Crowding() int {
	var averages [3]float64
	var runnable int
	text, _ := os.ReadFile("/proc/loadavg") // only Linux tells
	_, _ = fmt.Sscanf(string(text), "%f %f %f %d/", &averages[0], &averages[1], &averages[2], &runnable)
	return max(runnable/(2*runtime.NumCPU()), 1)
}
