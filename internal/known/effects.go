package known

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/shell"
	"github.com/gomap/gomap/internal/script"
)

// This file is about jobs that do harm if they run at the same time, or twice.

// SharedArchive says how every job of argv adds to one archive, if it does. Two at once would lose members.
func SharedArchive(argv []string) (why string) {
	for _, u := range usesOf(argv) {
		inner := script.Unwrap(u.Argv)
		at := slices.IndexFunc(inner, func(arg string) bool { return scan.Has(".tar .zip", filepath.Ext(arg)) })
		if at > 0 && !u.Moved && scan.IsFixedFile(inner[at]) && addsToArchive(inner) {
			return script.Program(inner) + " adds to " + inner[at]
		}
	}
	return ""
}

// AltersFiles reports whether argv rewrites, makes or removes the files that it is given, so that a
// second run on one would change it again, or fail.
func AltersFiles(argv []string) bool {
	return slices.ContainsFunc(usesOf(argv), func(u shell.Use) bool {
		name := script.Program(u.Argv)
		hasRecord := slices.ContainsFunc(u.Argv, func(arg string) bool { return strings.Contains(arg, script.Unknown) })
		switch p := lookup(name); {
		case !hasRecord && (!u.All || u.Piped):
			return false
		case scan.Has("rm rmdir shred mv rename mkdir ln", name):
			return true
		case scan.Has("gzip gunzip pigz unpigz bgzip bzip2 bunzip2 xz unxz zstd unzstd", name):
			return !p.parse(script.Unwrap(u.Argv)[1:]).has("-c -t -l --stdout --test --list")
		default:
			return p != nil && p.parse(script.Unwrap(u.Argv)[1:]).has(p.inPlace)
		}
	})
}
