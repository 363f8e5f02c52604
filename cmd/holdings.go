package cmd

import (
	"fmt"
	"slices"

	"github.com/gomap/gomap/pipeline"
)

// holdingLines is the answer to SIGUSR1: what each worker is doing, by slot.
func holdingLines(holdings []pipeline.Holding) []string {
	if len(holdings) == 0 {
		return []string{"no worker is running"}
	}
	slices.SortFunc(holdings, func(a, b pipeline.Holding) int { return a.Slot - b.Slot })
	var lines []string
	for _, h := range holdings {
		who := fmt.Sprintf("slot %d (pid %d)", h.Slot, h.PID)
		if h.Node != "" {
			who += " on " + h.Node
		}
		if h.Where == "" {
			lines = append(lines, who+" is idle")
		} else {
			lines = append(lines, fmt.Sprintf("%s has held %s for %s", who, h.Where, roughTime(h.For)))
		}
	}
	return lines
}
