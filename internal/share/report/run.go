package report

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/model/reportfile"
	"github.com/git-jin/git-jin/internal/model/trace"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/syntax"
)

// runner runs blocks on one KLS.
type runner struct {
	conn     *sql.Conn
	manifest *kls.Manifest
	tracer   *trace.Tracer
}

func newRunner(ctx context.Context, conn *sql.Conn, m *kls.Manifest) *runner {
	tracer := trace.New(ctx, conn, m)
	tracer.SortsInputs = true
	return &runner{conn: conn, manifest: m, tracer: tracer}
}

// Run runs a report on a connection whose default catalog has the manifest's tables, and that has no tracer.
// The proof names the commit from which the KLS was built.
func Run(
	ctx context.Context, conn *sql.Conn, m *kls.Manifest, file *reportfile.Report, withRows bool,
) (*Document, error) {
	lacking, err := HeldBack(ctx, conn, m.Build, file)
	if err != nil {
		return nil, err
	}
	if len(lacking) > 0 {
		return nil, kls.HeldBackFault(diag.ModelFailure, lacking...).At(file.Path, 0)
	}
	r := newRunner(ctx, conn, m)
	defer r.tracer.Close()
	d := &Document{ID: file.ID, Title: file.Title, Locale: file.Locale, Parts: []Part{}}
	d.Proof = Proof{Tenant: m.Tenant, Commit: m.AFSCommit, Uncommitted: m.Uncommitted, Digest: m.Digest}
	d.Proof.Subset = m.IsSubset()
	var blocks []*Block
	var delivered deliveredRows
	var faults diag.List
	for i, source := range file.Blocks() {
		block, deliveries, err := r.run(ctx, source)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			faults.Add(diag.Placed(err, source.File, source.Line))
			continue
		}
		block.Number = i + 1
		blocks = append(blocks, block)
		if withRows {
			faults.Add(diag.Placed(delivered.add(deliveries), source.File, source.Line))
		}
	}
	if len(faults) > 0 {
		return nil, faults.Err()
	}
	d.arrange(file.Pieces, blocks)
	d.Proof.Checks = checks(d, withRows)
	d.Proof.Delivered, err = delivered.read(ctx, r, len(blocks))
	return d, err
}

// arrange makes the parts, given the result of each block among the pieces.
func (d *Document) arrange(pieces []reportfile.Piece, blocks []*Block) {
	var prose Part
	endProse := func() {
		if strings.TrimSpace(prose.Markdown) != "" {
			prose.Markdown = strings.Trim(prose.Markdown, "\n")
			d.Parts = append(d.Parts, prose)
		}
		prose = Part{}
	}
	for _, piece := range pieces {
		switch {
		case piece.Block == nil:
			prose.Markdown += piece.Markdown
			continue
		case piece.Block.Inline:
			prose.Markdown += Placeholder(len(prose.Values))
			prose.Values = append(prose.Values, blocks[0])
		default:
			endProse()
			d.Parts = append(d.Parts, Part{Block: blocks[0]})
		}
		blocks = blocks[1:]
	}
	endProse()
}

// run takes a block's rows from its trace, so that the proof is that of the very rows that are shown.
func (r *runner) run(ctx context.Context, source *reportfile.Block) (*Block, []*trace.Delivery, error) {
	facts, err := source.Analyse(ctx, r.conn)
	if err != nil {
		return nil, nil, err
	}
	block := &Block{
		Kind: Kind(source.Kind), Inline: source.Inline, Caption: source.Caption,
		SQL: strings.TrimSpace(source.SQL[:facts.End]), Reads: []string{}, Sources: []Source{},
	}
	tables, err := r.tablesOf(source, facts)
	if err != nil {
		return nil, nil, err
	}
	for _, table := range tables {
		block.Reads = append(block.Reads, table.Name)
	}
	columns, err := source.Bind(ctx, r.conn, facts)
	if err != nil {
		return nil, nil, err
	}
	if err := r.checkSize(ctx, source, block.SQL); err != nil {
		return nil, nil, err
	}
	found := &trace.Trace{Figure: block.SQL}
	if !source.AboutBuild {
		if found, err = r.tracer.Back(block.SQL); err != nil {
			return nil, nil, err
		}
	}
	query, err := kls.Prepare(ctx, r.conn, found.Figure)
	if err == nil && !hasOrder(facts, tables) && !r.listsTotals(ctx, block.SQL) {
		query, err = kls.Prepare(ctx, r.conn, "FROM ("+found.Figure+"\n) ORDER BY "+kls.TotalOrder(query.Columns))
	}
	if err != nil {
		return nil, nil, err
	}
	if block.Rows, err = rowsOf(ctx, query); err != nil {
		return nil, nil, err
	}
	if block.Kind == Value && len(block.Rows) == 0 {
		block.Rows = []Row{{Cells: make([]*string, len(columns))}}
	}
	block.setColumns(columns)
	r.prove(block, found)
	return block, found.Deliveries, nil
}

