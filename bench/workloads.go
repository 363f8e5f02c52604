package main

import (
	"slices"
	"time"
)

const (
	grep = `grep -F '"level":"error"'` // keeps one line in ten
	jq   = "jq -c .text"

	// The peers' best settings for a fast filter on a stream.
	bigBlocks  = "--block 64M"
	bigBatches = "-j $N -l 65536"

	memoryCeiling = 100 * mebibyte
)

// workloads returns every workload, in the order of the report.
func workloads() []workload {
	return slices.Concat(filters(), arguments(), latencies(), goAPI(), growth(), persistent(), overheads(), checks(), formats(), compressed(), remote(), shapes())
}

var (
	s1 = workload{name: "S1", about: "`cat`, large file", command: "cat", input: large}
	s2 = workload{name: "S2", about: "`cat`, large, piped", command: "cat", input: large, piped: true}
	s3 = workload{name: "S3", about: "`grep`, large file", command: grep, input: large}
	s4 = workload{name: "S4", about: "`grep`, large, piped", command: grep, input: large, piped: true}
	s5 = workload{name: "S5", about: "`jq`, medium, piped", command: jq, input: medium, piped: true, needs: []string{"jq"}}
)

// between returns w with its contenders and targets.
func (w workload) between(contenders []contender, targets ...target) workload {
	w.contenders, w.targets = contenders, targets
	return w
}

// variant returns w under a longer name, for another question about the same job.
func (w workload) variant(suffix, about string) workload {
	w.name += "-" + suffix
	w.about += ": " + about
	return w
}

func filters() []workload {
	onFile := []contender{gomap(""), limit(cores), pipepart(), forkrun(""), forkrun(bigBatches)}
	onPipe := []contender{gomap(""), limit(cores), parallel(""), parallel(bigBlocks), forkrun(""), forkrun(bigBatches)}
	lean := memoryUnder(plainGomap, memoryCeiling)
	return []workload{
		s1.between(onFile, faster(plainGomap, 2, parallelTuned), lean, cpuUnder(plainGomap, 0.15)),
		s2.between(onPipe, faster(plainGomap, 3, parallelTuned), faster(plainGomap, 2, forkrunDefault), lean, cpuUnder(plainGomap, 0.5)),
		s3.between(onFile, within(plainGomap, 1.10, theLimit), lean, cpuUnder(plainGomap, 0.15)),
		s4.between(onPipe, within(plainGomap, 1.25, theLimit), lean, cpuUnder(plainGomap, 0.5)),
		s5.between(
			[]contender{gomap(""), limit(cores), parallel(""), parallel("--block 16M"), forkrun(""), forkrun(bigBatches)},
			within(plainGomap, 1.10, theLimit), lean),
		{
			name: "S6", about: "Python with 1 s of start-up, medium, piped",
			command: "./slow_start.py", input: medium, piped: true, needs: []string{"python3"},
			contenders: []contender{
				gomap(""), gomap("-p"), limit(cores),
				parallel(""), parallel("--block 70M"), // on 2 cores, one block each
				peer("parallel, round robin", "parallel --pipe --round-robin $CMD").inAnyOrder(),
				forkrun(""),
			},
			targets: []target{within(plainGomap, 1.25, theLimit), within("gomap -p", 1.05, theLimit)},
		},
		{
			name: "S7", about: "200 lines at 50 ms each, 8 workers",
			command: "./slow_lines.py", expect: "cat", input: short(200).fixed(), piped: true, needs: []string{"python3"},
			contenders: []contender{
				gomap("-j 8"), limit(8),
				parallel("-j 8").named(parallelDefault), parallel("-j 8 -N 25"),
				// forkrun loses output when it is given more than two workers a core.
				forkrun("-j $((2*$N))").named(forkrunDefault), forkrun("-j $((2*$N)) -l 10"),
			},
			targets: []target{within("gomap -j 8", 1.15, theLimit)},
		},
	}
}

