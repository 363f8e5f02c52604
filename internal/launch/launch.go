// Package launch turns the ways to name a cluster into launchers: commands that
// run their further arguments on a node. ssh and Slurm are two such commands with
// the right options; nothing else in gomap knows about either.
package launch

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gomap/gomap/internal/option"
)

// A Node is a machine that is reached through a launcher. It converts to a
// pipeline.Node, where the fields are described.
type Node struct {
	Name     string
	Launcher []string
	Program  string
	CPUs     int
}

// SSH returns a node for each host, which is anything that the user's own ssh
// takes as a destination.
func SSH(hosts []string) ([]Node, error) {
	var nodes []Node
	for _, host := range hosts {
		switch {
		case host == "":
			return nil, errors.New("a host name is empty")
		case strings.HasPrefix(host, "-"):
			return nil, fmt.Errorf("%q is not a host name (%s can give ssh options)", host, option.Name("Launcher"))
		}
		// A terminal or an escape character would change the bytes on the link, and
		// a host's RemoteCommand would conflict with ours.
		nodes = append(nodes, Node{Name: host, Launcher: []string{"ssh", "-T", "-e", "none", "-o", "RemoteCommand=none", "--", host}})
	}
	return nodes, nil
}
