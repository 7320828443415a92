// Package trace leads from figures to the delivered cells behind them, and from a delivered row to all that it reaches.
//
// It runs each model on the way once more, one SELECT at a time, into temporary tables. Each SELECT also returns the
// rowids of its FROM clause, as lists under grouping. The result must have the stored table's rows; where it does
// not, the model's whole inputs are named and the trace is not exact.
package trace

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/syntax"
)

type node = syntax.Node

// Tracer traces on one connection to a KLS. It keeps what it has learnt of each model for later traces.
type Tracer struct {
	// SortsInputs makes a traced query read its tables as a model does, so that how they are stored cannot matter.
	SortsInputs bool

	ctx      context.Context
	conn     *sql.Conn
	editor   syntax.Editor
	manifest *kls.Manifest
	// empty is true where the tables only have the right columns, so that there are no rows to check.
	empty bool

	stored map[*kls.Table]*relation
	// heldBack has the answers of heldBackOf.
	heldBack map[*kls.Table][]string
	// temporary has each temporary table by its name, with its relation if it is one.
	temporary map[string]*relation
	serial    int
}

// New returns a tracer on a connection whose default catalog has the manifest's tables.
// A connection can have one tracer at a time.
func New(ctx context.Context, conn *sql.Conn, manifest *kls.Manifest) *Tracer {
	return &Tracer{
		ctx: ctx, conn: conn, editor: syntax.NewEditor(ctx, conn), manifest: manifest,
		stored: map[*kls.Table]*relation{}, temporary: map[string]*relation{}, heldBack: map[*kls.Table][]string{},
	}
}

// Close drops the temporary tables. The queries in a result do not run after it.
func (t *Tracer) Close() {
	for name := range t.temporary {
		_, _ = t.conn.ExecContext(context.WithoutCancel(t.ctx), "DROP TABLE IF EXISTS "+temporaryIdent(name))
	}
}

// failure unwinds the work on a query, as far as the nearest attempt. Nearly every line here runs SQL that can fail.
type failure struct{ err error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// uncovered gives up on SQL whose rows cannot be followed.
func uncovered(what string) { check(errors.New(what + " cannot be followed row by row")) }

func attempt(work func()) (err error) {
	defer func() {
		recovered := recover()
		if f, ok := recovered.(failure); ok {
			err = f.err
		} else if recovered != nil {
			panic(recovered)
		}
	}()
	work()
	return nil
}

// doubtOf does work, and says why it could not. A fault that is not the SQL's goes on to the caller.
func (t *Tracer) doubtOf(work func()) string {
	err := attempt(work)
	if err == nil {
		return ""
	}
	check(t.ctx.Err())
	fault := duck.Fault(err)
	if fault.Type == diag.LimitExceeded || fault.Type == diag.StorageUnavailable {
		check(fault)
	}
	return fault.Message
}

// finish does the work of an exported method.
func finish(work func()) error {
	err := attempt(work)
	if _, typed := errors.AsType[*diag.Error](err); err == nil || typed {
		return err
	}
	return duck.Fault(err)
}

func (t *Tracer) exec(statement string) { must(t.conn.ExecContext(t.ctx, statement)) }

// number runs a statement that returns one, as a count and an INSERT do.
func (t *Tracer) number(statement string) (n int64) {
	check(t.conn.QueryRowContext(t.ctx, statement).Scan(&n))
	return n
}

func (t *Tracer) count(query string) int64 { return t.number("SELECT count(*) FROM (" + query + ")") }

func (t *Tracer) newName() string {
	t.serial++
	return fmt.Sprint("jin trace ", t.serial)
}

func temporaryIdent(name string) string { return duck.Ident("temp", "main", name) }

// keep puts a query's rows into a temporary table, and returns its bare name and their number.
func (t *Tracer) keep(query string) (name string, rows int64) {
	name = t.newName()
	t.temporary[name] = nil
	return name, t.number("CREATE TEMP TABLE " + duck.Ident(name) + " AS FROM (" + query + "\n)")
}

// newRelation keeps a query's rows as a relation of a model, as yet with no links.
func (t *Tracer) newRelation(m *model, query string) *relation {
	name, _ := t.keep(query)
	r := &relation{table: temporaryIdent(name), temporary: name, model: m, serial: t.serial}
	t.temporary[name] = r
	for _, c := range must(duck.Describe(t.ctx, t.conn, r.table)) {
		ident := duck.Ident(c.Name)
		if strings.EqualFold(c.Name, "rowid") {
			ident = duck.Ident(t.newName())
			t.exec("ALTER TABLE " + r.table + " RENAME COLUMN rowid TO " + ident)
		}
		r.columns = append(r.columns, column{name: c.Name, ident: ident})
	}
	return r
}

// takeTags moves the last n columns of a relation into a table of their own, whose rows have the same ids.
func (t *Tracer) takeTags(r *relation, n int) (tags string) {
	if n == 0 {
		return ""
	}
	visible := len(r.columns) - n
	idents := r.idents()[visible:]
	name, _ := t.keep("SELECT " + strings.Join(idents, ", ") + " FROM " + r.table)
	for _, ident := range idents {
		t.exec("ALTER TABLE " + r.table + " DROP COLUMN " + ident)
	}
	r.columns = r.columns[:visible]
	return temporaryIdent(name)
}

// tableNamed finds the table of the KLS that a name in a FROM clause means, or returns nil.
func (t *Tracer) tableNamed(name node) *kls.Table {
	schema := cmp.Or(name.Text("schema_name"), "main")
	at := slices.IndexFunc(t.manifest.Tables, func(table *kls.Table) bool {
		return strings.EqualFold(table.Schema, schema) && strings.EqualFold(table.Table, name.Text("table_name"))
	})
	if at < 0 {
		return nil
	}
	return t.manifest.Tables[at]
}

// marks are rows of one relation, in sets that each go with some of its columns.
type marks []mark

type mark struct {
	columns []int
	// rows is a query of rowids, none twice.
	rows string
}

// mark adds the rows of a query to the set that has the same columns. It reports whether there were any.
func (t *Tracer) mark(to *marks, columns []int, rows string) bool {
	at := slices.IndexFunc(*to, func(m mark) bool { return slices.Equal(m.columns, columns) })
	if at >= 0 {
		rows = "FROM (" + rows + ") UNION ALL " + (*to)[at].rows
	}
	name, count := t.keep("SELECT DISTINCT id FROM (" + rows + ") AS marked(id) WHERE id IS NOT NULL")
	marked := mark{columns, "FROM " + temporaryIdent(name)}
	switch {
	case at >= 0:
		(*to)[at] = marked
	case count > 0:
		*to = append(*to, marked)
	}
	return count > 0
}

// rows is a query of the rowids of all sets, none twice.
func (ms marks) rows() string {
	queries := make([]string, len(ms))
	for i, m := range ms {
		queries[i] = m.rows
	}
	return strings.Join(queries, " UNION ")
}

// having returns the sets that go with a column.
func (ms marks) having(column int) marks {
	return slices.DeleteFunc(slices.Clone(ms), func(m mark) bool { return !slices.Contains(m.columns, column) })
}
