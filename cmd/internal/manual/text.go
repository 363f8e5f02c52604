package manual

const (
	summary  = "run a per-record filter on every core, with the same output"
	synopsis = "gomap [flags] COMMAND [ARG...] [::: RECORD... | :::: FILE...]"
)

// An entry is a term and what it means.
type entry struct{ term, meaning string }

// A section is a part of the manual under one heading.
type section struct {
	title      string
	termTitle  string // what the terms of its entries are
	page       string // the page of docs/ that covers it, so that flags.md only links there
	paragraphs []string
	entries    []entry
}

var examples = []entry{
	{"gomap jq -c .text < in.jsonl > out", "any per-record filter"},
	{"gomap -i 'logs/*.gz' -c 'grep GET | cut -f2'", "files and a pipeline"},
	{"gomap -p python3 model.py < in > out", "pay for start-up once"},
	{"gomap ffmpeg -i {} {.}.mp3 ::: *.wav", "one command per file"},
	{"gomap --resume --rejects bad -i in -o out ./job", "a long job"},
	{"gomap --check ./transform < in", "is it safe to split?"},
}

var description = section{title: "Description", paragraphs: []string{
	"gomap cuts its input into batches of whole records, runs COMMAND on several batches at once, and writes the results in input order. If the command's output for a record depends on that record alone, the bytes and the exit status are those of the command run alone. It may buffer, drop or add lines.",
	"Flags end at COMMAND, and no shell runs unless `--shell` asks for one, or COMMAND is a script in one word or an exported bash function. A pipeline is split as far as that keeps its output, and the rest, such as `sort` or `grep -n`, runs once. A program that gomap cannot read is first tried on a sample, in a sandbox where it can have no effect.",
}}

var reference = []section{
	{title: "Records on the command line", page: "arguments.md#sources", entries: []entry{
		{"::: RECORD...", "One source of records. It implies `--each`, unless `--many` is given. Several sources make a product."},
		{":::: FILE...", "With `--each`, `--many` or `:::`, each file is one source. Otherwise the files are read in turn, as with `--input`."},
		{":::+ RECORD...", "A source that is paired with the one before it, record by record."},
		{"::::+ FILE...", "The same, from files."},
	}},
	{title: "Placeholders", page: "arguments.md#placeholders", paragraphs: []string{
		"A placeholder is filled, or the run is refused. Where it can mean nothing else it implies `--each`; `{#}` and `{%}` also work in a filter. The braces of a known program's own language, such as awk's, stay as typed.",
	}, entries: []entry{
		{"{}", "The record."},
		{"{.} {..}", "The record without its last extension, and without any."},
		{"{/} {//}", "Its base name, and its directory."},
		{"{/.} {/..}", "Its base name without the last extension, and without any."},
		{"{1} {2/.} {name}", "A field or a source by number, a column by name, or a path in JSON Lines."},
		{"{s/old/new/}", "The record after a substitution."},
		{"{#} {%}", "The number of the job or batch, and of its slot."},
	}},
	{title: "Values", termTitle: "Value", entries: []entry{
		{"SIZE", "Bytes, with an optional K, M, G or T: `64K`, `1.5G`, `10MiB`. Every unit is binary, in either case."},
		{"DURATION", "Seconds, or numbers with the units ms, s, m and h: `30`, `1.5s`, `1h30m`."},
		{"TEXT", "`--delimiter` and `--colsep` understand `\\t`, `\\n`, `\\r`, `\\0`, `\\\\`, `\\x1e`, `\\036` and Go's other escapes."},
	}},
	{title: "Environment", termTitle: "Variable", entries: []entry{
		{"GOMAP_SLOT", "Set for commands and hooks: the worker's slot, from 1."},
		{"GOMAP_WORKERS", "Set for commands and hooks: the number of slots."},
		{"GOMAP_CPUS", "The number of CPUs to assume, in place of what affinity and cgroups allow."},
		{"CI", "If set, no progress bar is shown."},
		{"TMPDIR", "Where results that cannot wait in memory are held, in a file with no name."},
	}},
	{title: "Signals", page: "filters.md#signals-and-cleanup", entries: []entry{
		{"INT, TERM, HUP", "Passed on to the commands. gomap cleans up, then dies of the same signal. A second Ctrl-C kills the commands at once."},
		{"QUIT, ALRM, USR2, XCPU", "End the run as TERM does, with the status 128 plus the signal."},
		{"TSTP, CONT", "Ctrl-Z suspends the commands along with gomap, and `fg` or `bg` continues them."},
		{"USR1", "Prints which worker holds which lines, and for how long."},
	}},
	{title: "Exit status", page: "failures.md#exit-status", entries: []entry{
		{"0", "Every record was processed and every byte written."},
		{"123", "The run kept going, and some records failed."},
		{"124", "A time limit was reached."},
		{"125", "gomap's own error: usage, input, output, a hook, a lost worker or a broken reply."},
		{"126, 127", "The command cannot be run, or was not found."},
		{"130, 143, 141", "gomap was interrupted or terminated, or the reader of its output left."},
		{"other", "The command failed with this status, or with 128 plus its signal, and the run stopped there."},
	}},
}
