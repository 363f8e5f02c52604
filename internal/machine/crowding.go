package machine

import (
	"fmt"
	"os"
	"runtime"
)

// Crowding returns how many other threads want each CPU at this moment, and at least 1.
func Crowding() int {
	var averages [3]float64
	var runnable int
	text, _ := os.ReadFile("/proc/loadavg") // only Linux tells
	_, _ = fmt.Sscanf(string(text), "%f %f %f %d/", &averages[0], &averages[1], &averages[2], &runnable)
	return max((runnable-1)/runtime.NumCPU(), 1)
}
