package cmd

import (
	"regexp"
	"syscall"
	"testing"
)

// prelude comes before every transcript. Its commands are in files, where gomap
// cannot recognise them.
const prelude = `await() { for _ in $(seq 3000); do "$@" && return; sleep 0.01; done; echo "never: $*"; }
echo 'n=0; while read -r x; do n=$((n+1)); echo "$n $x"; done' >numbers
echo 'exec uniq' >squeezes
echo 'touch started; until [ -e go ]; do sleep 0.02; done; exec cat' >gated
exec 2>&1
`

// Each transcript is a bash script, and a pattern for all that it prints.
func TestTranscripts(t *testing.T) {
	for name, tt := range map[string]struct{ script, want string }{
		"version":    {`gomap --version`, `gomap v9\.9\.9 \(go.*\)\n`},
		"help":       {`gomap --help 2>/dev/null`, `gomap: run (?s:.*)--workers N(?s:.*)--slurm(?s:.*)`},
		"short help": {`gomap -h 2>/dev/null`, `Usage: (.*\n){1,22}.*gomap --help\n`},
		"usage":      {`gomap -j $'\e' cat; echo $?`, `gomap: --workers "\\x1b": want .*\n125\n`},
		"quiet keeps errors": {
			`seq 3 | gomap -q sort -r; seq 3 | gomap -q nosuch; echo $?`,
			`3\n2\n1\ngomap: .*nosuch.*\n127\n`,
		},
		"no match is silent":    {`seq 3 | gomap grep x; echo $?`, `1\n`},
		"a reader that left":    {`yes | gomap cat | head -1; echo ${PIPESTATUS[1]}`, `y\n141\n`},
		"commands keep SIGPIPE": {`gomap sh -c 'yes | head -1' ::: x`, `y\n`},
		"each failure is shown": {
			`gomap --keep-going test 2 = ::: 1 2 3; echo $?`,
			`(gomap: test.* exited 1 .*\n){2}gomap: 2 records failed: argument 1 \(1\), status 1; argument 3 \(3\), status 1\n123\n`,
		},
		"the closing list is short": {`seq 9 | gomap --keep-going -xc 'exit {}' 2>&1 | tail -1`, `gomap: 9 records failed: .*\(5\), status 5; and 4 more\n`},
		"other signals end a run cleanly": {
			`set -m; for s in QUIT ALRM USR2 XCPU; do rm -f started; gomap sh gated ::: 1 & await test -e started; kill -$s $!; wait $!; echo $?; done 2>&1 | grep -v '^\['`,
			`gomap: ended by SIGQUIT\n131\ngomap: ended by SIGALRM\n142\ngomap: ended by SIGUSR2\n1\d\d\ngomap: ended by SIGXCPU\n152\n`,
		},
		"a flag after the command": {`seq 3 | gomap sh -c 'exit 2' --workers 4; echo $?`, `gomap: .*--workers was meant for gomap.*\n2\n`},

		"closed stderr": {`gomap --stats sh -c 'echo x >&2; echo ok' ::: 1 2>&-; echo $?`, `ok\n0\n`},
		"broken stderr": {
			`exec 3> >(:); wait $!; gomap --stats sh -c 'echo x >&2; echo ok' ::: 1 2>&3; echo $?`,
			`ok\n0\n`,
		},
		"TERM while opening a FIFO": {
			`mkfifo out bad; gomap -o out --rejects bad cat & exec 3<out; kill $!; wait $! 2>/dev/null; echo $?`,
			`143\n`,
		},
		"nohup": {
			`seq 1 >in; trap '' HUP; gomap -i in sh gated & await test -e started; kill -HUP $!; echo >go; wait $!; echo $?`,
			`1\n0\n`,
		},
		"USR1": {
			`seq 3 >list; gomap -j1 -n3 -i list sh gated >out 2>err & await test -e started; kill -USR1 $!; await test -s err; echo >go; wait; cat err`,
			`gomap: slot 1 \(pid \d+\) has held list lines 1-3 for .*s\n`,
		},
		"plain progress": {
			`seq 3 >in; gomap --progress -i in sh gated >out 2>err & await test -s err; echo >go; wait; cat err`,
			`(gomap: \d+%, [ -~]*\n)+gomap: 100%, 3 records, [ -~]*\n`,
		},
		"stats": {`seq 1000 | gomap --stats -n 100 cat >out`, `gomap: 1,000 records in .*; 3.8 KiB in, 3.8 KiB out\ngomap: 10 batches, 10 starts, 0 retries, 0 failures\n(?s:.+)`},

		"check passes": {
			`seq 20 | gomap --check -j3 tr 1 x; echo $?`,
			`gomap: --check runs tr 1 x .*\ngomap: safe to split: .* 20 records\n.*with one: yes\n.*start-up.*\ngomap: use: gomap (-p )?-j 3 tr 1 x\n0\n`,
		},
		"check counts replies": {`seq 20 | gomap -q --check grep 7; echo $?`, `.*safe to split.*\n.*with one: no\n.*\n.*use: gomap -q grep 7\n0\n`},
		"check finds state": {
			`seq 20 | gomap -q --check sh numbers; echo $?`,
			`.*line 2 of the output differs\n.*whole: "2 2"\n.*split: "1 2"\ngomap: not safe to split.*\n1\n`,
		},
		"check finds state under -p": {`seq 20 | gomap -q -p --check sh numbers; echo $?`, `(?s:.*)not safe to split.*\n1\n`},
		"check repeats records":      {`printf '1\n2' | gomap -q --check sh squeezes; echo $?`, `.*records repeated(?s:.*)not safe to split.*\n1\n`},
		"check writes nothing":       {`seq 5 | gomap -q --check -o out --log log cat 2>/dev/null; echo $?; ls out log 2>/dev/null`, `0\n`},
		"check shows a failure":      {`seq 5 | gomap -q --check sh -c 'echo oops >&2; exit 3'; echo $?`, `oops\ngomap: cannot tell .* exited 3.*\n125\n`},
	} {
		t.Run(name, func(t *testing.T) {
			bash := program(t, "bash", "-c", prelude+tt.script)
			bash.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			bash.Cancel = func() error { return syscall.Kill(-bash.Process.Pid, syscall.SIGKILL) }
			out, _ := bash.Output() // the script prints the status that matters
			if !regexp.MustCompile(`^(?:` + tt.want + `)$`).Match(out) {
				t.Errorf("%s\nprinted\n%s\nwant %s", tt.script, out, tt.want)
			}
		})
	}
}
