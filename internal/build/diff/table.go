package diff

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/duck"
)

// Table is how one table differs. Rows are compared as multisets, on the columns that both sides have.
type Table struct {
	Name        string `json:"name"`
	Status      Status `json:"status"`
	RowsBefore  int64  `json:"rows_before"`
	RowsAfter   int64  `json:"rows_after"`
	RowsAdded   int64  `json:"rows_added"`
	RowsRemoved int64  `json:"rows_removed"`

	ColumnsAdded   []duck.Column `json:"columns_added,omitempty"`
	ColumnsDropped []duck.Column `json:"columns_dropped,omitempty"`
	ColumnsRetyped []Retyped     `json:"columns_retyped,omitempty"`
	// Totals has the numeric columns whose sum moved.
	Totals []Total `json:"totals,omitempty"`

	// Key is the column of a unique test. RowsChanged counts its values with one
	// row removed and one added, which Cells shows and Sample leaves out.
	Key         string `json:"key,omitempty"`
	RowsChanged int64  `json:"rows_changed,omitempty"`
	Cells       []Cell `json:"cells,omitempty"`
	Sample      Sample `json:"sample,omitzero"`
}

// Retyped is a column whose type changed.
type Retyped struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Cell is one changed value. A nil is NULL.
type Cell struct {
	Key    string  `json:"key"`
	Column string  `json:"column"`
	Old    *string `json:"old"`
	New    *string `json:"new"`
}

// Sample is some of the rows that only one side has.
type Sample struct {
	Columns []string `json:"columns"`
	Rows    []Row    `json:"rows"`
}

// Row is a row with how many more times the new side has it: negative for one that was removed.
type Row struct {
	Count  int64     `json:"count"`
	Values []*string `json:"values"`
}

func (t *Table) differs() bool {
	return t.Status != Changed || t.RowsAdded+t.RowsRemoved > 0 || len(t.ColumnsAdded)+len(t.ColumnsDropped)+len(t.ColumnsRetyped) > 0
}

// relation is one side of a table. That of an absent table is zero.
type relation struct {
	from    string
	columns []duck.Column
	rows    int64
}

// withoutLineage leaves out where a row came from, which changes when a file is replaced though the row does not.
func (r relation) withoutLineage() relation {
	r.columns = slices.DeleteFunc(slices.Clone(r.columns), func(c duck.Column) bool { return slices.Contains(rule.Lineage, c.Name) })
	return r
}

// emptied is a relation with the same columns and no rows.
func (r relation) emptied() relation {
	return relation{from: "(FROM " + r.from + " LIMIT 0)", columns: r.columns}
}

// pair is a column that both sides have.
type pair struct{ before, after duck.Column }

// comparable spells a side's value so that it equals the other's exactly when
// it is the same value. Across types, 5, 5.0 and 5.00 are one number, and all else is compared as text.
func (p pair) comparable(c duck.Column) string {
	text := "(" + kls.Exact(c) + ")::VARCHAR"
	switch {
	case p.before.Type == p.after.Type:
		return kls.Exact(c)
	case p.before.IsNumber() && p.after.IsNumber():
		return `regexp_replace(regexp_replace(` + text + `, '^(-?)\.', '\10.'), ` + duck.Literal(trailingZeros().String()) + `, '\1')`
	}
	return text
}

func (t *Table) pairColumns(before, after relation) (pairs []pair) {
	dropped := slices.Clone(before.columns)
	for _, c := range after.columns {
		at := slices.IndexFunc(dropped, func(old duck.Column) bool { return old.Name == c.Name })
		if at < 0 {
			t.ColumnsAdded = append(t.ColumnsAdded, c)
			continue
		}
		pairs = append(pairs, pair{dropped[at], c})
		if dropped[at].Type != c.Type {
			t.ColumnsRetyped = append(t.ColumnsRetyped, Retyped{c.Name, dropped[at].Type, c.Type})
		}
		dropped = slices.Delete(dropped, at, at+1)
	}
	t.ColumnsDropped = dropped
	return pairs
}

// delta has each row that the sides do not have equally often, as c0, c1, … and the difference n.
const delta = `temp.main."jin delta"`

