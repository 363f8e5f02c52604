package source

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A cellKind is what a cell looks like.
type cellKind int

const (
	empty  cellKind = iota // or a word that stands in for a value
	word                   // or any other text without digits
	code                   // letters and digits, such as s12 or 5kg
	number                 // or an amount, a date or a time
	year
	path   // or an address
	dotted // a path, or a name such as file.size or fastq.1
)

// standIns are words that are at home in a column of numbers, dates or paths.
var standIns = strings.Fields(`- . ? na n/a n.a. nd n.d. nan inf -inf infinity null nil none undefined unknown missing
	\n nat <na> absent pending tbd default auto never localhost makefile dockerfile readme`)

// columnWords are words that the names of columns commonly have, and values seldom.
var columnWords = strings.Fields(`id ids uid uuid key name names firstname lastname surname username title label
	description comment note notes type kind category class group status value values index rank code number num no
	n count total sum amount qty quantity price cost score rate ratio percent mean size bytes length width height
	weight depth age year month day date time timestamp datetime duration start end created updated version
	file files filename filepath path paths dir directory folder url urls uri link src source dest destination target
	input output image host hostname ip port address email phone user customer account product item sku
	city country region population lat lon latitude longitude temperature seed param parameter
	sample samples subject patient condition gene chrom chromosome pos position pvalue accession reads fastq fasta bam
	job task model word frequency author company team player state zip sex gender salary revenue sales
	unit level grade points distance speed measurement result
	nr nummer datei pfad datum größe anzahl preis wert nom fichier chemin taille prix nombre archivo ruta fecha precio nome`)

func kindOf(cell string) cellKind {
	cell = strings.TrimSpace(cell)
	hasDigit, extension := strings.ContainsFunc(cell, unicode.IsDigit), strings.TrimPrefix(filepath.Ext(cell), ".")
	switch n, _ := strconv.Atoi(cell); {
	case cell == "", slices.Contains(standIns, strings.ToLower(cell)), len(cell) > 1 && isMark(cell):
		return empty
	case 1900 <= n && n <= 2100:
		return year
	case hasDigit && isNumeric(cell):
		return number
	case strings.ContainsAny(cell, "/@\\"):
		return path
	case extension != "" && !strings.Contains(extension, " "):
		const longestExtension = 7 // as in .parquet
		if len(extension) > longestExtension || isNumeric(extension) && unicode.IsDigit(rune(extension[0])) || hasColumnWord(extension) {
			return dotted
		}
		return path
	case hasDigit:
		return code
	}
	return word
}

// isMark reports whether cell is only signs, or the error of a spreadsheet, such as #DIV/0!.
func isMark(cell string) bool {
	isError := cell[0] == '#' && (cell == "#N/A" || strings.HasSuffix(cell, "!") || strings.HasSuffix(cell, "?"))
	return isError || strings.Trim(cell, "-?*._") == ""
}

// isNumeric reports whether the only letters of cell follow a digit, and are those of
// 1.2e-08 or 2024-01-01T10:00Z.
func isNumeric(cell string) bool {
	last := ' '
	for _, c := range cell {
		if unicode.IsLetter(c) && (!unicode.IsDigit(last) || !strings.ContainsRune("eETZ", c)) {
			return false
		}
		last = c
	}
	return true
}

// hasColumnWord reports whether cell has one of the columnWords, as do "Unit price",
// sample_id and userId.
func hasColumnWord(cell string) bool { return slices.ContainsFunc(wordsOf(cell), isColumnWord) }

// endsInColumnWord is the stronger sign, which patient_id gives and sample_ctrl does not.
func endsInColumnWord(cell string) bool {
	words := wordsOf(cell)
	return len(words) > 0 && isColumnWord(words[len(words)-1])
}

// areColumnWords reports whether a row has several cells, and only such words in them.
func areColumnWords(row []string) bool {
	return len(row) > 1 && !slices.ContainsFunc(row, func(cell string) bool { return !isColumnWord(strings.ToLower(strings.TrimSpace(cell))) })
}

func isColumnWord(word string) bool { return slices.Contains(columnWords, word) }

func wordsOf(cell string) []string {
	var spaced []rune
	for i, c := range []rune(cell) {
		if i > 0 && unicode.IsUpper(c) && unicode.IsLower(spaced[len(spaced)-1]) {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, c)
	}
	return strings.FieldsFunc(strings.ToLower(string(spaced)), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

// shapeOf returns cell with a 0 for each run of digits.
func shapeOf(cell string) string {
	var shape []rune
	for _, c := range strings.TrimSpace(cell) {
		if !unicode.IsDigit(c) {
			shape = append(shape, c)
		} else if len(shape) == 0 || shape[len(shape)-1] != '0' {
			shape = append(shape, '0')
		}
	}
	return string(shape)
}
