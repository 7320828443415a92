package draft

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// workbookOf makes a sheet of lines with commas between their cells. A value stays stored under a merge.
func workbookOf(t *testing.T, text string, merges []string) []byte {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	book := excelize.NewFile()
	sheet, err := book.NewStreamWriter("Sheet1")
	check(err)
	for i, line := range strings.Split(text, "\n") {
		var cells []any
		for cell := range strings.SplitSeq(line, ",") {
			if number, err := strconv.ParseFloat(cell, 64); err == nil {
				cells = append(cells, number)
			} else {
				cells = append(cells, cell)
			}
		}
		check(sheet.SetRow("A"+strconv.Itoa(i+1), cells))
	}
	for _, merge := range merges {
		from, to, _ := strings.Cut(merge, ":")
		check(sheet.MergeCell(from, to))
	}
	check(sheet.Flush())
	content, err := book.WriteToBuffer()
	check(err)
	return content.Bytes()
}

// tableOf drafts a file, and reads it as drafted: its names and then its rows, parted by " / ".
func tableOf(t *testing.T, name string, content []byte, given afs.Reading) (string, error) {
	t.Helper()
	from := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(from, content, 0o666); err != nil {
		t.Fatal(err)
	}
	file, err := Open(from, name, given)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	d, err := file.Draft(t.Context(), given, true)
	if err != nil {
		return "", err
	}
	table := d.Tables[0]
	lines := []string{strings.Join(table.Names(), ",")}
	_, err = file.shape(t.Context(), table.Reading, table.Names(), nil, tabular.Sink{
		Header: func(tabular.Header) error {
			lines = lines[:1]
			return nil
		},
		Row: func(row *grid.Row) error {
			var cells []string
			for _, cell := range row.Cells {
				cells = append(cells, string(cell.Text))
			}
			lines = append(lines, strings.Join(cells, ","))
			return nil
		},
	})
	if err != nil {
		t.Fatalf("the drafted reading %+v fails: %v\n%q", table.Reading, err, content)
	}
	return strings.Join(lines, " / "), nil
}

// layout is a sheet whose rows are parted by " / ". It is tried as a workbook and, if it has no merges, as
// CSV. Want is the table, "same" for all of the sheet, or "!" and phrases of the fault, parted by "…".
type layout struct {
	name, text, merges, want string
	given                    afs.Reading
	// only is an extension, where the case is about one format.
	only string
}

func wantLayouts(t *testing.T, layouts []layout) {
	t.Helper()
	for _, l := range layouts {
		text := strings.ReplaceAll(l.text, " / ", "\n") + "\n"
		extensions := []string{".csv", ".xlsx"}
		if l.merges != "" {
			extensions = extensions[1:]
		} else if l.only != "" {
			extensions = []string{l.only}
		}
		for _, extension := range extensions {
			content := []byte(text)
			if extension == ".xlsx" {
				content = workbookOf(t, text, strings.Fields(l.merges))
			}
			got, err := tableOf(t, "x"+extension, content, l.given)
			for _, fault := range diag.All(err) {
				got += "!" + fault.Message + "; " + strings.Join(fault.Details, "; ") + "; " + fault.Hint
			}
			if !l.isMetBy(got) {
				t.Errorf("%s, as %s:\n got %s\nwant %s", l.name, extension, got, l.want)
			}
		}
	}
}

func (l layout) isMetBy(got string) bool {
	phrases, isFault := strings.CutPrefix(l.want, "!")
	if !isFault {
		return got == l.want || l.want == "same" && got == l.text
	}
	for phrase := range strings.SplitSeq(phrases, "…") {
		if !strings.Contains(got, phrase) {
			return false
		}
	}
	return strings.HasPrefix(got, "!")
}

