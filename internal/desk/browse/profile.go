package browse

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/duck"
)

// mostCounted is the number of rows up to which distinct values are counted exactly.
const mostCounted = 200_000

// Profile sums up a column.
type Profile struct {
	duck.Column
	Comment               string
	Rows, Nulls, Distinct int64
	// Estimated is true if Distinct is not exact.
	Estimated bool
	// Sum is null but for decimals, whose sum is exact.
	Min, Max, Sum Cell
}

// Filled is the share of rows that have a value, in percent, rounded down.
func (p Profile) Filled() int64 { return (p.Rows - p.Nulls) * 100 / max(p.Rows, 1) }

// Profiles sums up each column of a table.
func (s *Store) Profiles(ctx context.Context, t *kls.Table) ([]Profile, error) {
	rows, err := s.count(ctx, t.Ident())
	if err != nil {
		return nil, err
	}
	profiles := make([]Profile, len(t.Columns))
	for i, column := range t.Columns {
		p := &profiles[i]
		*p = Profile{Column: column, Comment: t.Comments[column.Name], Rows: rows, Estimated: rows > mostCounted}
		err := s.each(ctx, p.query(t), func(cells []sql.NullString) (err error) {
			p.Min, p.Max, p.Sum = CellOf(cells[2]), CellOf(cells[3]), CellOf(cells[4])
			if p.Nulls, err = strconv.ParseInt(cells[0].String, 10, 64); err == nil {
				p.Distinct, err = strconv.ParseInt(cells[1].String, 10, 64)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return profiles, nil
}

func (p *Profile) query(t *kls.Table) string {
	distinct, sum := "count(DISTINCT v)", "NULL"
	if p.Estimated {
		distinct = "least(approx_count_distinct(v), count(v))"
	}
	if p.IsNumber() && strings.HasPrefix(p.Type, "DECIMAL") {
		sum = "sum(v)"
	}
	return fmt.Sprintf("SELECT left(COLUMNS(*)::VARCHAR, %d) FROM (SELECT count(*) - count(v) AS a, %s AS b, min(v) AS c, max(v) AS d, %s AS e FROM (SELECT %s AS v FROM %s))",
		longestCell+1, distinct, sum, duck.Ident(p.Name), t.Ident())
}
