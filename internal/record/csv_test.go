package record

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestSplitFields(t *testing.T) {
	for line, want := range map[string][]string{
		"":                        {""},
		"a,,b,\n":                 {"a", "", "b", ""},
		bom + "\"a,b\",c\r\n":     {"a,b", "c"},
		`"say ""hi""",5" nail,""`: {`say "hi"`, `5" nail`, ""},
		`"a"b"c,"open,`:           {`ab"c`, "open,"},
		`"C:\",x,"\""a"`:          {`C:\`, "x", `\"a`},
		`"say \"hi\", \\",x`:      {`say "hi", \`, "x"},
	} {
		if got := (Options{Comma: ','}).SplitFields(line); !slices.Equal(got, want) {
			t.Errorf("SplitFields(%q) = %q, want %q", line, got, want)
		}
	}
}

func TestSniffComma(t *testing.T) {
	for head, want := range map[string]byte{
		"":                                     ',',
		"name\nann\n":                          ',',
		"a,b\n1,2\n":                           ',',
		"a\tb\nx, y, z\t2\n":                   '\t',
		"a|b|c\n1|2|3\n4|":                     '|',
		"a,tags\n1,x|y|z\n2,x|y|z\n":           ',',
		"1,5;2,5\n3,5;4,5\n":                   ';',
		bom + "\"a,b,c\";d\r\n":                ';',
		"a;\"x\n1,2\n3,4\n5,6\"\n":             ';',
		bom + "sep=;\r\na,b\r\n":               ';',
		"Sales, north, 2024\n\na;b\n1;2\n":     ';',
		"# a, b\n# c, \"d\n# e, f\na;b\n1;2\n": ';',
		"#id;name\n":                           ';',
	} {
		if got := SniffComma([]byte(head)); got != want {
			t.Errorf("SniffComma(%q) = %q, want %q", head, got, want)
		}
	}
}

func TestCSVAgreesWithPython(t *testing.T) {
	const script = `
import csv, io, json, sys
rows = lambda text: [row or [""] for row in csv.reader(io.StringIO(text, newline=""), delimiter=";")]
json.dump([rows(text.removeprefix("\ufeff")) for text in json.load(sys.stdin)], sys.stdout)`
	python, err := exec.LookPath("python3")
	if err != nil {
		t.Skip(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`"`, `"`, ";", ";", ",", "\n", "\r\n", "a", " "}
	f := mustNew(t, Options{Name: "csv", Comma: ';'})
	var inputs []string
	for len(inputs) < 2000 {
		input := strings.Repeat(bom, random.IntN(2))
		for range 1 + random.IntN(30) {
			input += pieces[random.IntN(len(pieces))]
		}
		if _, err := f.NewScanner().Scan([]byte(input), true); err == nil {
			inputs = append(inputs, input)
		}
	}
	request, err := json.Marshal(inputs)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(python, "-X", "utf8", "-c", script)
	cmd.Stdin = bytes.NewReader(request)
	reply, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var want [][][]string
	if err := json.Unmarshal(reply, &want); err != nil {
		t.Fatal(err)
	}
	for i, input := range inputs {
		var got [][]string
		for _, rec := range collect(f, []byte(input)) {
			got = append(got, f.Options().SplitFields(rec))
		}
		if !slices.EqualFunc(got, want[i], slices.Equal) {
			t.Fatalf("%q has rows %q, but Python reads %q", input, got, want[i])
		}
	}
}
