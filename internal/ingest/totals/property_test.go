package totals

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/format/grid"
)

// register lays out random rows of ward, item, quantity, price and amount, with totals in one style.
type register struct {
	random *rand.Rand
	onTop  bool
	// keys gives the first two cells of a total.
	keys   func(name string) [2]string
	money  func(cents int) string
	rows   [][]string
	totals []int
}

func cents(n int) string { return strconv.FormatFloat(float64(n)/100, 'f', 2, 64) }

func newRegister(seed uint64) *register {
	r := &register{random: rand.New(rand.NewPCG(14, seed))}
	r.onTop = r.random.IntN(3) == 0
	r.keys = []func(string) [2]string{
		func(name string) [2]string { return [2]string{name + " Total", ""} },
		func(name string) [2]string { return [2]string{name, "Summe"} },
		func(name string) [2]string { return [2]string{name, ""} },
		func(string) [2]string { return [2]string{} },
		func(name string) [2]string { return [2]string{name, "Hepsi"} },
	}[seed%5]
	r.money = []func(int) string{
		cents,
		func(n int) string { return strings.Replace(cents(n), ".", ",", 1) + " €" },
	}[r.random.IntN(2)]
	return r
}

// group adds a block and its total, and returns its quantity and amount.
func (r *register) group(name string, depth, size int) (quantity, amount int) {
	at := len(r.rows)
	if r.onTop {
		r.rows = append(r.rows, nil)
	}
	for i := range 2 + r.random.IntN(size) {
		if depth > 0 {
			q, a := r.group(name+string(rune('a'+i%26)), depth-1, size)
			quantity, amount = quantity+q, amount+a
			continue
		}
		q, price := 1+r.random.IntN(24), 10+r.random.IntN(9000)
		if r.random.IntN(20) == 0 {
			q = -q
		}
		r.rows = append(r.rows, []string{name, fmt.Sprint("item ", i), strconv.Itoa(q), r.money(price), r.money(q * price)})
		quantity, amount = quantity+q, amount+q*price
	}
	if !r.onTop {
		at = len(r.rows)
		r.rows = append(r.rows, nil)
	}
	keys := r.keys(name)
	r.rows[at] = []string{keys[0], keys[1], strconv.Itoa(quantity), "", r.money(amount)}
	r.totals = append(r.totals, at+2)
	return quantity, amount
}

func findIn(table [][]string, options Options) Result {
	rows := make([]*grid.Row, len(table))
	for i, fields := range table {
		rows[i] = rowOf(i+2, fields...)
	}
	return find(rows, len(table[0]), options)
}

func differs(t Total) bool {
	return slices.ContainsFunc(t.Figures, func(f Figure) bool { return f.Differs })
}

func (r *register) check(t *testing.T, seed uint64) {
	t.Helper()
	var got []int
	result := findIn(r.rows, Options{})
	for _, total := range result.Totals {
		if !differs(total) {
			got = append(got, total.Row)
		}
	}
	if result.DoubleCount != nil {
		t.Errorf("seed %d: got the double count %+v", seed, result.DoubleCount)
	}
	slices.Sort(r.totals)
	if !slices.Equal(got, r.totals) || len(got) != len(result.Totals) {
		t.Errorf("seed %d: got %.300s, want the rows %.300s\n%.900s", seed, spell(result.Totals), fmt.Sprint(r.totals), fmt.Sprint(r.rows))
	}
}

func TestNestedTotalsAreFound(t *testing.T) {
	for seed := range uint64(600) {
		r := newRegister(seed)
		r.group("w", r.random.IntN(3), 5)
		r.check(t, seed)
	}
}

func TestTotalsAreFoundPastTheFirstRows(t *testing.T) {
	for seed := range uint64(10) {
		for depth, size := range []int{30_000, 250} {
			r := newRegister(seed)
			r.group("w", depth, size)
			r.check(t, seed)
		}
	}
}

func TestAChangedAmountShows(t *testing.T) {
	for seed := range uint64(600) {
		r := newRegister(seed)
		r.group("w", 1+r.random.IntN(2), 5)
		options := Options{Expected: true, Columns: []int{2, 4}, Labels: []string{"Hepsi"}}
		r.rows[r.random.IntN(len(r.rows))][4] = r.money(30_000_000 + r.random.IntN(1000))
		result := findIn(r.rows, options)
		if !slices.ContainsFunc(result.Totals, differs) || result.DoubleCount != nil {
			t.Errorf("seed %d: got %s\n%v", seed, spell(result.Totals), r.rows)
		}
	}
}

// ordinary is a table with no totals, and with all that invites a chance sum.
func ordinary(random *rand.Rand, size int) [][]string {
	prices := []int{500, 1000, 1500, 4999, 250, 18}
	names := []string{"X-ray", "MRI", "Total knee replacement", "All-purpose cleaner", "Cholesterol, total", "Swab"}
	var table [][]string
	balance := 0
	for i := range size {
		a, quantity := random.IntN(len(prices)), random.IntN(6)
		if random.IntN(15) == 0 {
			quantity = -quantity
		}
		ward := fmt.Sprint("W", random.IntN(5))
		if random.IntN(12) == 0 {
			ward = ""
		}
		amount := quantity * prices[a]
		balance += amount
		table = append(table, []string{
			strconv.Itoa(i + 1), ward, names[a], strconv.Itoa(quantity), cents(amount), cents(amount * 119 / 100), cents(balance),
		})
	}
	return table
}

func TestOrdinaryTablesHaveNoTotals(t *testing.T) {
	for size, tables := range map[int]uint64{3: 500, 5: 500, 12: 500, 200: 100, 4000: 4, 60_000: 1} {
		for seed := range tables {
			table := ordinary(rand.New(rand.NewPCG(uint64(size), seed)), size)
			result := findIn(table, Options{})
			if result.DoubleCount != nil {
				t.Errorf("%d rows, seed %d: got the double count %+v", size, seed, result.DoubleCount)
			}
			if len(result.Totals)+len(result.Remarks) > 0 {
				t.Errorf("%d rows, seed %d: got %s %v\n%.500s", size, seed, spell(result.Totals), result.Remarks, fmt.Sprint(table))
			}
		}
	}
}

func BenchmarkFinder(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	rows := make([]*grid.Row, 4096)
	for i := range rows {
		article := random.IntN(9000)
		rows[i] = rowOf(0, fmt.Sprint("B", 1000000+i), "2026-03-14", fmt.Sprint("W", i%40), fmt.Sprintf("%06d", article),
			fmt.Sprintf("Article %d, sterile", article), fmt.Sprint(random.IntN(50)), cents(random.IntN(100000)),
			"2026-01-01 12:00:00")
	}
	for _, size := range []int{5000, 230_000, 2_300_000} {
		b.Run(fmt.Sprint(size, " rows"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				finder := NewFinder(Options{Width: 8}, 1)
				for i := range size {
					row := rows[i%len(rows)]
					row.Number = i + 2
					finder.Add(row)
				}
				finder.Finish()
			}
		})
	}
}
