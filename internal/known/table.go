package known

import (
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
)

// A program is a row of the table.
type program struct {
	names string
	grammar
	harmless   string // the options that judge understands; any other makes it Whole
	zero       string // the options with which its lines end in NUL
	apart      string // those with which it takes each of several files by itself
	inPlace    string // those with which it rewrites its files
	bytewise   bool   // it does not look for lines at all
	light      bool   // see stage.Traits
	examines   bool   // likewise
	ownFiles   bool   // judge decides about operands that are not text
	settings   string // variables that give it more options
	overwrites string // matches, as its group, a file that its program text empties
	judge      func(call) stage.Traits
}

const digits = " -0 -1 -2 -3 -4 -5 -6 -7 -8 -9 "

// table holds every program that gomap knows. It is static data, and so costs nothing
// when the process starts. A program without a judge always needs its whole input.
var table = [...]program{
	// They order, number or select across records.
	{names: "tsort shuf tac nl look datamash sqlite3 duckdb"},
	// They lay out or combine several records at once.
	{names: "column fmt pr ptx diff diff3 sdiff cmp comm join patch"},
	// They treat the input as one run of bytes.
	{names: "od xxd hexdump hd base64 base32 basenc uuencode uudecode dd strings file openssl gpg age"},
	{names: "sum cksum md5 md5sum shasum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum b3sum xxhsum crc32"},
	// They unpack a stream, or pack one, which gives other bytes when it is done in parts.
	{names: "gzip pigz bgzip bzip2 pbzip2 lbzip2 xz zstd pzstd zstdmt lz4 lzip", grammar: grammar{valued: "-T -p -@ -S -o --threads --processes"}},
	{names: "gunzip zcat gzcat unpigz bunzip2 bzcat unxz xzcat unlzma lzcat unzstd zstdcat unlz4 lz4cat uncompress"},
	{names: "tar bsdtar cpio zip unzip funzip 7z compress lzma brotli"},
	// They write a file that batches would fight over, or wait for a person.
	{names: "tee sponge split csplit pv less more"},
	// They read one document, or a table under one header.
	{names: "xmllint xsltproc pandoc json_pp xsv qsv csvtk csvcut csvgrep csvsort csvstat csvlook csvjson csvsql"},
	{names: "yq", grammar: grammar{texts: 1}},
	// It goes on past a bad record and fails at the end, with the status by which it also gives up.
	{names: "gojq", grammar: jqGrammar},
	// They are greps whose results depend on more than the line.
	{names: "zgrep zegrep zfgrep bzgrep xzgrep zstdgrep ag ack ugrep ug", grammar: grepGrammar},
	// They do their own batching, and have placeholders of their own.
	{names: batchers},

	// They are mergeable, or treat some lines apart.
	{names: "wc", harmless: "-l -w -c -m --lines --words --bytes --chars", judge: wc},
	{
		names: "sort", grammar: grammar{valued: "-k -t -S -T -o --key --field-separator --buffer-size --temporary-directory --output --parallel"},
		harmless: "-b -d -f -g -h -i -n -r -u -M -V -k -t -S -T --key --field-separator --buffer-size --temporary-directory " +
			"--parallel --ignore-case --numeric-sort --general-numeric-sort --human-numeric-sort --version-sort --reverse --unique",
		judge: sort,
	},
	{names: "uniq", grammar: grammar{valued: "-f -s -w"}, harmless: "-c -i -f -s -w --count --ignore-case", judge: uniq},
	{names: "head", grammar: grammar{valued: "-n -c --lines --bytes"}, harmless: digits + "-n -c -q --lines --bytes", apart: "-q --quiet", judge: head},
	{names: "tail", grammar: grammar{valued: "-n -c --lines --bytes"}, harmless: digits + "-n -q --lines", apart: "-q --quiet", judge: tail},
	{names: "paste", grammar: grammar{valued: "-d --delimiters"}, harmless: "-d --delimiters", judge: paste},

	// They are per record, unless their arguments say otherwise.
	{names: "cat", harmless: "-u -v -t -T -e -E -A --show-all --show-ends --show-tabs --show-nonprinting", bytewise: true, light: true, judge: lineFilter},
	{names: "rev", judge: lineFilter},
	{
		names: "cut", grammar: grammar{valued: "-b -c -d -f --bytes --characters --delimiter --fields --output-delimiter"},
		harmless: "-s -n -w -b -c -d -f --only-delimited --complement --bytes --characters --delimiter --fields --output-delimiter",
		zero:     "-z --zero-terminated", light: true, examines: true, judge: cut,
	},
	{
		names: "fold expand unexpand", grammar: grammar{valued: "-t -w --tabs --width"},
		harmless: digits + "-a -b -i -s -t -w --all --bytes --initial --spaces --first-only --tabs --width", judge: lineFilter,
	},
	{
		names: "tr", grammar: grammar{texts: 2, inOrder: true}, bytewise: true,
		harmless: "-c -C -d -s -t -u --complement --delete --squeeze-repeats --truncate-set1", light: true, examines: true, judge: tr,
	},
	{
		names: "iconv", grammar: grammar{valued: "-f -t -o --from-code --to-code --output"}, bytewise: true,
		harmless: "-c -s -f -t --silent --from-code --to-code", judge: iconv,
	},
	{
		names: "grep egrep fgrep pcregrep pcre2grep", grammar: grepGrammar, zero: "-z --null-data", settings: "GREP_OPTIONS",
		harmless: "-E -F -G -P -i -y -v -w -x -o -h -H -a -s -U -c -e -f --extended-regexp --fixed-strings --basic-regexp " +
			"--perl-regexp --ignore-case --no-ignore-case --invert-match --word-regexp --line-regexp --only-matching --count " +
			"--no-filename --with-filename --text --no-messages --binary --line-buffered --color --colour --regexp --file --label",
		light: true, examines: true, judge: grep,
	},
	{
		names: "rg", examines: true, settings: "RIPGREP_CONFIG_PATH",
		grammar: grammar{valued: "-e -f -r -j -m -g -t -A -B -C --regexp --file --replace --threads --color", text: "-e --regexp", textFile: "-f --file", texts: 1},
		harmless: "-F -P -i -s -S -v -w -x -o -N -I -a -e -f -r -j --fixed-strings --pcre2 --ignore-case --case-sensitive " +
			"--smart-case --invert-match --word-regexp --line-regexp --only-matching --no-line-number --no-filename --text " +
			"--line-buffered --no-config --no-unicode --passthru --trim --crlf --regexp --file --replace --threads --color",
		judge: grep,
	},

	// They run a program in a language of their own.
	{
		names: "sed", examines: true, apart: "-s --separate", inPlace: "-i --in-place", zero: "-z --null-data", judge: sedScript,
		overwrites: `(?m)(?:^|[;{/$\d\s]|/[gp]+)w +(.+)`,
		grammar:    grammar{valued: "-e -f --expression --file", attached: "-i", text: "-e --expression", textFile: "-f --file", texts: 1},
		harmless:   "-n -E -r -u -e -f --quiet --silent --regexp-extended --unbuffered --posix --sandbox --expression --file",
	},
	{
		names: "awk mawk nawk goawk original-awk", examines: true, inPlace: "-i", ownFiles: true, judge: awkProgram,
		overwrites: `(?m)\bprintf?\b(?:[^;}\n]*[^>;}\n])?>\s*"([^"]+)"\s*(?:[;}]|$)`,
		grammar: grammar{
			valued:    "-F -v -f -e -i -W --field-separator --assign --file --source",
			separator: "-F --field-separator",
			text:      "-e --source", textFile: "-f --file", texts: 1, inOrder: true,
		},
		harmless: "-b -P -c -M -F -v -f -e --posix --traditional --characters-as-bytes --re-interval --bignum --sandbox " +
			"--field-separator --assign --file --source",
	},
	{
		names: "jq jaq", examines: true, judge: jqFilter,
		grammar: jqGrammar,
		harmless: "-c -r -j -a -S -C -M -R -f --compact-output --raw-output --raw-output0 --join-output --ascii-output " +
			"--sort-keys --color-output --monochrome-output --raw-input --from-file --tab --unbuffered --stream --indent " +
			"--arg --argjson --slurpfile --rawfile --argfile",
	},
	{names: "mlr", inPlace: "-I", ownFiles: true, harmless: anyOption, judge: millerChain},
	{
		names: "perl", inPlace: "-i", settings: "PERL5OPT", harmless: anyOption, ownFiles: true, judge: perlProgram,
		grammar: grammar{valued: "-e -E -I", attached: "-F -M -m -C -i", separator: "-F", text: "-e -E", inOrder: true},
	},
	{
		names: "ruby", inPlace: "-i", settings: "RUBYOPT", harmless: anyOption, ownFiles: true, judge: rubyProgram,
		grammar: grammar{valued: "-e -r -I -E", attached: "-F -i", separator: "-F", text: "-e", inOrder: true},
	},
}

const batchers = "xargs parallel"

// anyOption is the harmless of a program whose judge goes through the options itself.
const anyOption = "*"

var jqGrammar = grammar{valued: "-L --indent", paired: "--arg --argjson --slurpfile --rawfile --argfile", texts: 1}

var grepGrammar = grammar{
	valued: "-e -f -m -A -B -C --regexp --file --label --max-count",
	text:   "-e --regexp", textFile: "-f --file", texts: 1,
}

// lookup returns the row of a program, or nil. GNU programs also answer to the names
// that they have on BSD and macOS, such as gsort.
func lookup(name string) *program {
	for i := range table {
		if strings.Contains(table[i].names, name) && scan.Has(table[i].names, name) {
			return &table[i]
		}
	}
	if plain, ok := strings.CutPrefix(name, "g"); ok {
		return lookup(plain)
	}
	return nil
}
