package main

import (
	"fmt"
	"slices"
	"time"
)

const (
	cut        = "cut -d, -f2"
	grep       = `grep -F '"level":"error"'` // keeps one line in ten
	sparseGrep = "grep -F '777,'"            // keeps two in a thousand
	jq         = "jq -c .text"

	// The peers' best settings for a fast filter on a stream.
	bigBlocks  = "--block 64M"
	bigBatches = "-j $N -l 65536"

	memoryCeiling = 100 // MiB
)

// workloads returns every workload, in the order of the report. Those that the
// summary shows have names that start with S.
func workloads() []workload {
	return slices.Concat(fastFilters(), slowFilters(), arguments(), latencies(), files(), pipelines(), extras(), shapes(), features())
}

// lean claims that gomap's memory is bounded.
var lean = memoryUnder(plainGomap, memoryCeiling).in("Memory", "")

// fastFilters are commands that do so little that the tool is the cost.
func fastFilters() []workload {
	cpus16, cpus64, jobs64 := believing(16), believing(64), gomap("-j 64")
	onFile := []contender{gomap(""), cpus64, limit(cores), pipepart(), forkrun(bigBatches)}
	onPipe := []contender{gomap(""), cpus64, limit(cores), parallel(bigBlocks), forkrun(bigBatches)}
	// always adds what is claimed of them all.
	always := func(from string, secondsPerGB float64, targets ...target) []target {
		return append(targets, lean,
			memoryPerWorker(cpus64.name, 64, 4).in("Memory", "each further worker"),
			coordinatorUnder(plainGomap, secondsPerGB).in("CPU", from),
			coordinatorUnder(cpus64.name, secondsPerGB).in("CPU", from))
	}
	s3 := func(name, about, command string) workload {
		return workload{
			name: "S3-" + name, about: about, command: command, input: large,
			contenders: slices.Concat(onFile, []contender{plain(), cpus16, jobs64}),
			targets: always("file", 0.05,
				within(plainGomap, 1.05, theLimit).in("S3", "`"+name+"`"),
				cpuWithin(cpus16.name, 1.2, plainGomap).in("S13", "16 CPUs"),
				cpuWithin(cpus64.name, 1.5, plainGomap).in("S13", "64 CPUs"),
				within(jobs64.name, 1.2, plainGomap).in("S14", "")),
		}
	}
	return []workload{
		{
			name: "S1", about: "`cat`, large file", command: "cat", input: large,
			contenders: slices.Concat(onFile, []contender{forkrun("")}),
			targets:    always("file", 0.05, faster(plainGomap, 3, parallelTuned, forkrunTuned).in("S1", "")),
		},
		{
			name: "S2", about: "`cat`, large, piped", command: "cat", input: large, piped: true,
			contenders: slices.Concat(onPipe, []contender{parallel(""), forkrun("")}),
			targets:    always("pipe", 0.35, faster(plainGomap, 2.5, parallelTuned, forkrunTuned).in("S2", "")),
		},
		s3("cut", "`cut`, large file", cut),
		s3("grep", "a `grep` that prints little, large file", sparseGrep),
		{
			name: "S4", about: "`grep`, large, piped", command: grep, input: large, piped: true,
			contenders: onPipe,
			targets:    always("pipe", 0.35, within(plainGomap, 1.25, theLimit).in("S4", "")),
		},
	}
}

