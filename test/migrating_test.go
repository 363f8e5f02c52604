package test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// sampleFiles makes the files that the lines in docs/migrating.md use.
const sampleFiles = `
mkdir logs
echo one > a.txt; echo two > 'b c.txt'; echo 'GET /' > logs/x.log
printf '%s\n' a.txt 'b c.txt' > list
printf 'ann\t3\nbob\t5\n' > table
printf 'name,age\nann,3\nbob,5\n' > people.csv
printf '@a\nAC\n+\n@I\n@b\nGT\n+\nII\n' > reads.fq
printf '>a\nAC\nGT\n>b\nTT\n' > genes.fa
seq 1000 > numbers
printf '%s\n' 'echo a' 'echo b | tr b c' > commands
greet() { echo "hello $1"; }; export -f greet
`

// TestMigrating runs both sides of every pair of lines in the manual's tables.
func TestMigrating(t *testing.T) {
	row := regexp.MustCompile("(?m)^\\| `(.*(parallel|xargs) .*)` \\| `(.*gomap .*)` \\|$")
	pairs := row.FindAllStringSubmatch(strings.ReplaceAll(contents("docs/migrating.md"), `\|`, "|"), -1)
	if len(pairs) == 0 {
		t.Fatal("found no pairs")
	}
	for _, pair := range pairs {
		theirs, program, ours := pair[1], pair[2], pair[3]
		name := strings.ReplaceAll(theirs, ",", "") // it becomes a path in GORACE, which commas divide
		t.Run(name, func(t *testing.T) { agree(t, program, theirs, ours) })
	}
}

func TestPlaceholdersMatchParallel(t *testing.T) {
	const names = ` ::: a.tar.gz dir.d/file /abs/x. 'a b/c d.txt' ./x ../y.z a//b.c`
	for _, args := range []string{
		`echo {}={.}={/}={//}={/.}={#}` + names,
		`echo {1}={1.}={1/}={1//}={1/.}={-1}` + names + ` ::: x`,
		`echo ::: a b ::: 1 2 3`,
		`echo {3}{2}{1} ::: a b :::+ 1 2 3 ::: x y`,
		`-j1 echo {%} ::: a '' b`,
	} {
		t.Run(args, func(t *testing.T) { agree(t, "parallel", "parallel -k "+args, "gomap "+args) })
	}
}

// agree checks that a line for a GNU program and one for gomap have the same effect.
func agree(t *testing.T, program, theirs, ours string) {
	t.Parallel()
	needGNU(t, program)
	if got, want := effect(t, ours), effect(t, theirs); got != want {
		t.Errorf("%s\n%s\n%s\n%s", ours, got, theirs, want)
	}
}

func needGNU(t *testing.T, program string) {
	if version, _ := exec.Command(program, "--version").Output(); !strings.Contains(string(version), "GNU") {
		t.Skipf("GNU %s is not installed", program)
	}
}

// effect returns the output of a line, and the checksums of the files that it leaves.
func effect(t *testing.T, line string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := newSandbox(t).command("set -e" + sampleFiles + line + "\nfind * -type f -exec cksum {} + | sort")
	cmd.Env, cmd.Stderr = append(cmd.Env, "HOME="+t.TempDir()), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, &stderr)
	}
	return string(out)
}
