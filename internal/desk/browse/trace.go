package browse

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/model/trace"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
)

const (
	// fewRows of each delivery or table show where a page has many of those.
	fewRows = 5
	// mostPreviews is how many deliveries of a trace show their first rows.
	mostPreviews = 24
)

// Traced is the way from a figure to the delivered cells behind it.
type Traced struct {
	// Figure has several rows for one cell if the rows are alike in every column.
	Figure *Grid
	Exact  bool
	// HeldBack is as in trace.Trace.
	HeldBack   []string
	Steps      []*trace.Step
	Deliveries []*TracedFile
	// Total is set if the delivered cells of one column add up to the figure.
	Total *trace.Cells
}

// IsWholesale reports whether some step names rows that may not count.
func (t *Traced) IsWholesale() bool { return slices.ContainsFunc(t.Steps, (*trace.Step).IsWholesale) }

// TracedFile is a delivery of a trace, with some of its rows in the place of all their numbers.
type TracedFile struct {
	trace.Delivery
	// Position counts from 1.
	Position int
	Numbers  string
	Paging   Paging
	// Totals are the supplier's own, for the whole file.
	Totals []kls.ControlTotal
	// Grid is nil for a delivery whose rows were not asked for.
	Grid *Grid
}

// Excerpt picks a page of the rows of the delivery at a position. The zero value picks the first rows of each.
type Excerpt struct {
	Delivery int
	Page     int64
}

// Trace follows a figure back, in the child process.
func (s *Store) Trace(ctx context.Context, f Figure, excerpt Excerpt) (*Traced, error) {
	answer, err := s.ask(ctx, request{Figure: &f, Excerpt: excerpt})
	return answer.Traced, err
}

// DownloadTrace prepares all the delivered rows behind a figure.
func (s *Store) DownloadTrace(ctx context.Context, f Figure) (*Download, error) {
	return s.download(ctx, request{Figure: &f, Download: true})
}

// back traces a figure, and reads its value.
func (s *Store) back(ctx context.Context, tracer *trace.Tracer, f Figure) (*trace.Trace, *Grid, error) {
	if f.Build != "" && f.Build != s.Manifest.RunID {
		return nil, nil, diag.Errorf(diag.Conflict, "newer data came in after this value was shown").
			WithHint("go back, reload the page, and choose the value again")
	}
	text, err := s.figureQuery(ctx, f)
	if err != nil {
		return nil, nil, err
	}
	found, err := tracer.Back(text)
	if err != nil {
		return nil, nil, explain(ctx, err)
	}
	figure, err := s.firstRows(ctx, found.Figure, fewRows)
	if err == nil && f.Cell != "" && len(figure.Rows) == 0 {
		err = noSuchCell()
	}
	return found, figure, err
}

func (s *Store) described(ctx context.Context, sql string) (query, error) {
	columns, err := duck.Describe(ctx, s.reader.Conn, sql)
	return query{sql: sql, columns: columns}, explain(ctx, err)
}

func (s *Store) firstRows(ctx context.Context, sql string, limit int) (*Grid, error) {
	q, err := s.described(ctx, sql)
	if err != nil {
		return nil, err
	}
	return s.grid(ctx, q, limit)
}

// deliveredQuery gives the delivered rows behind a figure, for as long as the tracer is open.
func (s *Store) deliveredQuery(ctx context.Context, tracer *trace.Tracer, f Figure) (query, error) {
	found, _, err := s.back(ctx, tracer, f)
	if err != nil {
		return query{}, err
	}
	if len(found.Deliveries) == 0 && len(found.HeldBack) > 0 { // an empty file would say that no row counts
		return query{}, kls.HeldBackFault(diag.InputMissing, found.HeldBack...)
	}
	return s.described(ctx, found.Delivered)
}

func (s *Store) traced(ctx context.Context, tracer *trace.Tracer, f Figure, excerpt Excerpt) (*Traced, error) {
	found, figure, err := s.back(ctx, tracer, f)
	if err != nil {
		return nil, err
	}
	if excerpt.Delivery < 0 || excerpt.Delivery > len(found.Deliveries) {
		return nil, diag.Errorf(diag.InputMissing, "this trace has no delivery number %d", excerpt.Delivery).
			WithHint("go back, and choose one from the trace")
	}
	// Files that were only joined come last.
	slices.SortStableFunc(found.Deliveries, func(a, b *trace.Delivery) int {
		return min(len(b.Cells), 1) - min(len(a.Cells), 1)
	})
	traced := &Traced{Figure: figure, Exact: found.Exact, HeldBack: found.HeldBack, Steps: ownSteps(found.Steps, f)}
	if len(found.HeldBack) == 0 {
		traced.Total = totalOf(figure, found.Deliveries)
	}
	for i, d := range found.Deliveries {
		file := &TracedFile{Delivery: *d, Position: i + 1, Numbers: d.Ranges(8)}
		file.Totals = suppliersTotals(s.Manifest.ControlTotals, d)
		file.Paging = pageOf(excerpt.Page, int64(len(d.Rows)))
		switch {
		case excerpt.Delivery == file.Position:
			file.Grid, err = s.markedRows(ctx, d, d.Rows[file.Paging.First()-1:file.Paging.Last()])
		case excerpt.Delivery != 0:
			continue
		case i < mostPreviews:
			file.Grid, err = s.markedRows(ctx, d, d.Rows[:min(fewRows, len(d.Rows))])
		}
		if err != nil {
			return nil, err
		}
		// There may be millions of row numbers, which the desk's own process does not need.
		file.Rows = nil
		for i := range file.Cells {
			file.Cells[i].Rows = nil
		}
		traced.Deliveries = append(traced.Deliveries, file)
	}
	return traced, nil
}

