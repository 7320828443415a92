package reportfile

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/syntax"
)

const (
	mostTableRows = 10_000
	mostChartRows = 1_000
	mostSeries    = 12
	mostColumns   = 100
)

// Column is a column of a block's result, with how to show it.
type Column struct {
	duck.Column
	Label string
	Key   bool
	// Decimals is -1 where the author has not chosen.
	Decimals int
	Percent  bool
	Unit     string
}

// MostRows is how many rows the block can show.
func (b *Block) MostRows() int {
	switch b.Kind {
	case Value:
		return 1
	case Table:
		return mostTableRows
	}
	return mostChartRows
}

// LineAt is the line in the file of an offset in the SQL, or the block's own if there is none.
func (b *Block) LineAt(offset int) int {
	if b.sqlLine == 0 || offset < 0 {
		return b.Line
	}
	return b.sqlLine + strings.Count(b.SQL[:min(offset, len(b.SQL))], "\n")
}

// Analyse holds the block's SQL to the rules of a model's. It needs no tables.
func (b *Block) Analyse(ctx context.Context, q duck.Querier) (syntax.Facts, error) {
	facts, err := syntax.Analyse(ctx, q, b.SQL)
	var faults diag.List
	faults.Add(diag.Placed(err, b.File, b.Line))
	for _, fault := range facts.Faults {
		faults.Add(b.place(fault))
	}
	return facts, faults.Err()
}

// place gives a fault its line. A model's hint to use a Jinja variable does not work in a report.
func (b *Block) place(fault syntax.Fault) error {
	if strings.Contains(fault.Hint, "{{") {
		fault.Hint = "write the value out, or select it from a model"
	}
	return fault.Err().At(b.File, b.LineAt(fault.Offset))
}

// Bind checks the SQL against the tables of q, and its columns against the block's kind and options.
func (b *Block) Bind(ctx context.Context, q duck.Querier, facts syntax.Facts) ([]Column, error) {
	query := b.SQL[:facts.End]
	columns, err := duck.Describe(ctx, q, query)
	if err != nil {
		offset := duck.Explain(err).Offset() - len(duck.DescribePrefix)
		return nil, duck.Fault(err).At(b.File, b.LineAt(offset))
	}
	if facts.MayReadClock {
		fault := syntax.ReadsClock(ctx, q, query)
		if fault != nil {
			return nil, b.place(*fault)
		}
	}
	if err := b.checkShape(columns); err != nil {
		return nil, err
	}
	return b.format(columns)
}

func (b *Block) isChart() bool { return b.Kind == Bar || b.Kind == Line }

func (b *Block) checkShape(columns []duck.Column) error {
	switch {
	case b.Inline && len(columns) != 1:
		return b.invalid("a value in a sentence has one column, and this has %d", len(columns)).
			WithHint("select one, or use a block `sql value`")
	case len(columns) > mostColumns:
		return diag.Errorf(diag.LimitExceeded, "the block has more than %d columns", mostColumns).At(b.File, b.Line).
			WithHint("select fewer")
	case !b.isChart():
		return nil
	case len(columns) < 2 || len(columns) > mostSeries+1:
		return b.invalid("the chart has %s", diag.Count(len(columns), "column")).
			WithHint("select the labels first, and then 1 to %d columns of numbers", mostSeries)
	}
	for _, c := range columns[1:] {
		if !c.IsNumber() {
			return b.invalid("the chart's column %s is %s, and no number", c.Name, c.Type).
				WithHint("select the labels first, and then a column of numbers for each series; PIVOT … IN (…) makes those")
		}
	}
	return nil
}

// naming matches the columns whose numbers name something, so that 2026 is not shown as 2,026.
var naming = lazy.Regexp(`(?i)^((min|max)\()?"?(year|quarter|month|week|id|\w+_id)"?(\(.*|\))?$`)

func (b *Block) format(bound []duck.Column) ([]Column, error) {
	columns := make([]Column, len(bound))
	for i, c := range bound {
		columns[i] = Column{Column: c, Label: label(c.Name), Decimals: -1}
		switch {
		case b.isChart():
			columns[i].Key = i == 0
		case c.IsNumber():
			columns[i].Key = strings.Contains(c.Type, "INT") && naming().MatchString(c.Name)
		default:
			columns[i].Key = b.Kind == Table
		}
	}
	// An option for all numbers comes after those that say which columns are keys and percentages, and before
	// those for one column.
	turn := func(o option) int {
		if o.column != "" {
			return 4
		}
		return slices.Index([]string{"key", "percent", "decimals", "unit"}, o.name)
	}
	options := slices.Clone(b.formats)
	slices.SortStableFunc(options, func(x, y option) int { return turn(x) - turn(y) })
	for _, o := range options {
		if err := b.apply(o, columns); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func (b *Block) apply(o option, columns []Column) error {
	chosen, err := b.choose(o, columns)
	if err != nil {
		return err
	}
	if o.name == "key" {
		if b.isChart() {
			return b.invalid("the key of a chart is its first column").WithHint("remove key=")
		}
		for i := range columns {
			columns[i].Key = false
		}
	}
	for _, c := range chosen {
		switch {
		case o.name == "key":
			c.Key = true
		case !c.IsNumber():
			return b.invalid("%s is for numbers, and %s is %s", o.name, c.Name, c.Type).WithHint("cast it, or name another")
		case o.name == "percent":
			c.Percent = true
		case o.name == "decimals":
			c.Decimals, _ = strconv.Atoi(o.value) // checkOption has tried it
		case o.column != "" || !c.Percent:
			c.Unit = o.value
		}
	}
	return nil
}

// choose returns the columns that an option names, or else all figures.
func (b *Block) choose(o option, columns []Column) ([]*Column, error) {
	var wanted, names []string
	switch {
	case o.column != "":
		wanted = []string{o.column}
	case o.value != "" && (o.name == "key" || o.name == "percent"):
		wanted = listed(o.value)
	}
	var chosen []*Column
	for i, c := range columns {
		names = append(names, c.Name)
		if wanted == nil && c.IsNumber() && !c.Key {
			chosen = append(chosen, &columns[i])
		}
	}
	for _, name := range wanted {
		i := slices.IndexFunc(names, func(have string) bool { return strings.EqualFold(have, name) })
		if i < 0 {
			return nil, b.invalid("%s names the column %q, which the result lacks", o.name, name).
				WithHint("%s", diag.Suggest(name, names, "its columns are "+strings.Join(names, ", ")))
		}
		chosen = append(chosen, &columns[i])
	}
	return chosen, nil
}

// label makes a heading of a name: ward_cost becomes "Ward cost".
func label(name string) string {
	letters := []rune(strings.TrimSpace(strings.ReplaceAll(name, "_", " ")))
	if len(letters) == 0 {
		return name
	}
	letters[0] = unicode.ToUpper(letters[0])
	return string(letters)
}