func TestHeaders(t *testing.T) {
	const twoHeaders = "id,cost,count / Number of the case,Cost of it,Visits made / a,10,4 / b,25,7"
	wantLayouts(t, []layout{
		{name: "months merged over names", text: "Plan /  / Line,Jan,,Feb, / ,Cases,Cost,Cases,Cost / a,1,10,2,20", merges: "A3:A4 B3:C3 D3:E3",
			want: "Line,Jan Cases,Jan Cost,Feb Cases,Feb Cost / a,1,10,2,20"},
		{name: "the same with no merges", text: "Line,Jan,,Feb, / ,Cases,Cost,Cases,Cost / a,1,10,2,20",
			want: "Line,Jan Cases,Jan Cost,Feb Cases,Feb Cost / a,1,10,2,20"},
		{name: "one group", text: "Day,Place,Travel,,Paid / ,,Air,Rail, / 2026-01-15,Bern,100,20,5", merges: "C1:D1",
			want: "Day,Place,Travel Air,Travel Rail,Paid / 2026-01-15,Bern,100,20,5"},
		{name: "a group over words", text: "Ward,Doctor, / ,First,Last / North,Ann,Lee", merges: "B1:C1",
			want: "Ward,Doctor First,Doctor Last / North,Ann,Lee"},
		{name: "a merged name right over data", text: "Ward,Doctor,,Beds / North,Ann,Lee,4 / South,Bo,Ng,9", merges: "B1:C1",
			want: "Ward,Doctor,column_C,Beds / North,Ann,Lee,4 / South,Bo,Ng,9"},
		{name: "a merged title", text: "Costs,, / ward,a,b / x,1,2", merges: "A1:C1", want: "ward,a,b / x,1,2"},
		{name: "years below", text: "ward,Cost,Cost / ,2025,2026 / x,10,20 / y,5,7", want: "ward,Cost 2025,Cost 2026 / x,10,20 / y,5,7"},
		{name: "years above", text: ",2025,2026 / ward,Actual,Plan / x,10,20 / y,5,7", want: "ward,2025 Actual,2026 Plan / x,10,20 / y,5,7"},
		{name: "units", text: "item,weight,price / name,kg,EUR / x,1.5,20 / y,2,7", want: "item name,weight kg,price EUR / x,1.5,20 / y,2,7"},
		{name: "one unit", text: "item,weight / ,(kg) / x,1.5 / y,2", want: "item,weight (kg) / x,1.5 / y,2"},
		{name: "dots for empty cells",
			text: "Body,Staff,.,.,. / .,Clerks,.,Managers,. / .,Heads,FTE,Heads,FTE / x,4,3.5,2,1.5",
			want: "Body,Staff Clerks Heads,Staff Clerks FTE,Staff Managers Heads,Staff Managers FTE / x,4,3.5,2,1.5"},
		{name: "rows about time series", want: "!row 2 looks like a header…`--header-row 4`…`--header-rows 4`",
			text: "Series,Hours,Jobs / Kind,Trend,Original / Month,3,3 / Id,A1,A2 / " +
				"2025-03-01,10,4 / 2025-06-01,25,7 / 2025-09-01,21,8 / 2025-12-01,28,6 / 2026-03-01,22,9"},
		{name: "a dash for each unit", text: "day,n / -,- / 2026-01-13,3 / 2026-01-14,12",
			want: "day,n / 2026-01-13,3 / 2026-01-14,12"},
		{name: "ruled lines", text: "Costs / ====,==== / ward,n / ----,---- / a,3 / b,12 / Source: the ledger / ====,====",
			want: "ward,n / a,3 / b,12"},
		{name: "a ruled line under one name", text: "ward / ---- / North / South", want: "ward / North / South"},
		{name: "remarks under a ruled line", text: "ward,n / North,3 / South,12 / ******** / Signed",
			want: "ward,n / North,3 / South,12"},
		{name: "two breakdowns of one total", text: "who,n / Total,1037 / men,511 / women,526 / young,422 / old,615",
			want: "!row 2 is the sum of rows 3 to 4 and again of rows 5 to 6"},
		{name: "two breakdowns that are kept", text: "who,n / Total,1037 / men,511 / women,526 / young,422 / old,615",
			given: afs.Reading{Totals: "keep"}, want: "same"},
		{name: "totals apart from their rows",
			text: "meter,day,kwh / a,Mon,1141 / a,Tue,1283 / b,Mon,3712 / b,Tue,3526 / Total,Mon,4853 / Total,Tue,4809",
			want: "!row 6 is the sum of rows 2 and 4, which lie apart"},
		{name: "a unit beside a dash", text: "day,n,cost / ,-,$ / 2026-01-13,3,10 / 2026-01-14,12,25",
			want: "day,n,cost $ / 2026-01-13,3,10 / 2026-01-14,12,25"},
		{name: "rows that grow wider", text: "id,cost / 1,10 / 2,25,x / 3,31,x", want: "!row 3…right of the header"},
		{name: "two rows of names", text: twoHeaders, want: "!row 2 looks like a header…--header-rows 2…--header-row 2…--header-row 1"},
		{name: "two rows, joined", text: twoHeaders, given: afs.Reading{HeaderRows: 2},
			want: "id Number of the case,cost Cost of it,count Visits made / a,10,4 / b,25,7"},
		{name: "two rows, the second as data", text: twoHeaders, given: afs.Reading{HeaderRow: 1}, want: "same"},
		{name: "no header", text: "2026-01-15,Mill,-410 / 2026-01-16,Dairy,35.5", want: "!row 1 looks like data…--no-header"},
		{name: "no header over words", text: "Ann,F,Bern / Bo,M,Bern / Cy,F,Thun", want: "!row 1 looks like data"},
		{name: "no header, declared", text: "Title / Mill,4, / Dairy,35,x", given: afs.Reading{NoHeader: true},
			want: "column_A,column_B,column_C / Mill,4, / Dairy,35,x"},
		{name: "a wide title", text: "Costs,Made on Friday,16 January / ward,cost / x,10 / y,25", want: "ward,cost / x,10 / y,25"},
		{name: "a line of metadata", text: "EXTF,700,21 / cost,side,account / 119,S,1200 / 59,H,1300", want: "cost,side,account / 119,S,1200 / 59,H,1300"},
		{name: "keys and values", text: "Account,Main / From,2026-01-01 / Number,4711 /  / day,payee,cost / 2026-01-02,x,5 / 2026-01-03,y,7",
			want: "day,payee,cost / 2026-01-02,x,5 / 2026-01-03,y,7"},
		{name: "a margin", text: " / ,ward,cost / ,x,10 / ,y,25", want: "ward,cost / x,10 / y,25"},
		{name: "a margin that ends", text: ",ward,cost" + strings.Repeat(" / ,x,0", 250) + " / late,y,1",
			want: "column_A,ward,cost" + strings.Repeat(" / ,x,0", 250) + " / late,y,1"},
	})
}

