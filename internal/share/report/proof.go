package report

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/model/reportfile"
	"github.com/git-jin/git-jin/internal/model/trace"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
)

const mostDeliveredRows = 100_000

// prove gives a block the deliveries of its trace. A step's reason is left out, since it may quote a value.
func (r *runner) prove(block *Block, found *trace.Trace) {
	for _, d := range found.Deliveries {
		source := sourceOf(d)
		source.Rows = len(d.Rows)
		source.Reconciles = reconciliation(r.manifest.ControlTotals, source)
		block.Sources = append(block.Sources, source)
	}
	block.HeldBack = len(found.HeldBack) > 0
	var doubtful []string
	for _, step := range found.Steps {
		if step.IsWholesale() {
			doubtful = append(doubtful, strings.Replace(step.Model, trace.QueryStep, "the query", 1))
		}
	}
	if len(doubtful) > 0 {
		block.Inexact = strings.Join(doubtful, ", ") + " cannot be followed row by row, so all rows read there are counted"
	}
}

func sourceOf(d *trace.Delivery) Source {
	return Source{Table: d.Table, Path: d.Path, Sheet: d.Sheet, Delivery: d.Delivery, Period: d.Period, SHA256: d.SHA256}
}

// reconciliation relies on the build, which fails on a total that does not add up unless it is a known slip.
func reconciliation(totals []kls.ControlTotal, s Source) Reconciliation {
	outcome := NoTotals
	for _, total := range totals {
		inFile := total.Table == s.Table && total.File == s.Path && total.Delivery == s.Delivery && total.Period == s.Period
		if !inFile || total.Sheet != "" && s.Sheet != "" && total.Sheet != s.Sheet {
			continue
		}
		if total.KnownSlip != "" {
			return KnownSlip
		}
		outcome = Reconciled
	}
	return outcome
}

// deliveredRows collects the numbers of the rows that a report's blocks come from.
type deliveredRows struct {
	// sources are in the order in which they were met.
	sources []Source
	numbers map[Source]map[int64]bool
	count   int
}

// add reports the limit once, for the block that passes it.
func (d *deliveredRows) add(deliveries []*trace.Delivery) error {
	if d.count > mostDeliveredRows {
		return nil
	}
	if d.numbers == nil {
		d.numbers = map[Source]map[int64]bool{}
	}
	for _, delivery := range deliveries {
		source := sourceOf(delivery)
		if d.numbers[source] == nil {
			d.numbers[source] = map[int64]bool{}
			d.sources = append(d.sources, source)
		}
		for _, number := range delivery.Rows {
			if !d.numbers[source][number] {
				d.numbers[source][number] = true
				d.count++
			}
			if d.count > mostDeliveredRows {
				return diag.Errorf(diag.LimitExceeded, "more than %s are behind the report up to here",
					diag.Count(mostDeliveredRows, "delivered row")).
					WithHint("leave out --with-rows; `git jin trace SQL --format csv` lists any number")
			}
		}
	}
	return nil
}

// read returns a table for each file or sheet. Their numbers follow those of the report's own blocks.
func (d *deliveredRows) read(ctx context.Context, r *runner, ownBlocks int) ([]*Block, error) {
	var blocks []*Block
	for i, source := range d.sources {
		numbers := slices.Sorted(maps.Keys(d.numbers[source]))
		query, err := kls.Prepare(ctx, r.conn, deliveredQuery(r.manifest.Table(source.Table), source, numbers))
		if err != nil {
			return nil, err
		}
		source.Rows = len(numbers)
		source.Reconciles = reconciliation(r.manifest.ControlTotals, source)
		block := &Block{
			Number: ownBlocks + i + 1, Kind: Table, Caption: source.Path,
			Reads: []string{source.Table}, Sources: []Source{source},
		}
		if source.Sheet != "" {
			block.Caption += ", sheet " + source.Sheet
		}
		if block.Rows, err = rowsOf(ctx, query); err != nil {
			return nil, err
		}
		columns := make([]reportfile.Column, len(query.Columns))
		for i, c := range query.Columns {
			// As a key, a number is shown as it is: it may be an id, and a float must not be rounded.
			columns[i] = reportfile.Column{Column: c, Label: c.Name, Key: !strings.HasPrefix(c.Type, "DECIMAL"), Decimals: -1}
		}
		columns[0].Label = "Row"
		block.setColumns(columns)
		blocks = append(blocks, block)
	}
	return blocks, nil
}

func deliveredQuery(table *kls.Table, source Source, numbers []int64) string {
	lineage := map[string]string{
		"_source_file": source.Path, "_delivery": source.Delivery, "_period": source.Period, "_sheet": source.Sheet,
	}
	spelt := make([]string, len(numbers))
	for i, number := range numbers {
		spelt[i] = strconv.FormatInt(number, 10)
	}
	shown := []string{"_row_number"}
	conditions := []string{"_row_number IN (SELECT unnest(string_split('" + strings.Join(spelt, ",") + "', ','))::BIGINT)"}
	for _, c := range table.Columns {
		value, isLineage := lineage[c.Name]
		switch {
		case isLineage && value != "":
			conditions = append(conditions, duck.Ident(c.Name)+" = "+duck.Literal(value))
		case !isLineage && c.Name != "_row_number":
			shown = append(shown, duck.Ident(c.Name))
		}
	}
	return "SELECT " + strings.Join(shown, ", ") + " FROM " + table.Ident() +
		" WHERE " + strings.Join(conditions, " AND ") + " ORDER BY ALL"
}
