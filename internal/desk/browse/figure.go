package browse

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
)

// Figure names a value in a table or in the result of a query.
type Figure struct {
	// One of Table and SQL is set.
	Table, SQL string
	// Build is the id of the run in which the value was seen. If it is empty, the present build is meant.
	Build string
	// Cell is a Row's Key, a dot, and a column's index. If it is empty, all values are meant.
	Cell string
}

func hasRowIDs(t *kls.Table) bool {
	_, hidden := duck.ColumnNamed(t.Columns, "rowid")
	return !t.IsView() && !hidden
}

// valueKey is SQL for the key of a row that has no rowid. format spells a column's name from its position.
// A position in the result would not do as a key, since a query may order its rows otherwise on each run.
// For the same reason the last digits of a floating-point sum vary, so they are left out.
func valueKey(columns []duck.Column, format string) string {
	values := make([]string, len(columns))
	for i, column := range columns {
		name := fmt.Sprintf(format, i+1)
		values[i] = name + "::VARCHAR"
		if column.IsFloat() {
			values[i] = "printf('%.9e', " + name + ")"
		}
	}
	return "left(md5(to_json([" + strings.Join(values, ", ") + "])), 16)"
}

// figureQuery returns SQL whose result is the figure alone.
func (s *Store) figureQuery(ctx context.Context, f Figure) (string, error) {
	var whole query
	var err error
	table := s.Manifest.Table(f.Table)
	switch {
	case table != nil:
		whole = query{sql: "FROM " + table.Ident(), columns: table.Columns}
	case f.Table != "" && s.Manifest.HoldsBack(f.Table):
		err = kls.HeldBackFault(diag.InputMissing, f.Table)
	case f.Table != "":
		err = diag.Errorf(diag.InputMissing, "this build has no table %q", f.Table).WithHint("the page Tables lists them")
	default:
		whole, err = s.admit(ctx, f.SQL)
	}
	if err != nil || f.Cell == "" {
		return whole.sql, err
	}

	key, position, _ := strings.Cut(f.Cell, ".")
	index, err := strconv.Atoi(position)
	if err != nil || index < 0 || index >= len(whole.columns) {
		return "", noSuchCell()
	}
	name := duck.Ident(whole.columns[index].Name)
	if table != nil && hasRowIDs(table) {
		id, err := strconv.ParseInt(key, 10, 64)
		if err != nil {
			return "", noSuchCell()
		}
		return fmt.Sprintf("SELECT %s FROM %s WHERE rowid = %d", name, table.Ident(), id), nil
	}
	const alias = "shown_%d"
	aliases := make([]string, len(whole.columns))
	for i := range aliases {
		aliases[i] = fmt.Sprintf(alias, i+1)
	}
	return fmt.Sprintf("SELECT %s AS %s FROM (%s) AS shown(%s) WHERE %s = %s", aliases[index], name,
		whole.sql, strings.Join(aliases, ", "), valueKey(whole.columns, alias), duck.Literal(key)), nil
}

func noSuchCell() error {
	return diag.Errorf(diag.InputMissing, "the value that this link names is not among the rows").
		WithHint("go back, reload the page, and choose the value again")
}
