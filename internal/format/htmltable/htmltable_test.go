package htmltable

import (
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/format/markup/markuptest"
)

func TestSpansKeepLaterCellsInTheirColumns(t *testing.T) {
	page := "<html><table><tr><td rowspan=2>a<td colspan=2>b<td>c<tr><td>d<td>e<td>f</table></html>"
	if got := rowsOf(t, page); got != "1|a|b||c 2||d|e|f" {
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
