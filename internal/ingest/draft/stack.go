package draft

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// Stack makes one table of the tables of several sheets. It has the reading of the first, and columns that
// know the values of all. The sheets must have the same columns, in any order, apart from the optional ones.
func (f *File) Stack(ctx context.Context, tabs []*Table, known, optional []string) (*Table, error) {
	if err := refuseUnlike(tabs, optional); err != nil {
		return nil, err
	}
	stack := *tabs[0]
	stack.Tabs, stack.Columns, stack.Rows, stack.Notices = tabs, nil, 0, nil
	spellings := newSpellings(stack.Reading.NullValues)
	shared := map[string]*Column{}
	var sums []columnSums
	for _, tab := range tabs {
		columns := make([]*Column, len(tab.Columns))
		for i, name := range tab.Names() {
			if shared[rule.Fold(name)] == nil {
				shared[rule.Fold(name)] = spellings.column(name)
				stack.Columns = append(stack.Columns, shared[rule.Fold(name)])
			}
			columns[i] = shared[rule.Fold(name)]
		}
		own, err := f.addValues(ctx, tab, known, columns)
		if err != nil {
			return nil, InSheet(err, tab.Reading.Sheet)
		}
		sums = append(sums, own)
		stack.Rows += tab.Rows
		for _, notice := range tab.Notices {
			stack.notify(notice.Class, "sheet %s: %s", tabular.Quote(tab.Reading.Sheet), notice.Message)
		}
	}
	return &stack, refuseSummary(tabs, sums)
}

// addValues reads a sheet once more, into columns that other sheets share.
func (f *File) addValues(ctx context.Context, tab *Table, known []string, columns []*Column) (columnSums, error) {
	sums := columnSums{}
	_, err := f.shape(ctx, tab.Reading, known, &tab.summary.Ending, tabular.Sink{
		Header: func(tabular.Header) error { return nil },
		Row: func(row *grid.Row) error {
			for i, cell := range row.Cells {
				if len(cell.Text) > 0 {
					columns[i].add(cell, row.Number)
				}
				if cell.Kind == grid.Number {
					number, _ := strconv.ParseFloat(string(cell.Text), 64) // the reader has spelt it
					sums[columns[i]] += number
				}
			}
			return nil
		},
	})
	return sums, err
}

// columnSums holds what the numbers of one sheet add up to.
type columnSums map[*Column]float64

var summaryName = lazy.Regexp(`total|\bsum(me|mary)?\b|gesamt|\ball(e|es)?\b|\byear\b|jahr|\bytd\b|` +
	`consolidated|overview|übersicht`)

// refuseSummary stops at a sheet that is laid out like the others and adds them up. One sum
// alone may agree by chance, so it takes a second one, or a name that says what the sheet is.
func refuseSummary(tabs []*Table, sums []columnSums) error {
	const tolerance = 0.005
	whole, sheets := columnSums{}, map[*Column]int{}
	for _, own := range sums {
		for column, sum := range own {
			whole[column] += sum
			sheets[column]++
		}
	}
	for i, tab := range tabs {
		name := tab.Reading.Sheet
		isNamed := summaryName().MatchString(rule.Fold(name))
		var agreeing []string
		for column, sum := range sums[i] {
			isSum := math.Abs(sum) > tolerance && math.Abs(whole[column]-2*sum) < tolerance
			if isSum && (isNamed || sheets[column] > 2) {
				agreeing = append(agreeing, column.Name)
			}
		}
		if len(agreeing) > 0 && isNamed || len(agreeing) > 1 && tab.Rows > 1 {
			slices.Sort(agreeing)
			fault := diag.Errorf(diag.SchemaMismatch,
				"the sheet %s adds up the others in %s, so every sum would count twice",
				tabular.Quote(name), ui.Some(agreeing, 5))
			fault.Sheet = name
			return fault.WithHint("add --ignore-sheet %s", ui.Shell(name)).
				Offer("Leave that sheet out", diag.Set("ignore-sheet", name))
		}
	}
	return nil
}

// refuseUnlike holds each sheet to the columns that most sheets have, so that the odd one is named.
func refuseUnlike(tabs []*Table, optional []string) error {
	mayDiffer := rule.FoldedSet(optional)
	lacks := func(tab, other *Table) []string {
		has := rule.FoldedSet(tab.Names())
		return slices.DeleteFunc(other.Names(), func(name string) bool {
			return has[rule.Fold(name)] || mayDiffer[rule.Fold(name)]
		})
	}
	model := commonest(tabs)
	var faults diag.List
	for _, tab := range tabs {
		missing, extra := lacks(tab, model), lacks(model, tab)
		if len(missing)+len(extra) == 0 {
			continue
		}
		name := tab.Reading.Sheet
		fault := diag.Errorf(diag.SchemaMismatch, "the sheet %s is unlike the sheet %s, so they cannot be stacked",
			tabular.Quote(name), tabular.Quote(model.Reading.Sheet)).
			WithHint("if it is no part of the table, add --ignore-sheet %s", ui.Shell(name)).
			Offer("The sheet is no part of the table", diag.Set("ignore-sheet", name))
		if len(missing) > 0 {
			fault.WithDetail("it lacks: %s", ui.Some(missing, 10))
		}
		if len(extra) > 0 {
			fault.WithDetail("it adds: %s", ui.Some(extra, 10))
		}
		if len(missing) == 1 && len(extra) == 1 {
			fault.Hint += "; if the column was renamed, add --rename " + ui.Shell(extra[0]+"="+missing[0])
			_ = fault.Offer("The column has another name there", diag.Set("rename", extra[0]).For(missing[0]))
		}
		fault.Sheet = name
		faults.Add(fault)
	}
	return faults.Err()
}

// commonest is the first table with the set of columns that most have.
func commonest(tabs []*Table) *Table {
	keys := make([]string, len(tabs))
	count := map[string]int{}
	for i, tab := range tabs {
		for _, name := range slices.Sorted(maps.Keys(rule.FoldedSet(tab.Names()))) {
			keys[i] += name + "\x00"
		}
		count[keys[i]]++
	}
	best := 0
	for i, key := range keys {
		if count[key] > count[keys[best]] {
			best = i
		}
	}
	return tabs[best]
}