func compareTables(ctx context.Context, conn *sql.Conn, before, after relation, keys []string, most int) (*Table, error) {
	t := &Table{Status: Changed, RowsBefore: before.rows, RowsAfter: after.rows}
	if before.from == "" {
		t.Status, before = Added, after.emptied()
	} else if after.from == "" {
		t.Status, after = Removed, before.emptied()
	}
	pairs := t.pairColumns(before, after)
	var names, left, right string
	for i, p := range pairs {
		names += fmt.Sprintf("c%d, ", i)
		left += fmt.Sprintf("%s AS c%d, ", p.comparable(p.before), i)
		right += p.comparable(p.after) + ", "
	}
	_, err := conn.ExecContext(ctx, "CREATE OR REPLACE TEMP TABLE "+delta+" AS SELECT "+names+"sum(side)::BIGINT AS n FROM "+
		"(SELECT "+left+"-1 AS side FROM "+before.from+" UNION ALL SELECT "+right+"1 FROM "+after.from+") GROUP BY ALL HAVING n <> 0")
	if err != nil {
		return nil, err
	}
	counts := "SELECT coalesce(sum(n) FILTER (n > 0), 0)::BIGINT, coalesce(-sum(n) FILTER (n < 0), 0)::BIGINT FROM " + delta
	err = conn.QueryRowContext(ctx, counts).Scan(&t.RowsAdded, &t.RowsRemoved)
	if err != nil || !t.differs() {
		return t, err
	}
	if t.Totals, err = totals(ctx, conn, before, after); err != nil || len(pairs) == 0 {
		return t, err
	}
	for _, key := range keys {
		if at := slices.IndexFunc(pairs, func(p pair) bool { return strings.EqualFold(p.after.Name, key) }); at >= 0 {
			if err := t.changedCells(ctx, conn, pairs, at, most); err != nil {
				return nil, err
			}
			break
		}
	}
	return t, t.sample(ctx, conn, pairs, most)
}

// changedCells takes the rows that it pairs by key out of delta. Data tests do
// not run here, so a key counts only where it does pair one row with one.
func (t *Table) changedCells(ctx context.Context, conn *sql.Conn, pairs []pair, key, most int) error {
	t.Key = pairs[key].after.Name
	paired := fmt.Sprintf("c%d IN (SELECT c%[1]d FROM %s GROUP BY ALL HAVING count(*) = 2 AND min(n) = -1 AND max(n) = 1)", key, delta)
	var old []*string
	query := fmt.Sprintf("SELECT COLUMNS(*)::VARCHAR FROM (FROM %s WHERE %s ORDER BY c%d, n LIMIT %d)", delta, paired, key, 2*most)
	err := duck.Each(ctx, conn, query, func(cells []sql.NullString) error {
		row := texts(cells[:len(pairs)])
		if old == nil {
			old = row
			return nil
		}
		for i, value := range row {
			if (value == nil) != (old[i] == nil) || value != nil && *value != *old[i] {
				t.Cells = append(t.Cells, Cell{*row[key], pairs[i].after.Name, old[i], value})
			}
		}
		old = nil
		return nil
	})
	if err != nil {
		return err
	}
	deleted, err := conn.ExecContext(ctx, "DELETE FROM "+delta+" WHERE "+paired)
	if err != nil {
		return err
	}
	rows, err := deleted.RowsAffected()
	t.RowsChanged = rows / 2
	return err
}

// sample sorts by value, so that a row's old and new form stand together.
func (t *Table) sample(ctx context.Context, conn *sql.Conn, pairs []pair, most int) error {
	part := func(sign string) string {
		return fmt.Sprintf("(FROM %s WHERE n %s 0 ORDER BY ALL LIMIT %d)", delta, sign, most)
	}
	query := "SELECT COLUMNS(*)::VARCHAR FROM (" + part("<") + " UNION ALL " + part(">") + " ORDER BY ALL)"
	err := duck.Each(ctx, conn, query, func(cells []sql.NullString) error {
		row := Row{Values: texts(cells[:len(pairs)])}
		_, err := fmt.Sscan(cells[len(pairs)].String, &row.Count)
		t.Sample.Rows = append(t.Sample.Rows, row)
		return err
	})
	for _, p := range pairs {
		if len(t.Sample.Rows) > 0 {
			t.Sample.Columns = append(t.Sample.Columns, p.after.Name)
		}
	}
	return err
}

func texts(cells []sql.NullString) []*string {
	values := make([]*string, len(cells))
	for i, cell := range cells {
		if cell.Valid {
			values[i] = &cell.String
		}
	}
	return values
}
