// Gomap runs a per-record filter on every core, and gives the same bytes and
// the same exit status as the filter alone.
//
//	gomap ./transform < in > out
//
// See gomap --help, or docs/flags.md.
package main

import (
	"os"

	"github.com/gomap/gomap/cmd"
	"github.com/gomap/gomap/pipeline"
)

func main() {
	pipeline.Serve()
	os.Exit(cmd.Main())
}