func arguments() []workload {
	return []workload{
		{
			name: "S8", about: "`/bin/echo` once for each of 5,000 records",
			command: "/bin/echo", expect: "cat", input: numbers(5000),
			contenders: []contender{
				gomap("-x"),
				peer("xargs", "xargs -P $N -n 1 $CMD").inAnyOrder(),
				peer(parallelDefault, "parallel -k $CMD"),
				peer("rush", "rush -k '$CMD {}'"),
				peer(forkrunDefault, "frun -k -X -l 1 $CMD"),
			},
			targets: []target{faster("gomap -x", 1.3, "xargs")},
		},
		{
			// Each contender breaks its lines elsewhere, so only the sizes can agree.
			name: "S9", about: "`/bin/echo` on 5 million records, as many as fit",
			command: "/bin/echo", expect: "cat", input: numbers(5_000_000),
			contenders: []contender{
				gomap("-X").inAnyOrder(),
				peer("xargs", "xargs -P $N $CMD").inAnyOrder(),
				peer(forkrunDefault, "frun -k -X $CMD").inAnyOrder(),
			},
			targets: []target{faster("gomap -X", 1.5, "xargs")},
		},
		{
			name: "sleepers", about: "2,000 jobs of `sleep 0.2`, 500 at once",
			command: "sleep", expect: "true", input: naps,
			contenders: []contender{
				gomap("-x -j 500"),
				peer("xargs", "xargs -P 500 -n 1 $CMD"),
				peer(parallelDefault, "parallel -j 500 $CMD"),
				peer("rush", "rush -j 500 '$CMD {}'"),
			},
			targets: []target{
				faster("gomap -x -j 500", 1, parallelDefault),
				within("gomap -x -j 500", 1.5, "xargs"),
				memoryOf("gomap -x -j 500"),
			},
		},
	}
}

func latencies() []workload {
	return []workload{
		{
			name: "S10", about: "three lines, start to exit",
			command: "cat", input: numbers(3).fixed(), brief: true,
			contenders: []contender{gomap(""), peer("xargs", "xargs -P $N /bin/echo").inAnyOrder(), parallel(""), forkrun("")},
			targets:    []target{within(plainGomap, 2.5, "xargs")},
		},
		{
			name: "S11", about: "one live line, in to out",
			command: "cat", clock: lineToReply,
			contenders: []contender{gomap(""), gomap("-p"), limit(1), parallel(""), forkrun("")},
			targets:    []target{timeUnder(plainGomap, 5*time.Millisecond), timeUnder("gomap -p", time.Millisecond)},
		},
	}
}

func goAPI() []workload {
	return []workload{
		{
			name: "S12", about: "Go library, 5 million short records",
			expect: "tr a-z A-Z", input: short(5_000_000),
			contenders: []contender{
				library("Map", "map"),
				{name: "Pool.imap, tuned", line: "./imap.py $N 20000", needs: []string{"python3"}},
			},
			targets: []target{faster("Map", 5, "Pool.imap, tuned")},
		},
		{
			name: "pool", about: "Go library, one record through an idle Pool",
			clock:      selfTimed,
			contenders: []contender{library("Pool", "pool")},
			targets:    []target{timeUnder("Pool", 100*time.Microsecond)},
		},
		s1.variant("library", "through the Go API").between(
			[]contender{gomap(""), library("Run", "run $CMD")},
			within("Run", 1.10, plainGomap)),
	}
}

// growth checks that neither more input nor more workers cost more than their share.
func growth() []workload {
	tenfold := gomap("").named("gomap, 10× input")
	tenfold.repeat = 10

	var all []workload
	for _, w := range []workload{s2, s4, s5} {
		all = append(all, w.variant("x10", "ten times the input").between(
			[]contender{gomap(""), tenfold},
			within(tenfold.name, 11, plainGomap), memoryUnder(tenfold.name, memoryCeiling)))
	}
	for _, w := range []workload{s3, s5} {
		all = append(all, w.variant("workers", "far more workers than cores").between(
			[]contender{gomap(""), gomap("-j 64"), gomap("-j 512")},
			within("gomap -j 64", 1.25, plainGomap), within("gomap -j 512", 1.25, plainGomap), memoryOf("gomap -j 512")))
	}
	return all
}

