package known

import (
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
		if archive := addedTo(u.Argv); !u.Moved && scan.IsFixedFile(archive) {
			return script.Program(u.Argv) + " adds to " + archive
		}
	}
	return ""
}

// addedTo returns the archive of argv if it keeps what that has, so that it can run again and again.
func addedTo(argv []string) (archive string) {
	inner, name := script.Unwrap(argv), script.Program(argv)
	switch mode := scan.Tokens(inner).At(1); {
	case name == "zip" && !slices.Contains(inner, "-FS") && !slices.Contains(inner, "-"):
		return firstOperand(inner[1:], "-b -n -t -P -Z")
	case scan.Has("7z 7za 7zr 7zz rar", name) && scan.Has("a u", mode), name == "ar" && strings.ContainsAny(mode, "qr"):
		return firstOperand(inner[2:], "")
	case !scan.Has("tar gtar bsdtar jar", name):
	case strings.HasPrefix(mode, "-"):
		a := grammar{valued: "-f -C -T -X --file"}.parse(inner[1:])
		if a.has("-r -u --append --update") {
			return scan.Tokens(a.values("-f --file")).At(0)
		}
	case strings.ContainsAny(mode, "ru") && strings.Contains(mode, "f"):
		return scan.Tokens(inner).At(2)
	}
	return ""
}

func firstOperand(args []string, valued string) string {
	if files := (grammar{valued: valued}).parse(args).files; len(files) > 0 {
		return files[0].value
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
