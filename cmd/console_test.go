package cmd

import (
	"fmt"
	"strings"
	"testing"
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