func TestOrdinaryTablesAskNothing(t *testing.T) {
	wantLayouts(t, []layout{
		{name: "years as names", text: "ward,2025,2026 / x,10,20 / y,5,7", want: "same"},
		{name: "months as names", text: "ward,1,2,3 / x,10,20,4 / y,5,7,1", want: "same"},
		{name: "days as names", text: "ward,2026-01-01,2026-01-02 / x,10,20 / y,5,7", want: "same"},
		{name: "years as data", text: "ward,opened,closed / x,1990,2020 / y,2001,2024", want: "same"},
		{name: "no values in the first row", text: "ward,a,b / x,n/a,pending / y,5,7 / z,6,9", want: "same"},
		{name: "words only", text: "name,town / Ann,Bern / Bo,Thun", want: "same"},
		{name: "a page as a value", text: "page,views / Page 1, / Page 2,5 / Home,9", want: "same"},
		{name: "a value that is the title", text: "North /  / ward,a,b / North,, / x,1,2 / y,4,9", want: "ward,a,b / North,, / x,1,2 / y,4,9"},
		{name: "an empty row", text: "ward,a / x,1 /  / y,n/a / z,5", want: "ward,a / x,1 / y,n/a / z,5"},
		{name: "sections", text: "ward,a / North, / x,1 /  / South, / y,4", want: "ward,a / North, / x,1 / South, / y,4"},
		{name: "an empty column", text: "ward,a,,b,c / x,1,,2,3 / y,4,,5,9", want: "ward,a,column_C,b,c / x,1,,2,3 / y,4,,5,9"},
		{name: "short rows", text: "id,name,cost / 1,a,5 / 2,b / 3,c / 4,d,9", want: "id,name,cost / 1,a,5 / 2,b, / 3,c, / 4,d,9"},
		{name: "a delimiter after each row", text: "a,b / x,1, / y,5,", want: "a,b / x,1 / y,5"},
	})
}

func TestMergedRows(t *testing.T) {
	wantLayouts(t, []layout{
		{name: "a label fills", text: "ward,item,cost / North,a,10 / ,b,25 / South,c,5", merges: "A2:A3",
			want: "ward,item,cost / North,a,10 / North,b,25 / South,c,5"},
		{name: "an amount counts once", text: "order,item,freight / 7,a,10 / ,b, / 8,c,5", merges: "A2:A3 C2:C3",
			want: "order,item,freight / 7,a,10 / 7,b, / 8,c,5"},
		{name: "hidden values", text: "ward,a,b / North,1,99 / Old,2,3 / x,98,97", merges: "A2:A4 B2:C2 B3:B4 C3:C4",
			want: "ward,a,b / North,1, / North,2,3"},
	})
}