func persistent() []workload {
	var all []workload
	for _, w := range []workload{s1, s2} {
		all = append(all, w.variant("persistent", "one process for each worker").between(
			[]contender{gomap(""), gomap("-p")},
			within("gomap -p", 1.25, plainGomap)))
	}
	// paexec needs each reply flushed and closed by an empty line; gomap -p needs neither.
	return append(all, workload{
		name: "paexec", about: "200,000 short records through a persistent awk",
		command: "gawk -f upper.awk", input: short(200_000), needs: []string{"gawk"},
		contenders: []contender{
			gomap("-p"),
			{name: "gomap --sentinel", line: "gomap --sentinel '' gawk -f upper_flushed.awk", ours: true},
			peer("paexec", "paexec -n +$N -c 'gawk -f upper_flushed.awk'").inAnyOrder(),
		},
		targets: []target{faster("gomap -p", 20, "paexec")},
	})
}

// overheads prices the options that should cost little when nothing goes wrong.
func overheads() []workload {
	var all []workload
	for _, w := range []workload{s3, s5} {
		all = append(all, w.variant("safety", "ready to retry or resume").between(
			[]contender{gomap(""), gomap("--retries 2"), gomap("-o out").writing("out"), gomap("-o out --resume").writing("out")},
			within("gomap --retries 2", 1.10, plainGomap), within("gomap -o out --resume", 1.10, "gomap -o out")))
	}
	for _, w := range []workload{s1, s5} {
		all = append(all, w.variant("watched", "with progress or a log").between(
			[]contender{gomap(""), gomap("--progress"), gomap("--log out.log")},
			within("gomap --progress", 1.03, plainGomap), within("gomap --log out.log", 1.03, plainGomap)))
	}
	return all
}

func formats() []workload {
	throughCat := func(format string, input dataset) workload {
		formatted := gomap("--format " + format)
		return workload{
			name: format, about: "`cat`, cut as " + format + ", piped", command: "cat", input: input, piped: true,
			contenders: []contender{formatted, gomap(""), parallel("-L 4 --block 32M")},
			targets:    []target{within(formatted.name, 1.5, plainGomap), faster(formatted.name, 2, parallelTuned)},
		}
	}
	return []workload{
		throughCat("csv", table),
		throughCat("fastq", reads),
		{
			name: "gz", about: "`jq` from one gzip file to another",
			command: jq, expect: "gzip -dc | " + jq, input: gzipped, needs: []string{"jq"},
			contenders: []contender{
				gomap("-i $IN -o out.gz").named(plainGomap).writing("out.gz"),
				script(parallelDefault, "pigz -dc | parallel --pipe -k $CMD | pigz >out.gz", "pigz", "parallel").writing("out.gz"),
				script(parallelTuned, "pigz -dc | parallel --pipe -k --block 8M $CMD | pigz >out.gz", "pigz", "parallel").writing("out.gz"),
			},
			targets: []target{faster(plainGomap, 1, parallelDefault)},
		},
	}
}

func remote() []workload {
	const login = "--sshlogin $N/" + sshHost
	near := gomap("--launcher 'bench relay 0s'").named("no delay")
	far := gomap("--launcher 'bench relay 50ms'").named("50 ms each way")
	nearStart := near.named(near.name + ", three lines").reading(jsonLines(3).fixed())
	farStart := far.named(far.name + ", three lines").reading(jsonLines(3).fixed())
	return []workload{
		{
			name: "ssh-blocks", about: "`grep`, medium, piped, over ssh",
			command: grep, input: medium, piped: true, needs: sshPrograms,
			contenders: []contender{
				gomap("--ssh " + sshHost).named(plainGomap),
				parallel(login).named(parallelDefault), parallel(login + " --block 64M"),
			},
			targets: []target{faster(plainGomap, 2, parallelDefault)},
		},
		{
			name: "ssh-jobs", about: "`/bin/echo` once for each of 200 records, over ssh",
			command: "/bin/echo", expect: "cat", input: numbers(200), needs: sshPrograms,
			contenders: []contender{
				gomap("-x --ssh " + sshHost).named(plainGomap),
				peer(parallelDefault, "parallel -k "+login+" $CMD"),
				peer(parallelTuned, "parallel -k --controlmaster "+login+" $CMD"),
			},
			targets: []target{faster(plainGomap, 20, parallelDefault)},
		},
		s5.variant("delay", "through a launcher with a slow link").between(
			[]contender{near, far, nearStart, farStart},
			withinAfterStart(far.name, farStart.name, 1.10, near.name, nearStart.name)),
	}
}
