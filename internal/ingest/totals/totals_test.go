package totals

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/format/grid"
)

// rowsOf reads a body whose rows end in "/" and count from 2. A cell such as =SUM(B2:B3)>30 is a formula.
func rowsOf(t testing.TB, body string) (rows []*grid.Row, width int) {
	for i, text := range strings.Split(body, "/") {
		if text == "" {
			continue
		}
		fields, err := csv.NewReader(strings.NewReader(text)).Read()
		if err != nil {
			t.Fatal(err)
		}
		rows, width = append(rows, rowOf(i+2, fields...)), max(width, len(fields))
	}
	return rows, width
}

func rowOf(number int, fields ...string) *grid.Row {
	row := &grid.Row{Number: number}
	for _, field := range fields {
		cell := grid.Cell{Text: []byte(field), Kind: grid.Kind(min(len(field), int(grid.Text)))}
		if formula, result, ok := strings.Cut(field, ">"); ok {
			cell = grid.Cell{Text: []byte(result), Kind: grid.Number, Formula: &grid.Formula{Text: formula[1:]}}
		}
		row.Cells = append(row.Cells, cell)
	}
	return row
}

func find(rows []*grid.Row, width int, options Options) Result {
	options.Width = width
	finder := NewFinder(options, 1)
	for _, row := range rows {
		finder.Add(row)
	}
	return finder.Finish()
}

