package totals

import (
	"bytes"
	"hash/crc32"
	"slices"

	"github.com/git-jin/git-jin/internal/format/grid"
)

const (
	// keyColumns is how many of a row's first cells may say which group it is in.
	keyColumns = 32
	// headRows is how many rows are kept from the start of each section.
	headRows = 12
)

// sections follows the columns by which a long table is sorted. Where it has all readings of one meter and then
// those of the next, the first rows of each section are about the same days, and so can be compared.
type sections struct {
	// columns seldom changed in the first rows, and last has what they held in the row before.
	columns []int
	last    [][]byte
	// head counts the rows of the section that are yet to be kept, and room those of the table.
	head, room int
}

// keysOf hashes the first cells of a row. "Total North" has the key of "North".
func (f *Finder) keysOf(row *grid.Row, l *line) []uint32 {
	keys := make([]uint32, min(len(f.columns), keyColumns))
	for i := range min(len(keys), len(row.Cells)) {
		text := bytes.TrimSpace(row.Cells[i].Text)
		if i == l.labelAt && l.wording >= leading {
			text = withoutTotalWords(text)
		}
		keys[i] = crc32.ChecksumIEEE(text)
	}
	return keys
}

func withoutTotalWords(label []byte) []byte {
	words := slices.DeleteFunc(bytes.Fields(label), func(word []byte) bool {
		bare := string(bytes.ToLower(bytes.Trim(word, ":")))
		return totalWords[bare] || sureWords[bare] || fillers[bare]
	})
	return bytes.Join(words, []byte(" "))
}

// findSections chooses the columns to follow, and marks the heads among the first rows. Row is the last of those.
func (f *Finder) findSections(row *grid.Row) {
	const mostColumns, shortest = 3, 2 * headRows
	s := &f.sections
	for column := range f.lines[0].keys {
		changes := 0
		for i := 1; i < len(f.lines); i++ {
			if f.lines[i].keys[column] != f.lines[i-1].keys[column] {
				changes++
			}
		}
		isKey := (f.textKeys|f.numberKeys)>>column&1 == 1
		if isKey && changes*shortest <= len(f.lines) && len(s.columns) < mostColumns {
			s.columns = append(s.columns, column)
			s.last = append(s.last, slices.Clone(textAt(row, column)))
		}
	}
	for i := range f.lines {
		changed := func(column int) bool { return f.lines[i].keys[column] != f.lines[i-1].keys[column] }
		if i == 0 || slices.ContainsFunc(s.columns, changed) {
			s.head = headRows
		}
		f.lines[i].isHead = s.head > 0
		s.head = max(0, s.head-1)
	}
	if len(s.columns) > 0 {
		s.room = len(f.lines)
	}
}

func textAt(row *grid.Row, column int) []byte {
	if column >= len(row.Cells) {
		return nil
	}
	return row.Cells[column].Text
}

// isHead takes each later row, and reports whether it is to be kept as one of the first of its section.
func (s *sections) isHead(row *grid.Row) bool {
	if s.room == 0 {
		return false
	}
	for i, column := range s.columns {
		text := textAt(row, column)
		if !bytes.Equal(text, s.last[i]) {
			s.last[i], s.head = append(s.last[i][:0], text...), headRows
		}
	}
	if s.head == 0 {
		return false
	}
	s.head--
	s.room--
	return true
}
