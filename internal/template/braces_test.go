package template

import (
	"cmp"
	"os"
	"strings"
	"testing"
)

// outcome returns the command for one record, or the first error on the way there.
// Arguments are parted by |.
func outcome(o Options, command, record string) string {
	tmpl, err := Parse(strings.Split(command, "|"), o)
	if err == nil {
		err = tmpl.Unfilled()
	}
	if err != nil {
		return "refused: " + err.Error()
	}
	argv, _, err := tmpl.Expand(Job{Records: []string{record}, Number: 7, Slot: 3}, ample)
	if err != nil {
		return "fails: " + err.Error()
	}
	return strings.Join(argv, "|")
}

func TestFilledOrRefused(t *testing.T) {
	var (
		plain  = Options{}
		table  = Options{Columns: []string{"id", "Name", " size ", "x", "X", "dup", "dup"}, Split: commas}
		json   = Options{Columns: []string{"id", "user", "a.b"}, JSON: true}
		custom = Options{Placeholder: new("@")}
	)
	const row, object = "1,ann,9,lower,upper,d,d", `{"id":1,"user":{"name":"a b"},"a.b":null,"late":[5]}`
	for _, c := range []struct {
		options               Options
		command, record, want string // a refusal or a failure need only start with want
	}{
		{table, "echo|{name}|{SIZE}|{x}|{X}", row, "echo|ann|9|lower|upper"},
		{table, "echo|{dup}", row, "refused: {dup} names two columns"},
		{table, "echo|{id}|{title}", row, "refused: {title} names no column"},
		{table, "echo|{id}@{host}", row, "refused: {host} names no column"},
		{table, "echo|{first name/.}", row, "refused: {first name/.} names no column"},
		{table, "echo|{size}", "1,ann", "fails: {size} cannot be filled"},
		{table, "echo|{-3}", "1,ann", "fails: {-3} cannot be filled"},
		{table, "awk|{print}|{id}", row, "awk|{print}|1"},
		{table, `awk|BEGIN{print "{id}"}`, row, `awk|BEGIN{print "1"}`},
		{table, `grep|-E|^{2}[ab]{2}(c){3}|f`, row, `grep|-E|^ann[ab]{2}(c){3}|f`},
		{table, `match|[0-9]{2}\d{3}|[a]{2}`, row, `match|[0-9]{2}\d{3}|[a]ann`},
		{Options{Columns: table.Columns}, "echo|{id}", row, "refused: {id} is a column, but nothing splits"},

		{plain, "echo|{1}_{2}", "r", "refused: {2} cannot be filled"},
		{plain, "echo|{name}", "r", "refused: {name} names no column, as the input has no header"},
		{Options{Sources: 2}, "echo|a{3}", "a\x00b", "refused: {3} cannot be filled from 2 sources"},
		{plain, "mv|{}|{= s/a/b/ =}", "r", "refused: {= s/a/b/ =} is GNU parallel's Perl"},
		{plain, "mv|{}|{s/(?<=a)b/c/}", "r", "refused: {s/(?<=a)b/c/}: error parsing regexp"},
		{plain, "touch|out{1}", "r", "touch|outr"},
		{plain, "sed|/x/{s/(/y/}", "r", "sed|/x/{s/(/y/}|r"},
		{plain, "jq|{id}", "r", "jq|{id}|r"},
		{plain, "grep|-E|a{1}b{2}", "r", "grep|-E|a{1}b{2}|r"},
		{plain, "find|{}|-exec|bioawk|{print}|;", "r", "find|r|-exec|bioawk|{print}|;"},
		{plain, "x|%{code}|@{u}|{{name}}|\\p{Lu}", "r", "x|%{code}|@{u}|{{name}}|\\p{Lu}|r"},
		{plain, `python3|-c|print(f"{x} {2}")`, "r", `python3|-c|print(f"{x} {2}")|r`},

		{table, `python3|-c|print("{typo}")`, row, "refused: {typo} names no column"},
		{plain, `python3|-c|print("{typo}")`, "r", "refused: {typo} names no column"},
		{table, `python3|-c|print({id}, '{typo}')`, row, "refused: {typo} names no column"},
		{table, `node|-e|console.log("{naem}")|{id}`, row, "refused: {naem} names no column"},
		{table, `sed|s/x/{names}/|{id}`, row, "refused: {names} names no column"},
		{table, `awk|BEGIN {print "{typo}"}`, row, "refused: {typo} names no column"},
		{table, `flock|f|-c|echo {id} {typo}`, row, "refused: {typo} names no column"},
		{json, `python3|-c|print("{typo}")`, object, "fails: {typo} cannot be filled"},
		{table, `python3|-c|print({id}, f"{names}", "{k}".format(**d))`, row, `python3|-c|print(1, f"{names}", "{k}".format(**d))`},
		{table, `python3|-c|names = 1; print({names}, {"a": {id}})`, row, `python3|-c|names = 1; print({names}, {"a": 1})`},
		{table, `perl|-e|print "$h{names} $r->{key}{id2} {id}"`, row, `perl|-e|print "$h{names} $r->{key}{id2} 1"`},
		{table, `ruby|-e|puts "#{names} {id}"`, row, `ruby|-e|puts "#{names} 1"`},
		{table, `sed|s/{title}/x/|{id}`, row, `sed|s/{title}/x/|1`},
		{table, `awk|/"/{print}`, row, `awk|/"/{print}|1|ann|9|lower|upper|d|d`},
		{table, `jq|{names}|{id}`, row, `jq|{names}|1`},
		{table, `flock|f|-c|awk '{print}' {id}`, row, `flock|f|-c|awk '{print}' 1`},
		{plain, `python3|-c|print("{title}" in open(sys.argv[1]).read())`, "r", `python3|-c|print("{title}" in open(sys.argv[1]).read())|r`},
		{plain, `grep|"{title}"`, "r", `grep|"{title}"|r`},

		{table, `jq|-c|{id}|{name}`, row, `jq|-c|{id}|ann`},
		{table, `jq|map({id})|{name}`, row, `jq|map({id})|ann`},
		{table, `jq|.n = {id}|f`, row, `jq|.n = 1|f`},
		{table, `python3|-c|id = 5; print(f"{id}")|{name}`, row, `python3|-c|id = 5; print(f"{id}")|ann`},
		{table, `python3|-c|print(f"{id}")`, row, `python3|-c|print(f"1")`},
		{table, `python3|-c|print(f"id: {id}", "#{id}", {"id": 0})`, row, `python3|-c|print(f"id: 1", "#1", {"id": 0})`},
		{table, `jq|-n|[{id}, {id: "#{id}"}]`, row, `jq|-n|[1, {id: "#1"}]`},
		{table, `python3|-c|print(dict(id=f"{id}"))`, row, `python3|-c|print(dict(id=f"1"))`},
		{table, `jq|-n|{id} + 1`, row, `jq|-n|1 + 1`},
		{json, "docker|{{.user}}|jsonpath={.user}|{id}", object, "docker|{{.user}}|jsonpath={.user}|1"},
		{plain, "cp|{}|{+.}.x", "r", "refused: {+.} is from GNU parallel"},
		{plain, "mv|{}|{%.txt}.md", "r", "refused: {%.txt} is from GNU parallel"},
		{plain, "mv|{}|{1##*/}", "r", "refused: {1##*/} is from GNU parallel"},
		{plain, "mv|{}|{//a/b}", "r", "refused: {//a/b} is from GNU parallel"},
		{plain, "mv|{}|{:0:1}/", "r", "refused: {:0:1} is from GNU parallel"},
		{plain, "mv|{}|{^^}", "r", "refused: {^^} is from GNU parallel"},
		{plain, "x|{{#each}}|{% if %}|{:03d}|{/a/b,/c}|{}{,.bak}", "r", "x|{{#each}}|{% if %}|{:03d}|{/a/b,/c}|r{,.bak}"},
		{custom, "x|{%.txt}|@", "r", "x|{%.txt}|r"},
		{plain, "echo|${}|${1}", "5", "echo|$5|${1}"},
		{plain, `sh|-c|echo "${}"`, "5", "refused: {} is not safe after a $"},
		{custom, `sh|-c|echo "$@"|_|@`, "5", "refused: @ is not safe after a $"},
		{plain, "bash|-c|echo {1..{}}", "3}$(id)", "fails: {} is not safe in a range"},
		{json, "echo|{.user.name}", object, "refused: {.user.name} is not how a placeholder names a value (write {user.name}"},
		{json, "echo|{user[0]}", object, "refused: {user[0]} is not how"},
		{json, "kubectl|jsonpath={.items[0]}|{id}", object, "kubectl|jsonpath={.items[0]}|1"},

		{json, "echo|{id}|{user.name}|{a.b}|{late.0}|{}", object, "echo|1|a b||5|" + object},
		{json, "echo|{user.age}", object, "fails: {user.age} cannot be filled"},
		{json, "echo|{id}", `{"id":1,`, "fails: {id} cannot be filled, as the record is not JSON"},
		{json, `jq|{id} + {n: "{id}"}|f`, object, `jq|{id} + {n: "1"}|f`},

		{custom, "x|@|a@b|{}|{name}|{1}|{.}|{#}", "r.c", "x|r.c|ar.cb|{}|{name}|{1}|r|7"},
		{Options{Placeholder: new("")}, "x|{}|{#}", "r", "x|{}|{#}|r"},
	} {
		got := outcome(c.options, c.command, c.record)
		if isError := strings.Contains(c.want[:min(9, len(c.want))], ": "); got != c.want && (!isError || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%s on %q\n got %s\nwant %s", c.command, c.record, got, c.want)
		}
	}
}

