//go:build !linux

package main

import "time"

// Without /proc, memory and CPU time are reported as not measured.

func ownCPU(int) (time.Duration, bool) { return 0, false }

func processTree(root int) []int { return []int{root} }

func watchMemory(int) (peak func() int64) { return func() int64 { return 0 } }