func TestSecondTables(t *testing.T) {
	const two = "item,cost / a,10 / b,25 /  / Returns / article,credit / c,3 / d,4"
	wantLayouts(t, []layout{
		{name: "below", text: two, want: "!second table…A1:B3…A6:B8…`--range A1:B3 --notes-below`…`--range A6:B`"},
		{name: "the first", text: two, given: afs.Reading{Range: "A1:B3", NotesBelow: true}, want: "item,cost / a,10 / b,25"},
		{name: "the second", text: two, given: afs.Reading{Range: "A6:B"}, want: "article,credit / c,3 / d,4"},
		{name: "with no gap", text: "item,cost,n / a,10,1 / b,25,7 / article,credit,count / c,3,1", want: "!A1:C3…A4:C5"},
		{name: "with the same header", text: "Sales / item,cost / a,10 / Returns / item,cost / c,3", want: "!A2:B3…A5:B6"},
		{name: "under a caption of two cells", want: "!A1:D3…A6:D7",
			text: "year,a,b,c / x,1,2,3 / y,5,7,9 /  / Index of food,,(base 1982), / year,a,b,c / x,4,6,1"},
		{name: "of words", text: "name,town / Ann,Bern / Bo,Thun /  / name,office / Cy,West", want: "!A1:B3…A5:B6"},
		{name: "wider than the first", text: "item,cost / a,10 / b,25 /  / day,a,b,c,d / x,1,2,3,4 / y,5,6,7,9", want: "!A1:B3…A5:E"},
		{name: "beside", text: "item,cost,,article,credit / a,10,,c,3 / b,25,,,", want: "!A1:B3…D1:E2…`--range A1:E`"},
		{name: "beside and lower", text: "item,cost,,, / a,10,,article,credit / b,25,,c,3 / e,4,,,", want: "!A1:B4…D2:E3"},
	})
}

func TestPrintedPages(t *testing.T) {
	wantLayouts(t, []layout{
		{name: "headers and numbers", text: "ward,item,cost / x,a,10 / Page 1 of 2,, / ward,item,cost / y,b,5 / Page 2 of 2,,",
			want: "ward,item,cost / x,a,10 / y,b,5"},
		{name: "titles too", text: "Costs,,,Seite 1 /  / ward,item,n,cost / x,a,1,10 /  / Costs,,,Seite 2 /  / ward,item,n,cost / y,b,4,5",
			want: "ward,item,n,cost / x,a,1,10 / y,b,4,5"},
		{name: "a header of two rows", text: "ward,Cost, / ,Plan,Actual / x,1,2 / - 1 - / ward,Cost, / ,Plan,Actual / y,4,9 / - 2 -",
			merges: "A1:A2 B1:C1 A5:A6 B5:C5", want: "ward,Cost Plan,Cost Actual / x,1,2 / y,4,9"},
	})
}

func TestShiftedRowsGetNoRange(t *testing.T) {
	for text, want := range map[string]string{
		"id,name,cost,note\n1,Mill,1,200,\n2,Farm,300,\n":     "row 2 has more cells than the header",
		"id,name,cost\n1,Mill,1,200\n2,Farm,300\n":            "row 2 has a value to the right",
		"a,b,c\nx,1,2,3\ny,4,5,6\n":                           "row names",
		"id,name,cost\n1,Mill,5\n2,Old\nFarm,300\n3,Shop,7\n": "row 4 has too few cells",
		"a,b\nx,p,q\ny,r,s\n":                                 "row names",
	} {
		_, err := tableOf(t, "x.csv", []byte(text), afs.Reading{})
		if err == nil {
			t.Fatalf("%q is read", text)
		}
		fault := diag.All(err)[0]
		if !strings.Contains(fault.Message+strings.Join(fault.Details, " "), want) || strings.Contains(fault.Hint, "A1:") ||
			strings.Contains(fault.Hint, "header-row") {
			t.Errorf("%q: %+v, want %q", text, *fault, want)
		}
	}
	wantLayouts(t, []layout{{name: "under a range", text: "id,cost / 1,5 / 2,1,200 / 3,7", only: ".csv", given: afs.Reading{Range: "A1:B"},
		want: "!row 3 has more cells"}})
	wantLayouts(t, []layout{{name: "as the hint says", text: "a,b / x,1,2 / y,4,5", given: afs.Reading{NoHeader: true, Range: "A2"},
		want: "column_A,column_B,column_C / x,1,2 / y,4,5"}})
}

func TestJSONRows(t *testing.T) {
	const twoArrays = `{"rows": [{"a": 1}], "links": [{"to": "x"}]}`
	wantLayouts(t, []layout{
		{name: "under data", text: `{"n": 2, "tags": ["x"], "data": [{"a": 1}, {"b": "x"}], "errors": []}`, only: ".json", want: "a,b / 1, / ,x"},
		{name: "deeper", text: `{"result": {"records": [{"a": 1}]}}`, only: ".json", want: "a / 1"},
		{name: "records with arrays", text: `{"a": [{"b": 1}]} {"a": []}`, only: ".json", want: `a / [{"b": 1}] / []`},
		{name: "two arrays", text: twoArrays, only: ".json", want: "!rows, links…--rows-in rows"},
		{name: "one of two", text: twoArrays, only: ".json", given: afs.Reading{RowsIn: "links"}, want: "to / x"},
		{name: "another key", text: twoArrays, only: ".json", given: afs.Reading{RowsIn: "data"}, want: `!no array "data"`},
		{name: "cut short", text: `{"data": [{"a": 1}, `, only: ".json", given: afs.Reading{RowsIn: "data"}, want: "!not valid JSON"},
	})
}