// spell writes a total as 4=30, one that is off as 4=600≠100, and one in doubt as 4?=30.
func spell(totals []Total) string {
	var words []string
	for _, total := range totals {
		word := fmt.Sprint(total.Row)
		if total.Doubtful {
			word += "?"
		}
		for _, f := range total.Figures {
			word += "=" + f.Spell(f.Stated)
			if f.Differs {
				word += "≠" + f.Spell(f.Computed)
			}
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestTotals(t *testing.T) {
	expected := Options{Expected: true, Labels: []string{"Total"}}
	for _, c := range []struct {
		name, body, want string
		options          Options
	}{
		{name: "a label", body: "a,10/b,20/Total,30", want: "4=30"},
		{name: "empty keys", body: "a,10/b,20/,30", want: "4=30"},
		{name: "one row", body: "a,10/Total,10", want: "3=10"},
		{name: "no rows", body: "Total,0", want: "2=0", options: expected},
		{name: "all zero", body: "a,x,0/b,y,0/Total,,0", want: "4=0"},
		{name: "cancelling", body: "a,5/b,-5/Total,0", want: "4=0"},
		{name: "on top", body: "Total,60/a,10/b,20/c,30", want: "2=60"},
		{name: "no known word", body: "a,10.15/b,21.70/c,33.02/Kliniken,64.87", want: "5=64.87"},
		{name: "no known word, round numbers", body: "a,10/b,20/c,30/Kliniken,60", want: "5?=60"},
		{name: "Japanese", body: "東,10/西,20/合計,30", want: "4=30"},
		{name: "Russian", body: "а,10/б,20/ИТОГО:,30", want: "4=30"},
		{name: "a subtotal alone", body: "n,a,10/n,b,20/Subtotal,,30/s,a,1/s,b,2/s,c,3/s,d,4", want: "4=30"},
		{name: "nested", body: "n,a,10/n,b,20/n Total,,30/s,a,5/s,b,7/s Total,,12/Grand Total,,42", want: "4=30 7=12 8=42"},
		{name: "nested on top", body: "All,,42/n,,30/n,a,10/n,b,20/s,,12/s,a,5/s,b,7", want: "2=42 3=30 6=12"},
		{name: "on top and below", body: "Total,,42/n,a,10/n,b,20/n,,30/s,a,5/s,b,7/s,,12", want: "2=42 5=30 8=12"},
		{name: "a group of one", body: "n,a,10/n,,10/s,a,5/s,b,7/s,,12/,,22", want: "3=10 6=12 7=22"},
		{name: "chance inside a block", body: "n,a,10/n,b,20/n,,30/n,d,7/Total,,67", want: "6=67"},
		{
			name: "no marks at all", want: "2=1046 3=412 7=634",
			body: "Land,1046/Nord,412/Kiel,101/Husum,240/Leer,71/Süd,634/Ulm,333/Hof,301",
		},
		{name: "a mean beside sums", body: "a,2,4.50,9.00/b,3,1.10,3.30/Total,5,2.46,12.30", want: "4=5=12.30"},
		{name: "an id on the total", body: "1,a,10/2,b,25/3,c,1/4,Total,36", want: "5=36"},
		{name: "German", body: `a,"1.000,50"/b,2/Summe:,"1.002,50 €"`, want: "4=1002.50"},
		{name: "points part thousands", body: "a,980/b,2.155/Summe,3.135", want: "4=3135"},
		{name: "three decimals", body: "a,1.125/b,2.250/Total,3.375", want: "4=3.375"},
		{name: "brackets", body: `a,"$1,200.00"/b,($35.50)/Total,"$1,164.50"`, want: "4=1164.50"},
		{name: "Swiss and Indian", body: `a,1'200,"1,00,000"/b,CHF 35-,"2,50,000"/Total,1'165,"3,50,000"`, want: "4=1165=350000"},
		{name: "a formula", body: "a,1/b,2/c,=SUM(B2:B3)>3/d,9", want: "4=3"},
		{name: "a formula that misses a row", body: "a,1/b,2/c,4/d,=SUM(B2:B3)>3", want: "5=3≠7"},
		{name: "a formula across", body: "a,1,=SUM(B2:B2)>1/b,2,=SUM(B2:B3)>3/c,4,=SUM(B2:B4)>7"},

		{name: "wrong", body: "a,x,40/b,y,60/Total,,600", want: "4=600≠100"},
		{name: "wrong and small", body: "a,40/b,60/Total,10", want: "4=10≠100", options: expected},
		{name: "wrong by a cent", body: "a,40.10/b,60.15/Total,100.26", want: "4=100.26≠100.25"},
		{name: "wrong with empty keys", body: "a,40/b,60/,90", want: "4=90≠100", options: expected},
		{name: "wrong in one column", body: "a,1,40/b,2,60/Total,3,110", want: "4=3=110≠100"},
		{name: "wrong in a stated column", body: "a,1,40/b,2,60/Total,3,50", want: "4=3=50≠100", options: Options{Columns: []int{1, 2}}},
		{name: "wrong under a stated label", body: "a,40/b,60/Kliniken,7", want: "4=7≠100", options: Options{Expected: true, Labels: []string{"Kliniken"}}},
		{name: "leaves out the first row", body: "a,5/b,10/c,20/Total,30", want: "5=30≠35"},
		{name: "a wrong subtotal", body: "n,a,10/n,b,20/n Total,,39/s,a,5/s,b,7/s Total,,12/Total,,42", want: "4=39≠30 7=12 8=42"},
		{name: "rounded", body: "a,101/b,202/c,303/Total,607", want: "5=607≠606"},
		{name: "within the tolerance", body: "a,101/b,202/c,303/Total,607", want: "5=607", options: Options{Tolerance: 1}},

		{name: "ten, twenty, thirty", body: "a,10/b,20/c,30"},
		{name: "ids", body: "1,a/2,b/3,c"},
		{name: "ids and amounts", body: "1,a,17/2,b,4/3,c,9"},
		{name: "equal values", body: "a,5/b,5/c,5/d,5/e,10/f,5"},
		{name: "zeros", body: "a,0/,0/c,0/,0"},
		{name: "line numbers", body: "a,1/a,2/a,3/b,1/b,2/b,3/c,1/c,2/c,3"},
		{name: "Fibonacci", body: "a,1/b,2/c,3/d,5/e,8/f,13/g,21/h,34/i,55/j,89/k,144/l,233"},
		{name: "a running balance", body: "a,10.5,10.5/b,20.25,30.75/c,1.5,32.25/d,-2,30.25"},
		{name: "a reversal", body: "a,12.34/b,99.17/c,-99.17/d,12.34"},
		{name: "chance in mid-table", body: "a,1234.56/b,2345.67/c,3580.23/d,17.10/e,99.99"},
		{name: "a knee", body: "c3,X-ray,10/c4,MRI,20/c5,Total knee replacement,45000", options: expected},
		{name: "a knee in front", body: "X-ray,10/MRI,20/Total knee replacement,45000", options: expected},
		{name: "a knee with an id", body: "1,X-ray,10/2,MRI,20/3,Total knee replacement,45000"},
		{name: "a knee by chance", body: "c3,X-ray,10/c4,MRI,20/c5,Total knee replacement,30"},
		{name: "a knee in a total", body: "X-ray,10/Total knee replacement,45000/Total,45010", want: "4=45010"},
		{name: "an oil firm", body: "Shell,50/Total,41/BP,33/Eni,12"},
		{name: "keys said once", body: "n,a,10/,b,10/,c,20/s,a,7/,b,3/,c,4"},
	} {
		t.Run(c.name, func(t *testing.T) {
			rows, width := rowsOf(t, c.body)
			result := find(rows, width, c.options)
			got := spell(result.Totals) + spellDouble(result.DoubleCount)
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestRemarks(t *testing.T) {
	const body = "North,gauze,10/South,tape,25/East,swab,7/"
	for text, want := range map[string]string{
		body + "Source: the ward's own books,,":                   "5!",
		body + "/Printed today,,/Jane,,":                          "6! 7!",
		body + "Total,,42/bye,,":                                  "6!",
		body + "--------,,/Total,,42":                             "5!",
		body + "Amounts are before tax and after returns,,":       "5!",
		body + "Source:,the ward's own books,":                    "5!",
		body + "/1,Amounts are before tax and after returns,":     "6!",
		body + "Rows:,,3":                                         "5!",
		body + "West,,":                                           "5",
		body + "West,tape,":                                       "5",
		body + "/West,,":                                          "6?",
		body + "Theatres and recovery,,":                          "5?",
		body + "Source: a note in between,,/West,tape,3":          "",
		"1,gauze,10/2,tape,25/Vertraulich,,":                      "4!",
		"a,1/b,2/End,3":                                           "",
		"Bob,x/Al,y//Cy,z":                                        "",
		"Source code,3/Note pad,/Pen,4/Note book,":                "5",
		"a/b/Amounts are before tax and after returns were taken": "",
	} {
		rows, width := rowsOf(t, text)
		var got []string
		for _, remark := range find(rows, width, Options{}).Remarks {
			got = append(got, fmt.Sprint(remark.Row)+[]string{LikeData: "", Unclear: "?", LikeRemark: "!"}[remark.Look])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestNoNumbers(t *testing.T) {
	for _, text := range []string{"2026-01-31", "31.01.2026", "1.2.3", "B12", "12:30", "10.0.0.1", "1,2,3", "-", "12 34"} {
		if n, ok := readNumber([]byte(text), false); ok {
			t.Errorf("%q is read as %v", text, n.value)
		}
	}
}

func FuzzFinder(f *testing.F) {
	f.Add("a,10/b,20/Total,30/Source: x")
	f.Add("Total,,42/n,a,1.000/n,b,(20)/n,,=SUM(C3:C4)>1e400")
	f.Fuzz(func(t *testing.T, body string) {
		var rows []*grid.Row
		for i, text := range strings.Split(strings.ReplaceAll(body, ">", "=>"), "/") {
			rows = append(rows, rowOf(i+2, strings.Split(text, ",")...))
		}
		for _, total := range find(rows, 3, Options{Expected: len(body)%2 == 0}).Totals {
			if total.Row >= total.First && total.Row <= total.Last {
				t.Errorf("row %d is in its own block, %d to %d", total.Row, total.First, total.Last)
			}
		}
	})
}

func TestUnmarkedSubtotalsOverLongBlocks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var rows []*grid.Row
	var want []int
	add := func(area, people int) {
		rows = append(rows, rowOf(len(rows)+2, "place", fmt.Sprint(area), fmt.Sprint(people)))
	}
	add(7001, 313)
	for _, size := range []int{600, 40, 200} {
		top := len(rows)
		add(0, 0)
		areas, heads := 0, 0
		for range size {
			area, people := 1000+random.IntN(90000), 100+random.IntN(9000)
			add(area, people)
			areas, heads = areas+area, heads+people
		}
		rows[top] = rowOf(top+2, "place", fmt.Sprint(areas), fmt.Sprint(heads))
		want = append(want, top+2)
		add(5003+size, 211+size)
	}
	var got []int
	for _, total := range find(rows, 3, Options{}).Totals {
		got = append(got, total.Row)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got totals in rows %v, want %v", got, want)
	}
}

func TestSpellDropsTheZerosOfBinaryNoise(t *testing.T) {
	for decimals, want := range map[int]string{2: "20278.50", 12: "20278.5"} {
		got := Figure{Decimals: decimals}.Spell(20278.5)
		if got != want {
			t.Errorf("with %d places: got %s, want %s", decimals, got, want)
		}
	}
}

func TestUnmarkedSubtotalAmongManyCodes(t *testing.T) {
	const codes = ",17,31,44,52,68,73,85"
	rows, width := rowsOf(t, "a,70001,31337,90210"+codes+"/b,41233,52811,17903"+codes+"/c,38719,20147,66541"+codes+
		"/d,79952,72958,84444"+codes+"/e,5003,9011,7717"+codes+"/f,6101,2203,1409"+codes)
	got := find(rows, width, Options{}).Totals
	if len(got) != 1 || got[0].Row != 5 {
		t.Errorf("got %s, want a total in row 5", spell(got))
	}
}
