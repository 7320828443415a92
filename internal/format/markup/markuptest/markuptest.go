// Package markuptest spells out sheets, for the tests of readers.
package markuptest

import (
	"strconv"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/format/markup"
)

// Rows is each row's number and the text of its cells, as in "1|a|b 2||c".
func Rows(t *testing.T, sheet *markup.Sheet) string {
	t.Helper()
	var rows []string
	err := sheet.Each(t.Context(), func(row *grid.Row) error {
		text := strconv.Itoa(row.Number)
		for _, cell := range row.Cells {
			text += "|" + string(cell.Text)
		}
		rows = append(rows, text)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(rows, " ")
}
