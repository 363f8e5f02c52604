//go:build !linux

package main

import "errors"

func spliceThrough() error { return errors.ErrUnsupported }
