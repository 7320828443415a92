package browse

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/sys/duck"
)

// Signals lists the signals that found something, the gravest first.
func (s *Store) Signals(ctx context.Context) ([]findings.Summary, error) {
	summaries, err := findings.Summarise(ctx, s.reader.Conn)
	return summaries, explain(ctx, err)
}

// Findings returns a page of findings, the gravest and largest first.
func (s *Store) Findings(ctx context.Context, filter findings.Filter, number int64) ([]findings.Finding, Paging, error) {
	total, err := findings.Count(ctx, s.reader.Conn, filter)
	if err != nil {
		return nil, Paging{}, explain(ctx, err)
	}
	return s.FindingsOf(ctx, filter, number, total)
}

// FindingsOf is Findings for a caller who knows how many pass the filter.
func (s *Store) FindingsOf(
	ctx context.Context, filter findings.Filter, number, total int64,
) ([]findings.Finding, Paging, error) {
	paging := pageOf(number, total)
	found, err := findings.List(ctx, s.reader.Conn, filter, PageSize, paging.First()-1)
	return found, paging, explain(ctx, err)
}

// Fact is one key of a finding's evidence.
type Fact struct {
	Name string
	Cell
}

// Case is a finding with what stands behind it.
type Case struct {
	findings.Finding
	Evidence []Fact

	// These place the finding in its table.
	row     Figure
	rowID   int64
	columns []duck.Column
}

// Figure names the finding's value in a column of its table.
func (c *Case) Figure(column string) Figure {
	figure := c.row
	figure.Cell = fmt.Sprintf("%d.%d", c.rowID, columnIndex(c.columns, column))
	return figure
}

// Case reads a finding's evidence. before has the findings that are listed before it, of which some may be equal to it.
func (s *Store) Case(ctx context.Context, f findings.Finding, before []findings.Finding) (*Case, error) {
	t := s.Manifest.Table(findings.Table)
	c := &Case{Finding: f, row: Figure{Table: t.Name, Build: s.Manifest.RunID}, columns: t.Columns}
	equals := 0
	for _, other := range before {
		if other == f {
			equals++
		}
	}
	query := "SELECT rowid FROM " + t.Ident() + " WHERE signal_id = ? AND finding_id = ? AND severity = ?" +
		" AND coalesce(amount::VARCHAR, '') = ? AND coalesce(evidence::VARCHAR, '') = ? ORDER BY rowid LIMIT 1 OFFSET ?"
	err := s.reader.Conn.QueryRowContext(ctx, query, f.Signal, f.ID, f.Severity, f.Amount, f.Evidence, equals).Scan(&c.rowID)
	if err != nil {
		return nil, explain(ctx, err)
	}
	query = "SELECT key, value ->> '$' FROM json_each(" + duck.Literal(f.Evidence) + ") ORDER BY id"
	return c, s.each(ctx, query, func(cells []sql.NullString) error {
		c.Evidence = append(c.Evidence, Fact{cells[0].String, CellOf(cells[1])})
		return nil
	})
}
