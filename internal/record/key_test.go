package record

import (
	"strings"
	"testing"
)

func TestKey(t *testing.T) {
	columns := []string{"id", "city", "2024"}
	for _, c := range []struct {
		format, field, colsep string
		columns               []string
		line, want            string
	}{
		{"", "2", "", nil, "  a \t b", "b"},
		{"", "3", "", nil, "a b ", ""},
		{"", "2", "::", nil, "a:b::c d", "c d"},
		{"", "3", ",", nil, "a,b", ""},
		{"", "city", ",", columns, "1,Oslo,2", "Oslo"},
		{"tsv", "2", "", nil, "a b\t\"c\"", `"c"`},
		{"csv", "1", "", nil, bom + `"a",b`, "a"},
		{"csv", "3", "", nil, "a,b", ""},
		{"csv", "city", "", columns, "\"1,\n2\",\"Oslo, NO\"", "Oslo, NO"},
		{"csv", "2024", "", columns, "1,Oslo,7", "7"},
		{"csv", "2", ";", nil, "1,5;2,5", "2,5"},
		{"", "user.id", "", nil, `{"user":{"id":1234567890123456789}}`, "1234567890123456789"},
		{"", ".a[1].b", "", nil, `{"a":[0,{"b":"x"}]}`, "x"},
		{"", `.["a.b"]."c d"`, "", nil, `{"a.b":{"c d":true}}`, "true"},
		{"", ".[0]", "", nil, `[-5]`, "-5"},
		{"", ".", "", nil, `"x"`, "x"},
		{"", ".@timestamp.user-id", "", nil, `{"@timestamp":{"user-id":7}}`, "7"},
		{"", ".missing", "", nil, `{}`, "null"},
	} {
		key, err := mustNew(t, Options{Name: c.format}).NewKey(c.field, c.colsep, c.columns)
		if err != nil {
			t.Fatal(err)
		}
		for _, ending := range []string{"", "\n", "\r\n"} {
			rec := []byte(c.line + ending)
			if got := key(rec); string(got) != c.want {
				t.Errorf("key %s of %q = %q, want %q", c.field, rec, got, c.want)
			}
			if allocs := testing.AllocsPerRun(10, func() { key(rec) }); allocs > 0 && !strings.Contains(c.field, ".") {
				t.Errorf("key %s of %q allocates", c.field, rec)
			}
		}
	}
}

func TestKeyIsTheSameForEqualJSON(t *testing.T) {
	key, err := mustNew(t, Options{}).NewKey(".k", "", nil)
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, spellings := range [][]string{
		{`"é/😀"`, `"\u00e9\/\ud83d\ude00"`},
		{"100", "100.0", "1e2", "1E+2", "0.1e3"},
		{"-100", "-1e2"},
		{"1.5", "1.50", "15e-1"},
		{"0", "-0", "0.0", "0e9"},
		{"1e50", "1" + strings.Repeat("0", 50)},
		{"9007199254740992"},
		{"9007199254740993", "9007199254740993.0"},
		{`{"a":[1,"x"],"b":null}`, `{ "b": null, "\u0061": [1.0, "\u0078"] }`},
	} {
		keyOf := func(value string) string { return string(key([]byte(`{"k": ` + value + "}\n"))) }
		want := keyOf(spellings[0])
		if seen[want] {
			t.Errorf("%s shares the key %q with a different value", spellings[0], want)
		}
		seen[want] = true
		for _, value := range spellings[1:] {
			if got := keyOf(value); got != want {
				t.Errorf("%s has key %q, but %s has %q", value, got, spellings[0], want)
			}
		}
	}
}

func TestKeyRefuses(t *testing.T) {
	for _, c := range []struct {
		format, field string
		columns       []string
		want          string
	}{
		{"", "0", nil, "numbered from 1"},
		{"", "", nil, "needs a column number"},
		{"", "town", []string{"id", "city"}, "the columns are id, city"},
		{"", ".a | ascii_downcase", nil, "not a plain path"},
		{"", ".a + .b", nil, "not a plain path"},
		{"", "[.a,.b]", nil, "not a plain path"},
		{"", ".tags[]", nil, "not a plain path"},
		{"", ".tags[-1]", nil, "not a plain path"},
		{"", ".a?", nil, "not a plain path"},
		{"", ".a..b", nil, "not a plain path"},
		{"", "1,2", nil, "not a plain path"},
		{"tsv", "town", nil, "no header"},
	} {
		_, err := mustNew(t, Options{Name: c.format}).NewKey(c.field, "", c.columns)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("NewKey(%q) = %v, want %q", c.field, err, c.want)
		}
	}
}
