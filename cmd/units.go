package cmd

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// plural returns "1 batch" or "1,200 batches".
func plural[T int | int64](n T, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return humanize.Comma(int64(n)) + " " + many
}

// roughCount returns "12" or "1.2M".
func roughCount(n float64) string {
	return strings.ReplaceAll(humanize.SIWithDigits(math.Round(n), 1, ""), " ", "")
}

func roughSize(n int64) string { return humanize.IBytes(uint64(n)) }

// roughRate returns a rate in a unit of time in which it is not a fraction.
func roughRate(perSecond float64) string {
	switch {
	case perSecond >= 2 || perSecond == 0:
		return roughCount(perSecond) + "/s"
	case perSecond*60 >= 2:
		return roughCount(perSecond*60) + "/min"
	}
	return roughCount(perSecond*3600) + "/h"
}

func roughTime(d time.Duration) string {
	switch {
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.1fms", d.Seconds()*1000)
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return clockTime(d)
}

// clockTime returns d in whole seconds or, past an hour, minutes.
func clockTime(d time.Duration) string {
	switch s := int64(d.Round(time.Second).Seconds()); {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	default:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	}
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