// slowFilters are commands that are the cost themselves.
func slowFilters() []workload {
	const (
		jqBuffers     = " -read-ahead 1 -buffer 30"
		pythonBuffers = " -read-ahead 1 -buffer 4"
		pythonCheck   = " -verdict 200ms -promise 50ms" // the ends of the last trial and of the first
	)
	return []workload{
		{
			name: "S5-file", about: "`jq`, medium file", command: jq, input: medium, needs: []string{"jq"},
			contenders: []contender{gomap(""), limit(cores), workAlone(cores), startUp(), pipepart(), forkrun(bigBatches)},
			targets: model{subject: plainGomap, flags: "-file" + jqBuffers, group: 100}.and(
				within(plainGomap, 1.05, theLimit).in("S5", "file"), lean),
		},
		{
			name: "S5-piped", about: "`jq`, medium, piped", command: jq, input: medium, piped: true, needs: []string{"jq"},
			contenders: []contender{gomap(""), limit(cores), workAlone(cores), startUp(), plain(), parallel("--block 16M"), forkrun(bigBatches)},
			targets: model{subject: plainGomap, flags: "-piped" + jqBuffers, group: 100}.and(
				within(plainGomap, 1.05, theLimit).in("S5", "piped"), lean),
		},
		{
			name: "S6", about: "Python with 1 s of start-up, medium, piped",
			command: "./count_words.py 1", expect: "./count_words.py 0", input: medium, piped: true, needs: []string{"python3"},
			contenders: []contender{gomap(""), gomap("-p"), limit(cores), workAlone(cores), startUp(), parallel("--block 70M"), forkrun("")}, // on 2 cores, a block each
			targets: slices.Concat(
				model{subject: plainGomap, flags: "-piped" + pythonBuffers + pythonCheck, group: 100}.and(within(plainGomap, 1.10, theLimit).in("S6", "")),
				model{subject: "gomap -p", flags: "-piped -way persistent" + pythonBuffers, group: 100}.and(within("gomap -p", 1.05, theLimit).in("S6", "with `-p`"))),
		},
		{
			name: "S7", about: "200 lines at 50 ms each, 8 workers",
			command: "./slow_lines.py", expect: "cat", input: short(200).fixed(), piped: true, needs: []string{"python3"},
			// forkrun loses output when it is given more than two workers a core.
			contenders: []contender{gomap("-j 8"), gomap("-j 8 --no-check"), limit(8), workAlone(8), startUp(), parallel("-j 8 -N 25"), forkrun("-j $((2*$N)) -l 10")},
			targets: []target{
				within("gomap -j 8", 1.10, theLimit).in("S7", ""),
				within("gomap -j 8", 1.05, "gomap -j 8 --no-check").in("Options", "the check"),
				model{subject: "gomap -j 8", flags: "-piped -waits -read-ahead 1000 -buffer 1000", workers: 8}.predicts(),
			},
		},
		{
			name: "S15-skewed", about: "costs that vary a hundredfold, piped",
			command: "gawk -f spin.awk", expect: "cat", input: costs, piped: true, needs: []string{"gawk"},
			contenders: []contender{gomap(""), limit(cores), workAlone(cores), startUp(), parallel("--block 4k"), forkrun("-j $N -l 256")},
			targets:    model{subject: plainGomap, flags: "-piped -read-ahead 800 -buffer 800", skew: 100}.and(within(plainGomap, 1.10, theLimit)),
		},
	}
}

func arguments() []workload {
	return []workload{
		{
			name: "S8", about: "`/bin/echo` once for each of 5,000 records",
			command: "/bin/echo", expect: "cat", input: numbers(5000),
			contenders: []contender{
				gomap("-x"), peer("xargs", "xargs -P $N -n 1 $CMD").checked(bySize), jobsAlone(cores), startUp(),
				peer(parallelDefault, "parallel -k $CMD"), peer("rush", "rush -k '$CMD {}'"), peer(forkrunDefault, "frun -k -X -l 1 $CMD"),
			},
			targets: model{subject: "gomap -x", flags: "-file -way each", jobs: true}.and(faster("gomap -x", 1.4, "xargs").in("S8", "")),
		},
		{
			// Each contender breaks its lines elsewhere, so only the sizes can agree.
			name: "S9", about: "`/bin/echo` on 5 million records, as many as fit",
			command: "/bin/echo", expect: "cat", input: numbers(5_000_000),
			contenders: []contender{
				gomap("-X").checked(bySize), peer("xargs", "xargs -P $N $CMD").checked(bySize), peer(forkrunDefault, "frun -k -X $CMD").checked(bySize),
			},
			targets: []target{faster("gomap -X", 2, "xargs").in("S9", "")},
		},
	}
}

func latencies() []workload {
	return []workload{
		{
			name: "S10", about: "three lines, start to exit", command: "cat", input: numbers(3).fixed(),
			contenders: []contender{gomap(""), peer("xargs", "xargs -P $N /bin/echo").checked(bySize), parallel(""), forkrun("")},
			targets:    []target{within(plainGomap, 3, "xargs").in("S10", "")},
		},
		{
			name: "S11", about: "one live line, in to out", command: "cat", clock: lineToReply,
			contenders: []contender{gomap(""), gomap("-p"), plain(), parallel(""), forkrun("")},
			targets:    []target{timeUnder(plainGomap, 5*time.Millisecond).in("S11", ""), timeUnder("gomap -p", time.Millisecond)},
		},
		{
			name: "S12", about: "Go library, 5 million short records", expect: "tr a-z A-Z", input: short(5_000_000),
			contenders: []contender{library("Map", "map"), peer("Pool.imap, tuned", "./imap.py $N 20000", "python3")},
			targets:    []target{faster("Map", 6, "Pool.imap, tuned").in("S12", "")},
		},
	}
}

