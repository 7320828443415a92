package tabular

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/git-jin/git-jin/internal/format/grid"
)

const (
	// A ruled line is drawn with strokes, and may have joints between them.
	strokes = "-=_*~─━═–—"
	joints  = "+|:┼┬┴├┤┌┐└┘│ "
	// dashes are the strokes that make a line even with one in each cell.
	dashes = "-=_─━═–— "
	// longStroke is how many strokes in one cell leave no doubt that a line was drawn.
	longStroke = 3
)

// ruling says whether a row is a line that an export has drawn.
type ruling uint8

const (
	unruled ruling = iota
	// dashed has a dash or two in each cell that is not empty.
	dashed
	drawn
)

// rulingOf looks no further than the first byte of most rows.
func rulingOf(row *grid.Row) ruling {
	found, onlyDashes := unruled, true
	for i := range row.Cells {
		cell := &row.Cells[i]
		if len(cell.Text) > 0 && isAlphanumeric(cell.Text[0]) {
			return unruled
		}
		if isBlank(*cell) {
			continue
		}
		if signsIn(cell) == 0 {
			return unruled
		}
		found = max(found, dashed)
		onlyDashes = onlyDashes && len(bytes.Trim(cell.Text, dashes)) == 0
		if signsIn(cell) >= longStroke && bytes.ContainsAny(cell.Text, strokes) {
			found = drawn
		}
	}
	if found == dashed && !onlyDashes {
		return unruled
	}
	return found
}

func isAlphanumeric(b byte) bool { return b-'0' < 10 || b|0x20-'a' < 26 }

// signsIn is the length of a text that has only strokes and joints, and 0 for any other cell.
func signsIn(cell *grid.Cell) int {
	if cell.Kind != grid.Text || len(bytes.TrimLeft(cell.Text, strokes+joints)) > 0 {
		return 0
	}
	return utf8.RuneCount(bytes.TrimSpace(cell.Text))
}

// rules tells the ruled lines in a table's body from rows of data whose values are all signs, as in a table of + and -.
type rules struct {
	// longest has, for each column, the longest value of signs among the first rows of data.
	longest []int
	rows    int
	// early has the length of each cell of the lines that were left out among those rows.
	early [][]int
}

// isRule takes each row of the body. With one column, a dash stands for a missing value.
func (r *rules) isRule(row *grid.Row, width int) bool {
	if r.rows == SampleRows && len(row.Cells[0].Text) > 0 && isAlphanumeric(row.Cells[0].Text[0]) {
		return false
	}
	ruling := rulingOf(row)
	if ruling == unruled || ruling == dashed && width == 1 {
		r.learn(row)
		return false
	}
	lengths := make([]int, len(row.Cells))
	for i := range row.Cells {
		lengths[i] = signsIn(&row.Cells[i])
	}
	if r.areValues(lengths) {
		return false
	}
	if r.rows < SampleRows && len(r.early) < SampleRows {
		r.early = append(r.early, lengths)
	}
	return true
}

func (r *rules) learn(row *grid.Row) {
	if r.rows == SampleRows {
		return
	}
	r.rows++
	r.longest = append(r.longest, make([]int, max(0, len(row.Cells)-len(r.longest)))...)
	for i := range row.Cells {
		r.longest[i] = max(r.longest[i], signsIn(&row.Cells[i]))
	}
}

// areValues is true if rows of data have signs of these lengths in all the same columns.
func (r *rules) areValues(lengths []int) bool {
	for i, length := range lengths {
		if length > 0 && (i >= len(r.longest) || length > r.longest[i]) {
			return false
		}
	}
	return true
}

// leftOutData is true if later rows have shown a line that was left out to be data.
func (r *rules) leftOutData() bool { return slices.ContainsFunc(r.early, r.areValues) }
