// Gendoc prints gomap's man page, or a generated part of the docs. It is a program
// of its own so that the renderers stay out of gomap.
//
//	go run ./cmd/gendoc man > gomap.1
//	go run ./cmd/gendoc markdown > docs/flags.md
//	go run ./cmd/gendoc foreign # the end of docs/migrating.md
package main

import (
	"log"
	"os"
	"strings"

	"github.com/gomap/gomap/cmd/internal/manual"
)

func main() {
	log.SetFlags(0)
	var text string
	switch strings.Join(os.Args[1:], " ") {
	case "man":
		text = manual.Man()
	case "markdown":
		text = manual.Markdown()
	case "foreign":
		text = manual.ForeignMarkdown()
	default:
		log.Fatal("usage: gendoc man|markdown|foreign")
	}
	if _, err := os.Stdout.WriteString(text); err != nil {
		log.Fatal("gendoc: ", err)
	}
}
