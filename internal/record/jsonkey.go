package record

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// gjsonPath translates a path of names and indexes, as jq writes them, such as
// .a[0]["b c"]. The first dot is optional. Anything else would find no value, and
// give all records one key.
func gjsonPath(path string) (translated string, ok bool) {
	if path == "." {
		return "@this", true
	}
	const quoted = `"(?:[^"\\]|\\.)*"`
	step := regexp.MustCompile(`^(?:\.?\[(\d+|` + quoted + `)\]|\.(` + quoted + `|[@$]?[\pL\pN_][\pL\pN_:-]*))`)
	if !strings.HasPrefix(path, ".") {
		path = "." + path
	}
	var names []string
	for path != "" {
		match := step.FindStringSubmatch(path)
		if match == nil {
			return "", false
		}
		name := match[1] + match[2]
		if name[0] == '"' {
			name = gjson.Parse(name).Str
		}
		names, path = append(names, gjson.Escape(name)), path[len(match[0]):]
	}
	return strings.Join(names, "."), true
}

// jsonKey returns the value at path, spelled the same way for all equal values.
// As with jq -r, a string has no quotes and a missing value is null.
func jsonKey(body []byte, path string) []byte {
	// gjson.GetBytes would copy what it finds. These views live no longer than
	// the record does, and nothing writes through them.
	value := gjson.Get(unsafe.String(unsafe.SliceData(body), len(body)), path)
	key := value.Str
	if value.Type != gjson.String {
		key = canonical(value)
	}
	return unsafe.Slice(unsafe.StringData(key), len(key))
}

// canonical spells value with no spaces, sorted members and uniform escapes.
func canonical(value gjson.Result) string {
	var parts []string
	switch {
	case value.Type == gjson.Null:
		return "null"
	case value.Type == gjson.Number:
		return canonicalNumber(value.Raw)
	case value.Type == gjson.String:
		return strconv.Quote(value.Str)
	case value.IsArray():
		for _, element := range value.Array() {
			parts = append(parts, canonical(element))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case value.IsObject():
		members := value.Map()
		for _, name := range slices.Sorted(maps.Keys(members)) {
			parts = append(parts, strconv.Quote(name)+":"+canonical(members[name]))
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	return value.Raw
}

// canonicalNumber works on the digits, because a float64 would merge long ids.
// Integers of ordinary length come out in full, and the rest as 15e-1 does.
func canonicalNumber(raw string) string {
	const longestInteger = 40
	number, negative := strings.CutPrefix(raw, "-")
	if raw == "0" || len(number) <= longestInteger && !strings.ContainsAny(number, ".eE") && !strings.HasPrefix(number, "0") {
		return raw
	}
	mantissa, power, _ := strings.Cut(strings.ToLower(number), "e")
	integer, fraction, _ := strings.Cut(mantissa, ".")
	padded := strings.TrimLeft(integer+fraction, "0")
	digits := strings.TrimRight(padded, "0")
	if digits == "" {
		return "0"
	}
	exponent, _ := strconv.ParseInt(power, 10, 32) // 0 if absent, clamped if huge
	exponent += int64(len(padded) - len(digits) - len(fraction))
	if exponent >= 0 && int64(len(digits))+exponent <= longestInteger {
		digits += strings.Repeat("0", int(exponent))
	} else {
		digits += "e" + strconv.FormatInt(exponent, 10)
	}
	if negative {
		return "-" + digits
	}
	return digits
}
