package known

import "strings"

// A rule judges a program's arguments. It returns "" if the program is then a
// per-record filter, and otherwise the rest of a sentence that starts with the
// program's name.
type rule func(args []string) (why string)

const (
	needsAll    = "needs its whole input"
	readsHeader = "takes its first line for a header"
)

// table holds every program that gomap knows. It is static data, and so costs
// nothing when the process starts.
var table = []struct {
	names string
	rule  rule
}{
	// They order, count, number or select across records.
	{"sort tsort shuf uniq wc head tail tac nl look datamash sqlite3 duckdb", always},
	// They lay out or combine several records at once.
	{"column paste fmt pr ptx diff diff3 sdiff cmp comm join patch", always},
	// They treat the input as one run of bytes.
	{"od xxd hexdump hd base64 base32 basenc uuencode uudecode dd strings file openssl gpg age", always},
	{"sum cksum md5 md5sum shasum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum b3sum xxhsum crc32", always},
	// They unpack a stream, or pack one that cannot be concatenated.
	{"gunzip zcat gzcat unpigz bunzip2 bzcat unxz xzcat unlzma lzcat unzstd zstdcat unlz4 lz4cat uncompress", always},
	{"zgrep zegrep zfgrep bzgrep xzgrep zstdgrep tar bsdtar cpio zip unzip funzip 7z compress lzma brotli", always},
	// They write a file that batches would fight over, or do their own batching.
	{"tee sponge split csplit xargs parallel pv less more", always},
	// They read one document, or a table under one header.
	{"xmllint xsltproc yq pandoc json_pp xsv qsv csvtk csvcut csvgrep csvsort csvstat csvlook csvjson csvsql", always},
	// They are greps whose defaults depend on more than the line.
	{"ag ack ugrep ug", always},

	// They are per-record filters unless their arguments say otherwise.
	{"cat", cat},
	{"cut", cut},
	{"rev", rev},
	{"fold expand unexpand", tabsAndWidths},
	{"tr", tr},
	{"iconv", iconv},
	{"grep egrep fgrep pcregrep pcre2grep", grep},
	{"rg", ripgrep},
	{"gzip pigz bgzip bzip2 pbzip2 lbzip2 xz zstd pzstd zstdmt lz4 lzip", compressor},
	{"sed", sed},
	{"awk mawk nawk goawk original-awk", awk},
	{"jq jaq gojq", jq},
	{"mlr", miller},
	{"perl", perl},
	{"ruby", ruby},
}

func always([]string) string { return needsAll }

// lookup returns the rule for a program, or nil. GNU programs also answer to
// the names they have on BSD and macOS, such as gsort.
func lookup(name string) rule {
	for _, row := range table {
		if strings.Contains(row.names, name) && has(row.names, name) {
			return row.rule
		}
	}
	if plain, ok := strings.CutPrefix(name, "g"); ok {
		return lookup(plain)
	}
	return nil
}