// ownSteps leaves out what figureQuery has added in order to pick a cell.
func ownSteps(steps []*trace.Step, f Figure) []*trace.Step {
	if len(steps) == 0 {
		return nil
	}
	if f.Table != "" && steps[0].Exact {
		return steps[1:]
	}
	if key, _, _ := strings.Cut(f.Cell, "."); key != "" {
		steps[0].Filters = slices.DeleteFunc(steps[0].Filters, func(clause string) bool {
			return strings.Contains(clause, "shown_1") || strings.Contains(clause, duck.Literal(key))
		})
	}
	return steps
}

// totalOf finds the column of a source table whose traced cells, over all its files, add up to a single figure.
func totalOf(figure *Grid, deliveries []*trace.Delivery) *trace.Cells {
	if len(figure.Rows) != 1 || len(figure.Columns) != 1 || !figure.Columns[0].IsNumber() {
		return nil
	}
	text := figure.Rows[0].Cells[0].Text
	want, ok := new(big.Rat).SetString(text)
	if !ok {
		return nil
	}
	tolerance := new(big.Rat)
	if figure.Columns[0].IsFloat() {
		tolerance.Abs(want).Mul(tolerance, big.NewRat(1, 1e12))
	}
	type source struct{ table, column string }
	var sources []source
	sums := map[source]*big.Rat{}
	counts := map[source]int{}
	for _, d := range deliveries {
		for _, cells := range d.Cells {
			sum, isNumber := new(big.Rat).SetString(cells.Sum)
			if !isNumber {
				continue
			}
			from := source{d.Table, cells.Column}
			if sums[from] == nil {
				sums[from] = new(big.Rat)
				sources = append(sources, from)
			}
			sums[from].Add(sums[from], sum)
			counts[from] += cells.Count
		}
	}
	for _, from := range sources {
		gap := new(big.Rat).Sub(sums[from], want)
		if gap.Abs(gap).Cmp(tolerance) <= 0 {
			return &trace.Cells{Column: from.column, Count: counts[from], Sum: text}
		}
	}
	return nil
}

// suppliersTotals picks a delivery's totals of the traced columns. A subtotal counts only if it does not add up.
func suppliersTotals(all []kls.ControlTotal, d *trace.Delivery) []kls.ControlTotal {
	var totals []kls.ControlTotal
	for _, total := range all {
		sameFile := total.Table == d.Table && total.File == d.Path && total.Delivery == d.Delivery && total.Period == d.Period
		sameSheet := total.Sheet == "" || total.Sheet == d.Sheet
		if sameFile && sameSheet && slices.Contains(d.Columns, total.Column) && (!total.Subtotal || total.KnownSlip != "") {
			totals = append(totals, total)
		}
	}
	return totals
}

// markedRows reads some rows of a delivery, and marks the cells that the figure is computed from.
func (s *Store) markedRows(ctx context.Context, d *trace.Delivery, numbers []int64) (*Grid, error) {
	t := s.Manifest.Table(d.Table)
	listed := make([]string, len(numbers))
	for i, number := range numbers {
		listed[i] = strconv.FormatInt(number, 10)
	}
	where := fmt.Sprintf("_source_file = %s AND coalesce(_delivery, '') = %s AND coalesce(_period, '') = %s",
		duck.Literal(d.Path), duck.Literal(d.Delivery), duck.Literal(d.Period))
	if columnIndex(t.Columns, rule.SheetColumn) >= 0 {
		where += " AND coalesce(" + rule.SheetColumn + "::VARCHAR, '') = " + duck.Literal(d.Sheet)
	}
	sql := fmt.Sprintf("FROM %s WHERE %s AND _row_number IN (%s) ORDER BY _row_number",
		t.Ident(), where, strings.Join(listed, ", "))
	grid, err := s.grid(ctx, query{sql: sql, columns: t.Columns, reads: []string{t.Name}}, PageSize)
	if err != nil {
		return nil, err
	}
	grid = asDelivered(grid)
	for _, row := range grid.Rows {
		number, _ := strconv.ParseInt(row.Origin.Row, 10, 64) // it is one of numbers
		row.Origin.Sheet = d.Sheet
		for i, column := range grid.Columns {
			if d.Marks(number, column.Name) {
				row.Cells[i].Marked = true
				row.Origin.Marked = append(row.Origin.Marked, column.Name)
			}
		}
	}
	return grid, nil
}
