package tabular

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format"
	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

func openText(text string, reading afs.Reading) (format.Rows, error) {
	source := format.Source{Stream: func() (io.Reader, error) { return strings.NewReader(text), nil }}
	book, err := FormatOf("a.csv", reading).Open(source, OptionsOf(reading))
	if err != nil {
		return format.Rows{}, err
	}
	return book.Rows(""), nil
}

// shaped spells the table in a text as "a|b/2:x|1", with each row's number.
func shaped(t *testing.T, text string, reading afs.Reading) (string, error) {
	rows, err := openText(text, reading)
	if err != nil {
		t.Fatal(err)
	}
	var table string
	sink := Sink{
		Header: func(h Header) error {
			table = strings.Join(h.Cells, "|")
			return nil
		},
		Row: func(row *grid.Row) error {
			var cells []string
			for _, cell := range row.Cells {
				cells = append(cells, string(cell.Text))
			}
			table += fmt.Sprintf("/%d:%s", row.Number, strings.Join(cells, "|"))
			return nil
		},
	}
	err = TotalsLast(nil, func(pass *Pass) error {
		_, err := pass.Shape(t.Context(), rows, reading, nil, sink)
		return err
	})
	return table, err
}

const (
	costs     = "ward,cost\nNorth,11.50\nSouth,23.25\nWest,40.10\n"
	costsRead = "ward|cost/2:North|11.50/3:South|23.25/4:West|40.10"
)

func TestShapeReadsAsTheContractSays(t *testing.T) {
	for _, c := range []struct {
		text    string
		reading afs.Reading
		want    string
	}{
		{"a,b\n\nx,1\ny\n", afs.Reading{}, "a|b/3:x|1/4:y|"},
		{"a,b\n,\nx,1\n", afs.Reading{}, "a|b/3:x|1"},
		{",\na,b\n,\n\nx,1\n,\n\n", afs.Reading{KeepEmptyRows: true}, "a|b/3:|/5:x|1/6:|"},
		{"a\n1\n\n2\n", afs.Reading{KeepEmptyRows: true}, "a/2:1/3:/4:2"},
		{"a,b\n,\nx,1\n,\n", afs.Reading{KeepEmptyRows: true, Range: "A1:B3"}, "a|b/2:|/3:x|1"},
		{"Title\na,b\nx,1\n", afs.Reading{HeaderRow: 2}, "a|b/3:x|1"},
		{"-,a,b\n-,x,1\n-,see,below\n", afs.Reading{Range: "B1:C2", NotesBelow: true}, "a|b/2:x|1"},
		{costs + "Total,74.85\n", afs.Reading{Totals: "reconcile"}, costsRead},
		{costs + "Total,74.85\n", afs.Reading{Totals: "keep"}, costsRead + "/5:Total|74.85"},
		{costs + "Source: the ledger,\n", afs.Reading{Footer: &afs.Footer{Rows: 1}}, costsRead},
	} {
		if got, err := shaped(t, c.text, c.reading); got != c.want || err != nil {
			t.Errorf("%q gave %s, %v; want %s", c.text, got, err, c.want)
		}
	}
}

func TestFaultsAdviseTypedSettings(t *testing.T) {
	for _, c := range []struct {
		text    string
		reading afs.Reading
		want    string
	}{
		{costs + "Total,74.85\n", afs.Reading{}, "set `totals: reconcile`, `totals: keep`"},
		{costs + "Total,99.00\n", afs.Reading{Totals: "reconcile"}, "set `known_slips: [{row: 5, reason: WHY}]`, set `totals: keep`"},
		{costs + "Source: the ledger,\n", afs.Reading{}, "set `footer: {rows: 1}`, `footer: {rows: 0}`"},
		{costs, afs.Reading{Footer: &afs.Footer{Rows: 1}}, "`footer: {rows: 0}`"},
		{costs + "East", afs.Reading{}, "declare `footer: {rows: 1}`"},
		{costs, afs.Reading{Range: "A1:B3"}, "set `notes_below: true`"},
		{",a,b\nx,1,2\n", afs.Reading{Range: "B1"}, "set `range: A1`"},
	} {
		_, err := shaped(t, c.text, c.reading)
		var advised []string
		for _, fault := range diag.All(err) {
			fault.WordSettings(func(s diag.Setting) string {
				advised = append(advised, s.String())
				return ""
			})
		}
		if got := strings.Join(advised, ", "); got != c.want {
			t.Errorf("%q: %v advises %s, want %s", c.text, err, got, c.want)
		}
	}
}

func TestProposeFindsTheDelimiterAndTheHeader(t *testing.T) {
	const text = "Costs by ward\n\nward;cost\nNorth;11,50\nSouth;23,25\n"
	open := func(reading afs.Reading) (format.Rows, error) { return openText(text, reading) }
	reading := afs.Reading{Delimiter: FindDelimiter(t.Context(), open, afs.Reading{}, nil)}
	rows, err := open(reading)
	if err == nil {
		reading, err = Propose(t.Context(), rows, reading)
	}
	if err != nil || reading.Delimiter != ";" || reading.HeaderRow != 3 {
		t.Errorf("got %+v, %v", reading, err)
	}
}

func TestRuledLinesAreNoData(t *testing.T) {
	footer := func(rows int) afs.Reading { return afs.Reading{Footer: &afs.Footer{Rows: rows}} }
	for _, c := range []struct {
		text    string
		reading afs.Reading
		want    string
	}{
		{"a,b\n-,-\nx,1\n-\ny,-\n", afs.Reading{}, "a|b/3:x|1/5:y|-"},
		{"====,====\na,b\n----+----\nx,-1\n, ___\ny,2\n────,──,──\n", afs.Reading{}, "a|b/4:x|-1/6:y|2"},
		{"Title\n----\na,b\nx,1\nTitle\n----\na,b\ny,2\n", afs.Reading{HeaderRow: 3}, "a|b/4:x|1/8:y|2"},
		{costs + ",-----\nTotal,74.85\n,=====\n", afs.Reading{Totals: "reconcile"}, costsRead},
		{costs + "-----,\nTotal,74.85\n", footer(2), costsRead},
		{costs + "-----,\nTotal,74.85\n", footer(1), costsRead},
		{costs + "-----,\n", afs.Reading{Range: "A1:B4"}, costsRead},

		{"a,b\n-,-\n+,-\n-,+\n----,----\n-,-\n", afs.Reading{}, "a|b/2:-|-/3:+|-/4:-|+/6:-|-"},
		{"a\n---\n-\nx\n", afs.Reading{}, "a/3:-/4:x"},
		{"a,b\n-,-\nx,1\n", afs.Reading{KeepEmptyRows: true}, "a|b/2:-|-/3:x|1"},
	} {
		got, err := shaped(t, c.text, c.reading)
		if got != c.want || err != nil {
			t.Errorf("%q gave %s, %v; want %s", c.text, got, err, c.want)
		}
	}
}
