// Gendoc prints gomap's man page, or docs/flags.md. It is a program of its own
// so that the renderers stay out of gomap.
//
//	go run ./cmd/gendoc man > gomap.1
//	go run ./cmd/gendoc markdown > docs/flags.md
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
	default:
		log.Fatal("usage: gendoc man|markdown")
	}
	if _, err := os.Stdout.WriteString(text); err != nil {
		log.Fatal("gendoc: ", err)
	}
}
