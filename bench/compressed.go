package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

var (
	oneGzip    = dataset{name: "events.jsonl.gz", records: 2_000_000, record: appendEvent} // 272 MB, decompressed
	bgzfBlocks = dataset{name: "events.jsonl.bgz", records: 2_000_000, record: appendEvent}
	gzipShards = dataset{name: "events.jsonl.gz", records: 60_000, record: appendEvent, shards: 64}
)

// compressed are the workloads whose cost is that of decompressing.
func compressed() []workload {
	const named = "gomap -i"
	gunzip := "gzip -dc | " + grep
	// The command has quotes of both kinds, so a shell gets it as arguments.
	piped := func(name, decompress string, needs ...string) contender {
		return contender{name: name, line: `bash -c '` + decompress + ` "$0" | "$@"' $IN $CMD`, needs: needs}
	}
	return []workload{
		{
			name: "S17", about: "`grep` on one .gz", command: grep, expect: gunzip, input: oneGzip,
			contenders: []contender{gomap("-i $IN").named(named), piped("pigz", "pigz -dc", "pigz")},
			targets:    []target{within(named, 1, "pigz")},
		},
		{
			name: "S17-bgzf", about: "`grep` on BGZF", command: grep, expect: gunzip, input: bgzfBlocks,
			contenders: []contender{gomap("-i $IN").named(named), piped("bgzip", fmt.Sprintf("bgzip -@%d -dc", cores), "bgzip")},
			targets:    []target{within(named, 1.2, "bgzip")},
		},
		{
			name: "S18", about: "`grep` on 64 .gz files", command: grep, input: gzipShards,
			expect: gunzip + ` >out; for _ in $(seq 64); do cat out; done; rm out`,
			contenders: []contender{
				gomap(`-i "$IN.*.gz"`).named(named),
				peer("xargs", `bash -c 'printf "%s\n" "$1".*.gz | xargs -P $0 -I{} bash -c "zcat \$0 | \"\$@\"" {} "${@:2}"' $N $IN $CMD`).inAnyOrder(),
			},
			targets: []target{faster(named, 1.3, "xargs")},
		},
	}
}

// linkShards makes so many more names for the file at path, beside it.
func linkShards(path string, n int) error {
	for i := range n {
		if err := os.Link(path, fmt.Sprintf("%s.%02d.gz", path, i)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}
