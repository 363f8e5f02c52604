package main

import "time"

// features price the ways to run that the summary leaves out.
func features() []workload {
	const (
		login = "--sshlogin $N/" + sshHost
		parse = "jq -c ."
	)
	sleepers, hits := gomap("-x -j 500"), gomap("-p --cache cache")
	hits.primed = true
	format := func(name string, input dataset) workload {
		formatted, lines := gomap("--format "+name), gomap("--format lines")
		return workload{
			name: name, about: "`cat`, cut as " + name + ", piped", command: "cat", input: input, piped: true,
			contenders: []contender{formatted, lines, parallel("-L 4 --block 32M")},
			targets:    []target{within(formatted.name, 1.5, lines.name)},
		}
	}
	return []workload{
		{
			name: "sleepers", about: "2,000 jobs of `sleep 0.2`, 500 at once", command: "sleep", expect: "true", input: naps,
			contenders: []contender{
				sleepers, peer("xargs", "xargs -P 500 -n 1 $CMD"),
				peer(parallelDefault, "parallel -j 500 $CMD"), peer("rush", "rush -j 500 '$CMD {}'"),
			},
			targets: []target{within(sleepers.name, 1.5, "xargs"), memoryUnder(sleepers.name, 150)},
		},
		{
			name: "routes", about: "`cat`, large file, with `-p` and through the Go API", command: "cat", input: large,
			contenders: []contender{gomap(""), gomap("-p"), library("Run", "run $CMD")},
			targets:    []target{within("gomap -p", 1.25, plainGomap), within("Run", 1.10, plainGomap)},
		},
		{
			name: "check", about: "a script that gomap cannot read, on three lines",
			command: "./count_words.py 0", input: jsonLines(3).fixed(), needs: []string{"python3"},
			contenders: []contender{gomap(""), gomap("--no-check")},
			targets:    []target{within(plainGomap, 1.02, "gomap --no-check")},
		},
		{
			name: "pool", about: "Go library, one record through an idle Pool", clock: selfTimed,
			contenders: []contender{library("Pool", "pool")},
			targets:    []target{timeUnder("Pool", 100*time.Microsecond)},
		},
		{
			name: "cache", about: "`-p`, a million records that are all in the cache", command: parse, input: medium, needs: []string{"jq"},
			contenders: []contender{hits, plain()},
			targets:    []target{within(hits.name, 3, plainCommand), memoryUnder(hits.name, memoryCeiling)},
		},
		format("csv", table),
		format("fastq", reads),
		{
			name: "ssh-blocks", about: "`grep`, medium, piped, over ssh", command: grep, input: medium, piped: true, needs: sshPrograms,
			contenders: []contender{gomap("--ssh " + sshHost).named(plainGomap), parallel(login + " --block 64M")},
			targets:    []target{faster(plainGomap, 1, parallelTuned)},
		},
		{
			name: "ssh-jobs", about: "`/bin/echo` once for each of 200 records, over ssh",
			command: "/bin/echo", expect: "cat", input: numbers(200), needs: sshPrograms,
			contenders: []contender{gomap("-x --ssh " + sshHost).named(plainGomap), peer(parallelTuned, "parallel -k --controlmaster "+login+" $CMD")},
			targets:    []target{faster(plainGomap, 2.5, parallelTuned)},
		},
	}
}
