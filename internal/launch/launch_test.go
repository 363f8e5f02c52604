package launch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestPrefixSplitsAsAShell(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for command, want := range map[string][]string{
		`kubectl exec -i pod --`:         {"kubectl", "exec", "-i", "pod", "--"},
		`ssh -o 'A=b  c' "" a\ b`:        {"ssh", "-o", "A=b  c", "", "a b"},
		`x "a\"b\\c\d" '\$y'"z" * {a,b}`: {"x", `a"b\c\d`, `\$yz`, "*", "{a,b}"},
		`~/bin/go '~/a' b~/`:             {"/home/me/bin/go", "~/a", "b~/"},
		`A=1 ssh host`:                   {"env", "A=1", "ssh", "host"},
	} {
		if node, err := Prefix(command); err != nil || !slices.Equal(node.Launcher, want) {
			t.Errorf("Prefix(%q) = %q, %v; want %q", command, node.Launcher, err, want)
		}
	}
}

func TestPrefixRefusesWhatNeedsAShell(t *testing.T) {
	for _, command := range []string{``, ` `, `ssh $HOST`, `ssh "$(pick)"`, "ssh `pick`", `a | b`, `a; b`, `a > b`, `ssh 'host`} {
		if node, err := Prefix(command); err == nil {
			t.Errorf("Prefix(%q) = %q, want an error", command, node.Launcher)
		}
	}
}

func TestSSH(t *testing.T) {
	nodes, err := SSH([]string{"a", "me@b"})
	if want := []string{"ssh", "-T", "-e", "none", "-o", "RemoteCommand=none", "--", "me@b"}; err != nil || len(nodes) != 2 || !slices.Equal(nodes[1].Launcher, want) {
		t.Errorf("got %v, %v; want two nodes, the second with %q", nodes, err, want)
	}
	for _, host := range []string{"", "-v"} {
		if _, err := SSH([]string{"a", host}); err == nil {
			t.Errorf("the host %q was accepted", host)
		}
	}
}

func TestCPUsPerNode(t *testing.T) {
	if got, ok := cpusPerNode("72(x2),36", 3); !ok || !slices.Equal(got, []int{72, 72, 36}) {
		t.Errorf("got %v, %v", got, ok)
	}
	for _, counts := range []string{"", "4", "4(x3)", "4,0", "4(x)", "4,many", "4(x99999999999)"} {
		if got, ok := cpusPerNode(counts, 2); ok {
			t.Errorf("%q gave %v for two nodes", counts, got)
		}
	}
}

func TestSlurmExplainsItsFailures(t *testing.T) {
	dir := t.TempDir()
	script := "#!/bin/sh\n[ \"$3\" = 'n[1-2]' ] && printf 'n1\\nn2\\n' || { echo Invalid hostlist >&2; exit 1; }\n"
	if err := os.WriteFile(filepath.Join(dir, "scontrol"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv("SLURM_JOB_CPUS_PER_NODE", "8")
	for list, want := range map[string]string{"": "sbatch or salloc", "n[": "Invalid hostlist", "n[1-2]": "does not fit"} {
		t.Setenv("SLURM_JOB_NODELIST", list)
		if _, err := Slurm(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("nodes %q: got %v, want an error with %q", list, err, want)
		}
	}
}

func TestCountGPUs(t *testing.T) {
	for list, want := range map[string]int{
		"gpu:2(IDX:0,3)":                        2,
		"gpu:a100:1(IDX:0),gpu:t4:2(IDX:1,2-3)": 3,
		"nic:1(IDX:0),bandwidth(CNT:4)":         0,
		"":                                      0,
	} {
		if got := countGPUs(list); got != want {
			t.Errorf("countGPUs(%q) = %d, want %d", list, got, want)
		}
	}
}