// files are the workloads in which gomap opens the input or the output.
func files() []workload {
	const gunzip = "gzip -dc | " + grep
	// The command has quotes of both kinds, so a shell gets it as arguments.
	through := func(name, flags string) contender {
		return peer(name, fmt.Sprintf(`bash -c '%s %s "$0" | "$@"' $IN $CMD`, name, flags), name)
	}
	ownFiles := limit(cores).writing("out.*")
	ownFiles.line = `sh -c 'exec "$@" >out.$$' sh $CMD`
	return []workload{
		{
			name: "S16", about: "`cut`, large, file to file", command: cut, input: large,
			contenders: []contender{gomap("-o out").named(plainGomap).writing("out"), ownFiles},
			targets:    []target{within(plainGomap, 1.15, theLimit).in("S16", "")},
		},
		{
			name: "S17-gzip", about: "`grep` on one .gz", command: grep, expect: gunzip, input: oneGzip,
			contenders: []contender{gomap("-i $IN").named(plainGomap), through("pigz", "-dc")},
			targets:    []target{within(plainGomap, 1, "pigz").in("S17", ".gz")},
		},
		{
			name: "S17-bgzf", about: "`grep` on BGZF", command: grep, expect: gunzip, input: bgzfBlocks,
			contenders: []contender{gomap("-i $IN").named(plainGomap), through("bgzip", fmt.Sprintf("-@%d -dc", cores))},
			targets:    []target{within(plainGomap, 1.2, "bgzip").in("S17", "BGZF")},
		},
		{
			name: "S18", about: "`grep` on 64 .gz files", command: grep, input: gzipShards,
			expect: gunzip + ` >out; for _ in $(seq 64); do cat out; done; rm out`,
			contenders: []contender{
				gomap(`-i "$IN.*.gz"`).named(plainGomap),
				peer("xargs", `bash -c 'printf "%s\n" "$1".*.gz | xargs -P $0 -I{} bash -c "zcat \$0 | \"\$@\"" {} "${@:2}"' $N $IN $CMD`).checked(bySize),
			},
			targets: []target{faster(plainGomap, 1.3, "xargs").in("S18", "")},
		},
	}
}

// pipelines are commands that cannot simply be split.
func pipelines() []workload {
	// The limit's copies each give their own answer, which nothing merges. So
	// gomap's share of the limit's gain is its speed over the limit.
	s20 := func(name, about, command string, input dataset, needs ...string) workload {
		return workload{
			name: "S20-" + name, about: about, command: command, input: input, needs: needs,
			contenders: []contender{gomap(""), limit(cores).checked(unchecked), plain()},
			targets:    []target{faster(plainGomap, 0.9, theLimit).in("S20", about)},
		}
	}
	s21 := func(name string, piped bool) workload {
		return workload{
			name: "S21-" + name, about: "`cat -n`, large, " + name, command: "cat -n", input: large, piped: piped,
			contenders: []contender{gomap(""), plain()},
			targets:    []target{within(plainGomap, 1.03, plainCommand).in("S21", name)},
		}
	}
	return []workload{
		{
			name: "S19", about: "`cut | sort | uniq -c | sort -rn | head`, large",
			command: "sh -c 'cut -d, -f4 | sort | uniq -c | sort -rn | head'", input: large,
			contenders: []contender{gomap(""), plain()},
			targets:    []target{faster(plainGomap, 5, plainCommand).in("S19", "")},
		},
		s20("sort", "`jq | sort`", "sh -c 'jq -r .user | sort'", small, "jq"),
		s20("awk", "`./script | awk END`", "sh -c './count_words.py 0 | awk -f total.awk'", small, "python3"),
		s20("count", "`grep -cE`", "grep -cE '[a-f]{3}[xyz]'", medium),
		s21("file", false),
		s21("piped", true),
	}
}

// extras price more input, and the options that should cost little when nothing goes wrong.
func extras() []workload {
	tenfold := gomap("").named("gomap, 10× input")
	tenfold.repeat = 10
	cheap := func(with, without, label string) target { return within(with, 1.05, without).in("Options", label) }
	return []workload{
		{
			name: "S4-tenfold", about: "`grep`, ten times large, piped", command: grep, input: large, piped: true,
			contenders: []contender{tenfold},
			targets:    []target{memoryUnder(tenfold.name, memoryCeiling).in("Memory", "S4 with 10× the input")},
		},
		{
			name: "S3-options", about: "`grep`, large file, with options", command: grep, input: large,
			contenders: []contender{
				gomap(""), gomap("--retries 2"), gomap("--progress"), gomap("--log out.log"),
				gomap("-o out").writing("out"), gomap("-o out --resume").writing("out"),
			},
			targets: []target{
				cheap("gomap --retries 2", plainGomap, "`--retries`"), cheap("gomap -o out --resume", "gomap -o out", "`--resume`"),
				cheap("gomap --progress", plainGomap, "`--progress`"), cheap("gomap --log out.log", plainGomap, "`--log`"),
			},
		},
		{
			name: "S6-check", about: "a Python script that must be checked, small file",
			command: "./count_words.py 0", input: small, needs: []string{"python3"},
			contenders: []contender{gomap(""), gomap("--no-check")},
			targets:    []target{cheap(plainGomap, "gomap --no-check", "the check")},
		},
	}
}
