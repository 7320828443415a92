package totals

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
)

// spellDouble writes a row and what it adds up: 2=[{3 4} {5 7}], 8=[2 5], or 4+1=all for a row and one peer.
func spellDouble(d *DoubleCount) string {
	switch {
	case d == nil:
		return ""
	case d.Blocks != nil:
		return fmt.Sprintf("%d=%v", d.Row, d.Blocks)
	case d.Parts != nil:
		return fmt.Sprintf("%d=%v", d.Row, d.Parts)
	}
	return fmt.Sprintf("%d+%d=all", d.Row, d.Peers)
}

func TestDoubleCounts(t *testing.T) {
	const readings = "m1,Mon,114/m2,Mon,371/m1,Tue,128/m2,Tue,352/m1,Wed,109/m2,Wed,397/"
	for _, c := range []struct{ name, body, want string }{
		{"two breakdowns", "Total,1037/men,511/women,526/young,203/grown,615/old,219", "2=[{3 4} {5 7}]"},
		{"under headings", "Total,100/By sex,/men,48/women,52/By age,/young,20/grown,50/old,30", "2=[{3 5} {7 9}]"},
		{"above their total", "men,511/women,526/young,203/grown,615/old,219/Total,1037", "7=[{4 6} {2 3}]"},
		{"on both sides", "men,511/women,526/Total,1037/young,203/grown,615/old,219", "4=[{2 3} {5 7}]"},
		{
			"with no marks, in part of a table",
			"Land,990417,81233/Shire,10373,4127/t1,5112,2003/t2,5261,2124/" +
				"Ash,2039,811/Elm,6151,2407/Oak,2183,909/Vale,77,31",
			"3=[{4 5} {6 8}]",
		},
		{"totals of each day", readings + "Total,Mon,485/Total,Tue,480/Total,Wed,506", "8=[2 3]"},
		{"totals of each meter", readings + "m1,,351/m2,,1120", "8+1=all"},
		{
			"of one meter",
			"m1,Mon,114.25/m2,Mon,371.10/m1,Tue,128.31/m2,Tue,352.77/m1,Wed,109.02/m2,Wed,397.40/Total m1,,351.58",
			"8=[2 4 6]",
		},
		{
			"that pass over a row",
			"power,Mon,4117/water,Mon,88/gas,Mon,2350/heat,Mon,6467/" +
				"power,Tue,3901/water,Tue,91/gas,Tue,2872/heat,Tue,6773/" +
				"power,Wed,4420/water,Wed,79/gas,Wed,1933/heat,Wed,6353",
			"5=[2 4]",
		},
		{"totals with labels of their own", readings + "Total for meter 1,,351/Total for meter 2,,1120", "8+1=all"},
		{"and a grand total", readings + "Total of m1,,351/Total of m2,,1120/Grand total,,1471", "10=[{8 9} {2 7}]"},
		{"a total sorted in", "Spain,4711/Sweden,1033/Total,9987/Turkey,3120/Wales,1123", "4+0=all"},
		{"an unmarked one", "Ohio,47113/Texas,10331/Union,99872/Utah,31205/Vermont,11223", "4+0=all"},

		{"each breakdown has its total", "men,511/women,526/Total,1037/young,203/grown,615/old,219/Total,1037", ""},
		{"a subtotal as large as two others", "n,a,17/n,b,20/n,,37/s,a,5/s,b,7/s,,12/e,a,11/e,b,14/e,,25", ""},
		{"a wrong total", "a,511/b,526/Total,1037/c,203/d,615/e,219/Total,1073", ""},
		{"a recurring booking", "gross,1190.12/net,1000.10/tax,190.02/net,1000.10/tax,190.02/fee,7.15", ""},
		{"half of a few round numbers", "a,10/b,20/c,60/d,30", ""},
		{"one day by chance", readings + "m3,Mon,485/m3,Tue,212/m3,Wed,333", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			rows, width := rowsOf(t, c.body)
			got := spellDouble(find(rows, width, Options{}).DoubleCount)
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

// meters has a section of days for each meter. The last but one is the sum of those before it, or else just as large.
func meters(random *rand.Rand, count, days int, isSum bool) [][]string {
	var table [][]string
	sums := make([]int, days)
	for meter := range count + 2 {
		for day := range days {
			reading := 1000 + random.IntN(90_000)
			switch {
			case meter < count:
				sums[day] += reading
			case meter == count && isSum:
				reading = sums[day]
			case meter == count:
				reading *= count
			}
			table = append(table, []string{
				strconv.Itoa(len(table) + 1), fmt.Sprint("M", meter), fmt.Sprint("meter ", meter),
				fmt.Sprint("day ", day), cents(reading),
			})
		}
	}
	return table
}

func TestTotalsThatLieApart(t *testing.T) {
	for seed := range uint64(18) {
		random := rand.New(rand.NewPCG(seed, 2))
		count, days := 2+random.IntN(5), []int{5, 31, 31, 365, 2000, 9000}[seed%6]
		found := findIn(meters(random, count, days, true), Options{}).DoubleCount
		if found == nil || (found.Row-2)/days != count || found.PartCount != count {
			t.Errorf("seed %d, %d meters over %d days: got %+v", seed, count, days, found)
		}
		found = findIn(meters(random, count, days, false), Options{}).DoubleCount
		if found != nil {
			t.Errorf("seed %d, with no totals: got %+v", seed, found)
		}
	}
}

func TestTotalsInPlaceOfADateEndALongTable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 5))
	var table [][]string
	sums := make([]int, 3)
	for range 2 * firstRows {
		meter, reading := random.IntN(len(sums)), random.IntN(90_000)
		sums[meter] += reading
		table = append(table, []string{fmt.Sprint("meter ", meter), "2026-01-13", cents(reading)})
	}
	for meter, sum := range sums {
		table = append(table, []string{fmt.Sprint("meter ", meter), "Total", cents(sum)})
	}
	got := spellDouble(findIn(table, Options{}).DoubleCount)
	if got != "10002+2=all" {
		t.Errorf("got %q", got)
	}
}

// Small counts add up by chance all the time.
func TestCountsAreNoDoubleCount(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 3))
		var table [][]string
		sites, kinds, width, most := 2+random.IntN(8), 3+random.IntN(4), 1+random.IntN(12), 3+random.IntN(40)
		for i := range sites * kinds * (2 + random.IntN(12)) {
			year := strconv.Itoa(2000 + i/sites/kinds)
			row := []string{fmt.Sprint("site ", i%sites), fmt.Sprint("kind ", i/sites%kinds), year}
			for range width {
				row = append(row, strconv.Itoa(random.IntN(most*(1+i/sites%kinds))))
			}
			table = append(table, row)
		}
		found := findIn(table, Options{}).DoubleCount
		if found != nil {
			t.Errorf("seed %d: got %+v in %d rows like %v", seed, found, len(table), table[found.Row-2])
		}
	}
}

func TestPaymentsOfInvoicesAreData(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 4))
	var table [][]string
	owed := make([]int, 8)
	for day := range 600 {
		customer, kind, amount := random.IntN(len(owed)), "invoice", 1000+random.IntN(90_000)
		if owed[customer] > 0 && random.IntN(4) == 0 {
			kind, amount, owed[customer] = "payment", owed[customer], 0
		} else {
			owed[customer] += amount
		}
		table = append(table, []string{fmt.Sprint("day ", day/5), fmt.Sprint("c", customer), kind, cents(amount)})
	}
	found := findIn(table, Options{}).DoubleCount
	if found != nil {
		t.Errorf("got %+v", found)
	}
}
