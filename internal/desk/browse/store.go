// Package browse reads a KLS a page at a time: rows, profiles, findings and
// users' SQL. Every read ends with its context, and keeps few rows in memory.
package browse

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
)

const (
	// memoryLimit bounds one Store. What does not fit spills to a temporary folder.
	memoryLimit = "512MB"
	// longestCell is how many characters of a value a Grid holds.
	longestCell = 2000
	// largestGrid bounds the bytes of a query's result on a page. Each cell counts cellOverhead more than its text.
	largestGrid  = 8 << 20
	cellOverhead = 32
)

// Store is one build, open for one goroutine.
type Store struct {
	Manifest *kls.Manifest

	path   string
	reader *kls.Reader
	// child runs users' SQL. It is nil until the first query, and after one that had to be stopped.
	child *child
}

// Open opens the KLS of a status that has a manifest.
func Open(ctx context.Context, status *build.Status) (*Store, error) {
	return open(ctx, status.Path, status.Manifest)
}

func open(ctx context.Context, path string, manifest *kls.Manifest) (*Store, error) {
	reader, err := kls.Open(ctx, path, memoryLimit)
	if err != nil {
		return nil, err
	}
	if reader.Build.RunID != manifest.RunID {
		reader.Close()
		return nil, diag.Errorf(diag.Conflict, "a new build arrived while this page was being made").WithHint("reload the page")
	}
	return &Store{Manifest: manifest, path: path, reader: reader}, nil
}

// Close releases the file, and ends the child process.
func (s *Store) Close() {
	s.endChild()
	s.reader.Close()
}

// Grid is some rows, as text.
type Grid struct {
	Columns []duck.Column
	Rows    []Row
	// More is true if rows were left out after these.
	More bool
	// Of is the figure whose Cell a row's Key and a column's index complete. It is nil where values have no trace.
	Of *Figure
}

// HasOrigins reports whether any row says where it was delivered.
func (g *Grid) HasOrigins() bool {
	return slices.ContainsFunc(g.Rows, func(r Row) bool { return r.Origin != nil })
}

// Row is one row of a Grid.
type Row struct {
	Cells []Cell
	// Key finds the row again, in a Grid that has Of.
	Key string
	// Origin is nil unless the row has the columns _source_file and _row_number.
	Origin *Origin
}

// Cell is one value.
type Cell struct {
	Text string
	// Cut is true if Text is only the value's start.
	Null, Cut bool
	// Marked is true for a delivered cell that a traced figure is computed from.
	Marked bool
}

// query is SQL that can stand in brackets within a larger statement.
type query struct {
	sql     string
	columns []duck.Column
	// reads names the tables in its FROM clauses.
	reads []string
	// typed is the user's text, which follows typedPrefix in sql. It is empty for SQL of our own.
	typed string
	// rewritten is true if sql no longer holds that text as it was typed.
	rewritten bool
	// of is set if the values can be traced.
	of *Figure
	// withIDs is true if sql gives each row's rowid after the columns.
	withIDs bool
}

// grid runs a query, and keeps at most limit rows. Of a user's query it also keeps little more than largestGrid bytes.
func (s *Store) grid(ctx context.Context, q query, limit int) (*Grid, error) {
	values := make([]string, len(q.columns))
	for i := range q.columns {
		values[i] = fmt.Sprintf("left(#%d::VARCHAR, %d)", i+1, longestCell+1)
	}
	g := &Grid{Columns: q.columns}
	key := "''"
	if q.of != nil {
		g.Of = &Figure{Table: q.of.Table, SQL: q.of.SQL, Build: s.Manifest.RunID}
		key = valueKey(q.columns, "#%d")
	}
	if q.withIDs {
		key = fmt.Sprintf("#%d::VARCHAR", len(q.columns)+1)
	}
	values = append(values, key)
	size := 0
	before := "SELECT " + strings.Join(values, ", ") + " FROM ("
	statement := fmt.Sprintf("%s%s\n) LIMIT %d", before, q.sql, limit+1)
	err := duck.Each(ctx, s.reader.Conn, statement, func(cells []sql.NullString) error {
		if len(g.Rows) == limit || q.typed != "" && size > largestGrid {
			g.More = true
			return nil
		}
		row := Row{Cells: make([]Cell, len(q.columns)), Key: cells[len(q.columns)].String}
		for i, cell := range cells[:len(q.columns)] {
			row.Cells[i] = CellOf(cell)
			size += len(row.Cells[i].Text) + cellOverhead
		}
		row.Origin = originOf(q.columns, row.Cells, q.reads)
		g.Rows = append(g.Rows, row)
		return nil
	})
	return g, q.explain(ctx, err, before)
}

// CellOf is a value as a page shows it.
func CellOf(value sql.NullString) Cell {
	text, cut := startOf(value.String, longestCell)
	return Cell{Text: text, Null: !value.Valid, Cut: cut}
}

// startOf is the first characters of a text.
func startOf(text string, characters int) (start string, cut bool) {
	for at := range text {
		if characters == 0 {
			return text[:at], true
		}
		characters--
	}
	return text, false
}

func columnIndex(columns []duck.Column, name string) int {
	return slices.IndexFunc(columns, func(c duck.Column) bool { return c.Name == name })
}

func (s *Store) each(ctx context.Context, query string, yield func([]sql.NullString) error) error {
	return explain(ctx, duck.Each(ctx, s.reader.Conn, query, yield))
}

func (s *Store) count(ctx context.Context, from string) (n int64, err error) {
	err = s.reader.Conn.QueryRowContext(ctx, "SELECT count(*) FROM "+from).Scan(&n)
	return n, explain(ctx, err)
}

const narrowIt = "ask for fewer rows or columns, or for shorter values"

func tooSlow() error {
	return diag.Errorf(diag.LimitExceeded, "the query ran too long, and was stopped").WithHint(narrowIt)
}

func tooLarge() error {
	return diag.Errorf(diag.LimitExceeded, "the query needs more than %s of memory, and was stopped", memoryLimit).
		WithHint(narrowIt)
}

// explain words DuckDB's error for someone who has no flag to raise a limit with.
func explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return tooSlow()
	}
	fault := duck.Fault(err)
	if fault.Type == diag.LimitExceeded && fault.Message != duck.TooDeepMessage {
		return tooLarge()
	}
	return fault
}
