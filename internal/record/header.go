package record

import "strings"

// SameHeader compares headers, however an editor saved them.
func SameHeader(a, b []byte) bool {
	plain := func(header []byte) string {
		return strings.TrimRight(strings.ReplaceAll(strings.TrimPrefix(string(header), "\ufeff"), "\r\n", "\n"), "\n")
	}
	return plain(a) == plain(b)
}
