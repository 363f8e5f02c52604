package manual

import (
	"slices"
	"strings"
)

// Habits are the flags of xargs and GNU parallel that gomap accepts, though no
// help shows them.
var Habits = []Flag{
	{Name: "max-procs", Short: "P", Arg: "N", Means: "workers", Brief: "the same as `-j N`"},
	{Name: "jobs", Arg: "N", Means: "workers", Brief: "the same as `-j N`"},
	{Name: "arg-file", Short: "a", Arg: "FILE", Repeats: true, Brief: "the same as `-x -i FILE`; beside other sources, as `:::: FILE`"},
	{Name: "no-run-if-empty", Short: "r", Brief: "accepted: with no record, `-x` and `-X` run nothing"},
}

// foreign lists the flags of xargs and GNU parallel that gomap lacks or reads
// differently, and what to do instead. An entry with no meaning has no counterpart.
var foreign = []entry{
	{"--pipe --spreadstdin", "leave it out: records go to stdin by default"},
	{"--pipe-part", "leave it out, and write `-i FILE` for `-a FILE`"},
	{"-m --xargs", "write `-X`"},
	{"--max-args", "write `-X -n N`"},
	{"-N --max-replace-args", "write `-X -n N` for arguments, or `-n N` for records on stdin"},
	{"-L -l --max-lines", "write `-X -n N` for arguments, or `--record-lines N` for records on stdin"},
	{"-i --replace", "write `-I {}`"},
	{"-s --max-chars", "leave it out: `-X` stays within the system's limit, and `-n N` sets a count"},
	{"-E -e --eof", "cut the input first: `sed '/^END$/,$d' | gomap ...`"},
	{"-t -v --verbose", "`--dry-run` shows the commands, and `--log FILE` records them"},
	{"--dr", "write `--dry-run`"},
	{"-u --ungroup --lb --line-buffered", "write `--line-buffer`"},
	{"--no-keep-order --nok", "write `--unordered`"},
	{"-g --group --silent --quote --plain --gnu --will-cite --nn --no-notice --exit --regexp --regex", "leave it out: gomap needs no such flag"},
	{"--plus", "leave it out: `{..}`, `{/..}` and `{s/old/new/}` always work"},
	{"--rpl --parens", "write `{s/old/new/}` in the command"},
	{"--tag-string --ctag --ctag-string", "write `--tag`"},
	{"--bar --eta --total-jobs --total", "leave it out: a terminal shows a bar, and `--progress` prints lines elsewhere"},
	{"--joblog --jl", "write `--log FILE`"},
	{"--results --result --res --files --output-as-files", "write `-o 'out/{/}'`, which gives each job's stdout a file"},
	{"--resume-failed --retry-failed", "run with `--resume --keep-going -o FILE`, then add `--redo-failed` to the same line"},
	{"--halt --halt-on-error", "leave it out: the first failure stops the run, unless `--keep-going` or `--max-failures N`"},
	{"--delay", "write `--rate`, such as `--rate 10/s` for a delay of 0.1"},
	{"--memsuspend --noswap", "write `--memfree SIZE`"},
	{"--nice", "write `nice -n N gomap ...`"},
	{"--link --xapply", "write `:::+` for each `:::` after the first"},
	{"-C", "write `--colsep TEXT`, where TEXT is literal"},
	{"--csv", "write `--format csv`"},
	{"--skip-first-line", "write `--header 1`"},
	{"--recstart", "write `--record-start '^TEXT'`"},
	{"--recend", "write `-d TEXT`"},
	{"--block-size", "write `--block SIZE`, or leave it out"},
	{"--block-timeout --bt", "leave it out: slow input is passed on as it comes"},
	{"--round", "write `--round-robin`"},
	{"--shard --bin --group-by", "write `--key FIELD`"},
	{"--fifo", "write `--cat`"},
	{"--shuf", "shuffle the input first: `shuf | gomap ...`"},
	{"--trim --filter", "edit the input first: `sed ... | gomap ...`"},
	{"--process-slot-var", "read `$GOMAP_SLOT` or `{%}`, which count from 1"},
	{"--work-dir --wd", "write `-c 'cd DIR && COMMAND'`"},
	{"--tmpdir --tempdir", "set `TMPDIR`"},
	{"--env", "export the variable, or write `--slot-env NAME=VALUE`"},
	{"-S --sshlogin --sshloginfile --slf", "write `--ssh HOST,...`"},
	{"-V", "write `--version`"},
	{"--shell-completion", "write `--completion SHELL`"},
	{"--interactive --open-tty --tty --tmux --tmux-pane --latest-line --ll --color --colour --color-failed", ""},
	{"--load --limit --term-seq --tee --remove-rec-sep --rrs --compress --compress-program --decompress-program", ""},
	{"--transfer --transfer-file --tf --return --trc --cleanup --basefile --bf --template --tmpl --rsync-opts", ""},
	{"--onall --nonall --filter-hosts --hostgroups --hgrp -M --controlmaster --ssh-delay --record-env --session", ""},
	{"--semaphore --semaphore-name --semaphore-timeout --id --st --fg --bg --wait --sql --sql-master --sql-worker --sql-and-worker", ""},
	{"--arg-sep --arg-file-sep --extensionreplace --er --basenamereplace --bnr --dirnamereplace --dnr --basenameextensionreplace --bner --seqreplace --slotreplace", ""},
	{"--number-of-cpus --number-of-cores --number-of-threads --number-of-sockets --use-cores-instead-of-threads --use-sockets-instead-of-threads --use-cpus-instead-of-cores", ""},
	{"--show-limits --max-line-length-allowed --shell-quote --shebang --hashbang --embed -J --profile -D --debug --min-version", ""},
}

// Instead says what to do in place of a flag of xargs or GNU parallel, and whether
// it is one. As in GNU parallel, the dashes inside a long name do not count.
func Instead(flag string) (advice string, ok bool) {
	same := func(name string) bool { return squeeze(name) == squeeze(flag) }
	for _, e := range foreign {
		if !slices.ContainsFunc(strings.Fields(e.term), same) {
			continue
		}
		if e.meaning == "" {
			return "gomap has nothing like it", true
		}
		return strings.ReplaceAll(e.meaning, "`", ""), true
	}
	for _, f := range slices.AppendSeq(slices.Clone(Habits), Flags()) {
		if same("--" + f.Name) {
			return "write --" + f.Name, true
		}
	}
	return "", false
}

func squeeze(flag string) string { return flag[:2] + strings.ReplaceAll(flag[2:], "-", "") }

// ForeignMarkdown returns the table of foreign flags in docs/migrating.md.
func ForeignMarkdown() string {
	var b strings.Builder
	var lacking []string
	b.WriteString("| Flag | In gomap |\n|---|---|\n")
	code := func(flags []string) string { return "`" + strings.Join(flags, "` `") + "`" }
	for _, f := range Habits {
		b.WriteString("| `" + f.usage() + "` | " + capital(f.Brief) + ". |\n")
	}
	for _, e := range foreign {
		if flags := strings.Fields(e.term); e.meaning == "" {
			lacking = append(lacking, flags...)
		} else {
			b.WriteString("| " + code(flags) + " | " + strings.ReplaceAll(capital(e.meaning), "|", `\|`) + ". |\n")
		}
	}
	return b.String() + "\nThese have no counterpart: " + code(lacking) + ".\n"
}
