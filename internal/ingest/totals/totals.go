// Package totals finds the rows of a table that are no data: totals, which arithmetic
// proves, and remarks under the last row. docs/how-to/totals.md describes the rules.
//
// A Finder takes the rows as a stream (finder.go). It keeps the numbers of the first few thousand,
// and after those only of the rows that could be totals, with one sum for each run of others. The search
// then pairs rows with the blocks that they add up (search.go), weighs each pair against chance
// (evidence.go), and takes in the rows that claim to be totals and do not add up (claims.go).
// Last, the rows that are left are searched for sums that no block explains (double.go).
package totals

import (
	"math"
	"strconv"
	"strings"
)

// Options say what the contract knows of a table's totals.
type Options struct {
	// Expected is true if the supplier is known to send totals.
	Expected bool
	// Labels are what the supplier calls a total, besides the usual words.
	Labels []string
	// Columns must add up in every total. With none, each column's numbers show whether it is meant to.
	Columns []int
	// Tolerance is how far a total may be from the sum.
	Tolerance float64
	// DecimalComma settles 1.234 and 1,234 in a table whose other numbers do not.
	DecimalComma bool
	// RemarksOnly leaves out the search for totals.
	RemarksOnly bool
	// Left is the sheet's column of a row's first cell, with A as 0. Width is the header's.
	Left, Width int
}

// Result lists totals and remarks in the order of their rows.
type Result struct {
	Totals  []Total
	Remarks []Remark
	// DoubleCount is nil if nothing shows that the other rows hold an amount twice.
	DoubleCount *DoubleCount
	// Rules are the rows of the last ruled lines.
	Rules []int
	// Columns are those that the totals add up. It is empty for a table with one column of numbers.
	Columns []int
}

// RowsFrom counts the remarks, totals and ruled lines from a row to the table's end.
func (r Result) RowsFrom(row int) int {
	count := 0
	for _, t := range r.Totals {
		if t.Row >= row {
			count++
		}
	}
	for _, remark := range r.Remarks {
		if remark.Row >= row {
			count++
		}
	}
	for _, rule := range r.Rules {
		if rule >= row {
			count++
		}
	}
	return count
}

// Total is a row that states the sums of a block of rows.
type Total struct {
	Row   int
	Label string
	// Distinct is true if the label is on no row of data. Known is true if the contract states it,
	// and Plain if it does or the label is just a usual word for a total.
	Distinct, Known, Plain bool
	// First and Last are the rows of the block. They are 0 if it has none.
	First, Last int
	// Outermost is true if no other total takes this one in.
	Outermost bool
	// Doubtful is true if the row adds up, but could well do so by chance.
	Doubtful bool
	// Figures is empty for a formula with no stored result.
	Figures []Figure
}

// Figure is one number of a total.
type Figure struct {
	// Column counts from the table's first.
	Column           int
	Stated, Computed float64
	// Decimals is the most that a number of the column has.
	Decimals int
	// Differs is true if the two are further apart than the tolerance.
	Differs bool
	// Rounding, if not 0, is a tolerance that rounding explains, and under which the figure would not differ.
	Rounding float64
}

// Spell writes one of the figure's values with a decimal point, and without the noise of binary fractions.
func (f Figure) Spell(value float64) string {
	const significant, mostPlaces = 15, 6
	whole := int(math.Log10(max(1, math.Abs(value)))) + 1
	text := strconv.FormatFloat(value, 'f', max(0, min(f.Decimals, significant-whole)), 64)
	// So many places come from binary arithmetic in some cell, and are not how the supplier writes the column.
	if f.Decimals > mostPlaces && strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	if zero, _ := strconv.ParseFloat(text, 64); zero == 0 && text[0] == '-' {
		return text[1:]
	}
	return text
}

// Remark is a row under the table that is no data, or may be none.
type Remark struct {
	Row  int
	Text string
	Look Look
}

// Look says how sure it is that a row is a remark.
type Look uint8

// The looks of a last row that has few values.
const (
	// LikeData is a row whose values could stand in their columns.
	LikeData Look = iota
	Unclear
	LikeRemark
)