// tablesOf finds the tables that a block reads, in the order of their names.
func (r *runner) tablesOf(source *reportfile.Block, facts syntax.Facts) ([]*kls.Table, error) {
	if source.AboutBuild {
		return nil, nil
	}
	var tables []*kls.Table
	for _, read := range facts.Tables {
		i := slices.IndexFunc(r.manifest.Tables, func(t *kls.Table) bool {
			inSchema := strings.EqualFold(t.Schema, read.Schema) || read.Schema == "" && t.Schema == "main"
			return read.Catalog == "" && inSchema && strings.EqualFold(t.Table, read.Name)
		})
		if i < 0 {
			var names []string
			for _, t := range r.manifest.Tables {
				names = append(names, t.Name)
			}
			name := strings.TrimLeft(read.Catalog+"."+read.Schema+"."+read.Name, ".")
			return nil, diag.Errorf(diag.ModelFailure, "there is no table %s", name).
				At(source.File, source.LineAt(read.Offset)).
				WithHint("%s", diag.Suggest(name, names, "`git jin query` lists the tables"))
		}
		tables = append(tables, r.manifest.Tables[i])
	}
	slices.SortFunc(tables, func(a, b *kls.Table) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(tables), nil
}

// checkSize refuses too many rows before they are traced.
func (r *runner) checkSize(ctx context.Context, source *reportfile.Block, query string) error {
	most := source.MostRows()
	var rows int
	counting := "SELECT count(*) FROM (FROM (" + query + "\n) LIMIT " + strconv.Itoa(most+1) + ")"
	if err := r.conn.QueryRowContext(ctx, counting).Scan(&rows); err != nil {
		return duck.Fault(err)
	}
	switch {
	case rows <= most:
		return nil
	case source.Kind == reportfile.Value:
		return diag.Errorf(diag.ModelFailure, "a value needs one row, and its query gives several").
			WithHint("add them up, narrow them with WHERE, or show them in a block `sql table`")
	}
	return diag.Errorf(diag.LimitExceeded, "`sql %s` shows at most %s, and its query gives more",
		source.Kind, diag.Count(most, "row")).
		WithHint("group the rows, or add ORDER BY and LIMIT; `git jin query --out` hands over a whole table")
}

// hasOrder reports whether the order of a query's rows follows from the commit.
func hasOrder(facts syntax.Facts, tables []*kls.Table) bool {
	unordered := func(t *kls.Table) bool { return t.OrderedDigest == t.Digest && t.Rows > 1 }
	return facts.Order == syntax.Stated || facts.Order == syntax.Kept && !slices.ContainsFunc(tables, unordered)
}

// listsTotals reports whether a query is a UNION ALL of single rows, whose order is the written one.
func (r *runner) listsTotals(ctx context.Context, query string) bool {
	tree, err := syntax.NewEditor(ctx, r.conn).Parse(query)
	return err == nil && isListOfRows(tree)
}

func isListOfRows(query syntax.Node) bool {
	if query.IsUnionAll() {
		return !slices.ContainsFunc(query.Sides(), func(side syntax.Node) bool { return !isListOfRows(side) })
	}
	if query.Text("type") != "SELECT_NODE" {
		return false
	}
	hasGroups := len(query.List("group_expressions")) > 0 || query.Text("aggregate_handling") == "FORCE_AGGREGATES"
	return query.Object("from_table").Text("type") == "EMPTY" || syntax.IsGrouped(query) && !hasGroups
}

func rowsOf(ctx context.Context, query *kls.Query) ([]Row, error) {
	rows := []Row{}
	err := query.Text(ctx, 0, func(cells []sql.NullString) error {
		row := Row{Cells: make([]*string, len(cells))}
		for i, cell := range cells {
			if cell.Valid {
				row.Cells[i] = &cell.String
			}
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// setColumns needs the rows, since they decide the decimals that the author has not chosen.
func (b *Block) setColumns(columns []reportfile.Column) {
	for i, c := range columns {
		if c.Decimals < 0 {
			c.Decimals = b.decimalsOf(i, c)
		}
		b.Columns = append(b.Columns, Column{
			Column: c.Column, Label: c.Label, Key: c.Key, Decimals: c.Decimals, Percent: c.Percent, Unit: c.Unit,
		})
	}
}

// decimalsOf keeps every digit of a DECIMAL. A float gets two decimals, or as many as show two digits of the largest.
func (b *Block) decimalsOf(i int, c reportfile.Column) int {
	const usual, most = 2, 12
	if c.Percent {
		return 1
	}
	if !c.IsFloat() && !strings.HasPrefix(c.Type, "DECIMAL") || !c.IsNumber() {
		return 0
	}
	decimals := 0
	largest := 0.0
	for _, row := range b.Rows {
		if row.Cells[i] == nil {
			continue
		}
		_, fraction, _ := strings.Cut(*row.Cells[i], ".")
		decimals = max(decimals, min(len(fraction), usual), len(strings.TrimRight(fraction, "0")))
		number, _ := strconv.ParseFloat(*row.Cells[i], 64) // DuckDB has spelt it
		largest = max(largest, math.Abs(number))
	}
	switch {
	case !c.IsFloat():
		return decimals
	case largest > 0 && largest < 0.1:
		return min(1-int(math.Floor(math.Log10(largest))), most)
	}
	return usual
}
