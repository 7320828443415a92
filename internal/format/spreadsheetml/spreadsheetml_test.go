package spreadsheetml

import (
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/format/markup/markuptest"
)

func TestAnIndexSkipsRowsAndCells(t *testing.T) {
	const sheet = `<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet" xmlns:ss="s">
<Worksheet ss:Name="A"><Table><Row ss:Index="4"><Cell ss:Index="3"><Data ss:Type="Number">1.50</Data></Cell>
<Cell><Data ss:Type="String">007</Data></Cell></Row></Table></Worksheet></Workbook>`
	if got := rowsOf(t, sheet); got != "4|||1.5|007" {
		t.Error(got)
	}
}

func rowsOf(t *testing.T, content string) string {
	t.Helper()
	book, err := Read(strings.NewReader(content), int64(len(content)), "")
	if err != nil {
		t.Fatal(err)
	}
	return markuptest.Rows(t, book.Sheets[0])
}
