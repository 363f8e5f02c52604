//go:build !linux

package node

func wakeWithParent() {}
