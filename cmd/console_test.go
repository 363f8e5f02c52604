package cmd

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/gomap/gomap/internal/fdio"
)

func TestConsole(t *testing.T) {
	for name, tt := range map[string]struct {
		do   func(*console)
		want string // ^ erases the line
	}{
		"stderr passes untouched": {
			func(c *console) { fmt.Fprint(c, "a\x1b[1m\r\nb"); c.setBar("") }, "a\x1b[1m\r\nb",
		},
		"a message starts its own line": {
			func(c *console) { fmt.Fprint(c, "a"); c.say("b", "c") }, "a\ngomap: b\ngomap: c\n",
		},
		"a message is escaped": {
			func(c *console) { c.say("é \"\\ \n\x1b[2J\xff\u202e") }, `gomap: é "\ \n\x1b[2J\xff\u202e` + "\n",
		},
		"the bar stays below everything": {
			func(c *console) { c.setBar("1%"); fmt.Fprint(c, "a\n"); fmt.Fprint(c, "b"); c.say("c"); c.setBar("") },
			"^1%^a\n1%^b\n1%^gomap: c\n1%^",
		},
		"results go above the bar, and keep their lines whole": {
			func(c *console) {
				results := c.results(c.out)
				c.setBar("1%")
				fmt.Fprint(results, "a\n")
				fmt.Fprint(results, "b")
				c.setBar("2%")
				fmt.Fprint(results, "c\n")
				c.setBar("3%")
			},
			"^1%^a\n1%^bc\n^3%",
		},
		"the bar spares an unfinished line": {
			func(c *console) { fmt.Fprint(c, "a"); c.setBar("1%") }, "a\n^1%",
		},
	} {
		var out strings.Builder
		tt.do(&console{out: &out})
		if got := strings.ReplaceAll(out.String(), eraseLine, "^"); got != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func TestConsoleWaitsForANonBlockingPipe(t *testing.T) {
	r, w, err := os.Pipe() // its descriptors are non-blocking
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	text := strings.Repeat("more than a pipe holds\n", 50_000)
	go func() {
		defer w.Close()
		fmt.Fprint(&console{out: fdio.Of(w)}, text)
	}()
	if got, err := io.ReadAll(r); err != nil || string(got) != text {
		t.Errorf("got %d of %d bytes, %v", len(got), len(text), err)
	}
}
