package cmd

import (
	"fmt"
	"strconv"
	"time"
)

// plural returns "1 batch" or "1,200 batches".
func plural[T int | int64](n T, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits + " " + many
}

// scaled returns n to two or three figures, in the largest unit that suits.
// Each unit is step times the one before it, and the first counts whole things.
func scaled(n, step float64, units ...string) string {
	i := 0
	for ; n >= 999.5 && i < len(units)-1; i++ {
		n /= step
	}
	if i > 0 && n < 99.95 {
		return fmt.Sprintf("%.1f%s", n, units[i])
	}
	return fmt.Sprintf("%.0f%s", n, units[i])
}

func roughCount(n float64) string { return scaled(n, 1000, "", "k", "M", "G", "T") }

func roughSize(n int64) string {
	return scaled(float64(n), 1024, " B", " KiB", " MiB", " GiB", " TiB")
}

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
