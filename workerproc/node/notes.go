package node

import (
	"encoding/json"
	"io"

	"github.com/gomap/gomap/internal/frame"
	"github.com/gomap/gomap/workerproc/protocol"
)

// The link to a node is the stdin and stdout of its launcher. It opens with four
// frames, of which the last two time a round trip:
//
//	coordinator        node
//	Hello greeting  →
//	                ←  Ready greeting
//	Beat            →
//	                ←  Beat
//
// The rest is a mux session, in which the coordinator opens two streams for each
// worker. The first is the worker's link. The second carries lines of JSON: a
// spawnOrder and then signalOrders one way, a spawnReport and then an exitReport
// the other.

// nodeArgument makes a binary that calls Serve a node. It means nothing to a
// shell, so it arrives intact whether or not the launcher goes through one.
const nodeArgument = "--serve-node"

// A greeting is the payload of a node's hello and ready. Every version of the
// protocol must keep Version where it is.
type greeting struct {
	Version  int
	Hostname string `json:",omitempty"`
	CPUs     int    `json:",omitempty"`
}

type (
	spawnOrder  struct{ Env protocol.Strings }
	signalOrder struct{ Name string } // numbers differ between systems
	spawnReport struct{ PID int }     // 0 if the worker could not start
	exitReport  struct{ Status int }
)

type note interface {
	greeting | spawnOrder | signalOrder | spawnReport | exitReport
}

// encodeNote returns n as a line of JSON.
func encodeNote[T note](n T) []byte {
	line, _ := json.Marshal(n) // all of them are plain data
	return append(line, '\n')
}

func writeFrame(w io.Writer, kind frame.Kind, payload []byte) error {
	_, err := w.Write(frame.Append(nil, kind, payload))
	return err
}

// readFrame returns the payload of the next frame, and reads nothing beyond it.
func readFrame(r io.Reader, want frame.Kind) ([]byte, error) {
	return frame.NewReader(r).Expect(want)
}

func readGreeting(r io.Reader, want frame.Kind) (g greeting, err error) {
	payload, err := readFrame(r, want)
	if err != nil {
		return g, err
	}
	return g, json.Unmarshal(payload, &g)
}
