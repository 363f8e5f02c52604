package source

import (
	"os"
	"strings"

	"github.com/gomap/gomap/internal/compression"
)

// HandOver returns the input as an open file, if it is just the bytes of one that suits.
// It is then for a command to read, and Read finds no records.
func (in *Input) HandOver(suits func(*os.File) bool) (*os.File, error) {
	f := in.files[0]
	if len(in.files) > 1 || compression.ByName(f.path) != compression.None || f.File == nil && !f.regular() {
		return nil, nil
	}
	if err := f.open(); err != nil || !suits(f.File) {
		return nil, err
	}
	in.handed, in.files = f, []*file{{stream: strings.NewReader("")}}
	in.files[0].Name = f.Name
	return f.File, nil
}
