package plan

import (
	"strings"
	"testing"
)

func TestImpliedWay(t *testing.T) {
	for want, commands := range map[string][]string{ // arguments are parted by _
		"each": {
			"./tool_{.}", "./tool_{1}_{2/}", "./tool_{s/a/b/}", "rm_-f_{}", "nice_gzip_-9_{}", "grep_x_{}", "sed_-i_s/a/b/_{}",
			"echo_{name}", "sh_-c_./tool {}", `sh_-c_./tool > "{}.out"`, `sh_-c_cat "{}" | ./tool`, "sh_-c_x={}; ./tool",
		},
		"filter": {
			"./tool", "./tool_{#}_{%}", "./tool_--format_{name}", "./tool_[0-9]{2}", "jq_.a // {}", "grep_{.}", "tr_-d_{}",
			`sh_-c_awk '{print} END {}' | ./tool ${1}`, "sh_-c_./tool # not {}",
		},
		"refused": {"./tool_{}", "./tool_--default={}", `sh_-c_./tool '{}'`, `sh_-c_./tool || echo "{}"`, "ssh_host_rm_{}"},
	} {
		for _, command := range commands {
			call, err := Call{Command: strings.Split(command, "_")}.Implied()
			got := map[Way]string{Filter: "filter", Each: "each"}[call.Way]
			if err != nil {
				got = "refused"
			}
			if got != want {
				t.Errorf("%s: got %s (%v), want %s", command, got, err, want)
			}
		}
	}
}
