package main

// shapes are jobs unlike the ones that the batch sizing was tuned on. Each is
// held to the general goal: near the limit, and ahead of every tuned peer.
func shapes() []workload {
	onPipe := func(block, batch string) []contender {
		return []contender{gomap(""), limit(cores), parallel("--block " + block), forkrun("-j $N -l " + batch)}
	}
	const sed = "sed s/e/E/"
	all := []workload{
		{
			name: "tiny", about: "`grep` on 8-byte records, piped",
			command: "grep 7", input: short(16_000_000), piped: true,
			contenders: onPipe("32M", "65536"),
		},
		{
			name: "huge", about: "`tr` on 1 MB records, piped",
			command: "tr a-z A-Z", input: megabyteLines, piped: true,
			contenders: onPipe("16M", "16"),
		},
		{
			name: "expand", about: "output a hundred times the input, piped",
			command: "gawk -f hundredfold.awk", input: jsonLines(40_000), piped: true, needs: []string{"gawk"},
			contenders: onPipe("1M", "2048"),
		},
		{
			name: "sparse", about: "`grep` with almost no output, large file",
			command: "grep -F '77777,'", input: large,
			contenders: []contender{gomap(""), limit(cores), pipepart(), forkrun(bigBatches)},
		},
		{
			name: "skewed", about: "costs that vary a hundredfold, piped",
			command: "gawk -f spin.awk", expect: "cat", input: costs, piped: true, needs: []string{"gawk"},
			contenders: onPipe("4k", "256"),
		},
		{
			name: "slow-producer", about: "`sed` on input that comes at 50 MB/s",
			command: sed, input: jsonLines(300_000), piped: true, writeRate: 50e6,
			contenders: onPipe("1M", "8192"),
		},
		{
			name: "slow-reader", about: "`sed` into a reader that takes 50 MB/s",
			command: sed, input: jsonLines(300_000), piped: true, readRate: 50e6,
			contenders: onPipe("1M", "8192"),
		},
		{
			name: "one-worker", about: "`sed`, medium, piped, one worker",
			command: sed, input: medium, piped: true,
			contenders: []contender{gomap("-j 1").named(plainGomap), limit(1), parallel("-j 1 " + bigBlocks), forkrun("-j 1 -l 65536")},
		},
		{
			name: "to-file", about: "`sed`, medium, from a file to a file",
			command: sed, input: medium,
			contenders: []contender{
				gomap("-o out").named(plainGomap).writing("out"),
				{name: theLimit, line: `sh -c "exec $CMD >>out"`, copies: cores, output: "out", unordered: true},
				script(parallelTuned, pipepart().line+" >out", "parallel").writing("out"),
				script(forkrunTuned, forkrun(bigBatches).line+" >out", "frun").writing("out"),
			},
		},
	}
	for i := range all {
		all[i].name = "shape-" + all[i].name
		all[i].targets = []target{within(plainGomap, 1.10, theLimit), faster(plainGomap, 1, parallelTuned, forkrunTuned)}
	}
	return all
}
