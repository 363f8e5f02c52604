//go:build !linux

package supervise

func continueForks(int) {}
