package ods

import (
	"archive/zip"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/format/markup/markuptest"
)

func TestRepeatsCountAsRowsAndCells(t *testing.T) {
	const content = `<document-content><body><spreadsheet><table name="A">
<table-row number-rows-repeated="3"><table-cell number-columns-repeated="1024"/></table-row>
<table-row number-rows-repeated="2"><table-cell/><table-cell value-type="float" value="7" number-columns-repeated="2"/>
</table-row></table></spreadsheet></body></document-content>`
	var file strings.Builder
	archive := zip.NewWriter(&file)
	part, _ := archive.Create("content.xml")
	_, _ = part.Write([]byte(content))
	_ = archive.Close()
	if got := rowsOf(t, file.String()); got != "4||7|7 5||7|7" {
		t.Error(got)
	}
}

func rowsOf(t *testing.T, content string) string {
	t.Helper()
	book, err := Read(strings.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	return markuptest.Rows(t, book.Sheets[0])
}
