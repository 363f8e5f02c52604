package main

// shapes are jobs unlike the ones that the batch sizing was tuned on. Each is
// held to the general goal: near the limit, and ahead of every tuned peer.
func shapes() []workload {
	shape := func(w workload, block, batch string) workload {
		w.name, w.piped = "shape-"+w.name, true
		w.contenders = []contender{gomap(""), limit(cores), parallel("--block " + block), forkrun("-j $N -l " + batch)}
		w.targets = []target{within(plainGomap, 1.10, theLimit), faster(plainGomap, 1, parallelTuned, forkrunTuned)}
		return w
	}
	return []workload{
		shape(workload{name: "tiny", about: "`grep` on 8-byte records", command: "grep 7", input: short(16_000_000)}, "32M", "65536"),
		shape(workload{name: "huge", about: "`tr` on 1 MB records", command: "tr a-z A-Z", input: megabyteLines}, "16M", "16"),
		shape(workload{
			name: "expand", about: "output a hundred times the input",
			command: "gawk -f hundredfold.awk", input: jsonLines(40_000), needs: []string{"gawk"},
		}, "1M", "2048"),
		shape(workload{
			name: "slow-tail", about: "records that turn slow near the end",
			command: "gawk -f spin.awk", expect: "cat", input: slowTail, needs: []string{"gawk"},
		}, "16k", "1024"),
		shape(workload{
			name: "slow-reader", about: "`sed` into a reader that takes 50 MB/s", command: "sed s/e/E/", input: small, readRate: 50e6,
		}, "1M", "8192"),
	}
}