func TestFilterHasOnlyNumbers(t *testing.T) {
	tmpl := parse(t, Options{Filter: true}, "sh", "-c", `grep '{#}' | sed 's/{}/{#}/' > {%}.${#}`)
	if got, want := tmpl.Numbered(7, 3)[2], `grep '{#}' | sed 's/{}/7/' > 3.${#}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyPlainRecordsBecomeCode(t *testing.T) {
	for _, command := range []string{
		"flock|-w|5|lk|-c|echo {}", "su|ann|-c|echo {}", "env|-S|echo {}", "nice|ssh|-p|22|host|gzip", "watch|ls|{}", "parallel|-j|2|echo|{}",
		"awk|-F,|/{}/", "sed|s/a/{}/", "jq|.{}", "python3.12|-uc|f('{}')", "perl|-ne|print {}", "node|--eval=f({})",
		"psql|db|-c|select {}", "sqlite3|db|select {}", "docker|run|image|ruby|-e|p {}", "fish|-c|echo {}",
		`sh|-c|$SHELL -c "echo {}"`, `sh|-c|ssh host rm {}`, "sh|-c|python3 <<E\nf({})\nE",
		`bash|-c|x={}; echo $((x + 1))`, `bash|-c|x=$(basename {}); y=a$x; eval "ls $y"`,
		`bash|-c|for f in {}; do ssh host "ls $f"; done`, `bash|-c|read a b <<< {}; [[ b -gt 1 ]]`,
	} {
		if got := outcome(Options{}, command, "a-1.txt"); !strings.Contains(got, "a-1.txt") {
			t.Errorf("%s on a plain record: %s", command, got)
		}
		if got := outcome(Options{}, command, "a;b"); !strings.HasPrefix(got, "fails: {} is not safe") {
			t.Errorf("%s on a;b: %s", command, got)
		}
	}
	for _, command := range []string{
		"flock|lk|grep|-c|{}", "python3|train.py|-c|{}", "python3|-c|pass|{}", "ssh|{}|uptime", "grep|{}|f", "awk|-v|x={}|1",
		"sed|p|{}", "awk|-F|{}|1", "parallel|echo|:::|{}", "echo|ssh|host|{}", "env|sort|-S|{}", `bash|-c|n=$(stat -c%s {}); echo $((n))`, `bash|-c|x={}; eval x; echo $((${#x}))`,
	} {
		if got := outcome(Options{}, command, "a;b"); !strings.Contains(got, "a;b") {
			t.Errorf("%s on a;b: %s", command, got)
		}
	}
	for command, record := range map[string]string{"sed|s/a/{}/": "b/w", "sed|s,a,{},": "b,w", `perl|-e|print "{}"`: "a@b", "sh|-c|cat <<'E'\n{}\nE": "E"} {
		if got := outcome(Options{}, command, record); !strings.HasPrefix(got, "fails: ") {
			t.Errorf("%s on %s: %s", command, record, got)
		}
	}
	if got := outcome(Options{Many: true}, "flock|lk|-c|rm {}", "a"); !strings.HasPrefix(got, "refused: ") {
		t.Errorf("code is repeated for each record: %s", got)
	}
}

func TestFilesAreNeitherOptionsNorEmptied(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := cmp.Or(os.WriteFile("-a.txt", nil, 0o666), os.WriteFile("b.txt", []byte("b"), 0o666), os.Symlink("b.txt", "b.link")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ command, record, want string }{
		{"rm", "-a.txt", "rm|./-a.txt"},
		{"x|{.}.o|-i{}|d/{}|--|{}", "-a.txt", "x|./-a.o|-i-a.txt|d/-a.txt|--|-a.txt"},
		{"sh|-c|rm '{}'", "-a.txt", "|./-a.txt"},
		{"flock|lk|-c|rm {}", "-a.txt", "rm ./-a.txt"},
		{"cc|{}", "-O2", "cc|-O2"},

		{"sh|-c|tr a b < {} > {.}.txt", "b.txt", "before the command has read it"},
		{`sh|-c|sort "{}" > {.}.link`, "b.txt", "before the command has read it"},
		{"sh|-c|cat {} > b.txt", "./b.txt", "before the command has read it"},
		{"sh|-c|echo {} > {}", "b.txt", "|b.txt"},
		{"sh|-c|sort {} > t && cat t > {}", "b.txt", "|b.txt"},
	} {
		if got := outcome(Options{}, c.command, c.record); !strings.Contains(got, c.want) {
			t.Errorf("%s on %s: got %s, want %s", c.command, c.record, got, c.want)
		}
	}
}

func TestNamedColumns(t *testing.T) {
	o := Options{Columns: []string{"Name ", "city", "1", "print"}}
	if n := NamedColumns([]string{"echo", "{name}", "{NAME/.}", "{city}", "{1}", "{other}", "${print}"}, o); n != 2 {
		t.Errorf("got %d, want 2", n)
	}
}
