// Package diff compares the data of commits: two of them, a query's result
// along a history, or a KLS with the commit that it names.
package diff

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/findings/theses"
	"github.com/git-jin/git-jin/internal/model/plan"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Options shape a comparison.
type Options struct {
	build.WorkbenchOptions
	// Tables limits it to some tables.
	Tables []string
	// Rows is how many rows, changed rows and findings are shown for each table.
	Rows int
}

// Report is how the data of one revision differs from another's.
type Report struct {
	From Revision `json:"from"`
	To   Revision `json:"to"`
	// Pins has the loaded pins that differ; Tables the tables, sources first.
	Pins     []PinChange      `json:"pins"`
	Tables   []*Table         `json:"tables"`
	Findings findings.Changes `json:"findings"`
	Theses   ThesisChanges    `json:"theses"`
	// Built names the tables that were in no cache.
	Built []string `json:"built"`
}

// Revision names one side.
type Revision struct {
	Name        string `json:"name"`
	Commit      string `json:"commit"`
	Uncommitted bool   `json:"uncommitted"`
}

func revisionOf(rev *tenant.Revision) Revision {
	return Revision{rev.Name, rev.Commit, rev.Uncommitted}
}

func (r Revision) String() string {
	if r.Uncommitted {
		return r.Name
	}
	if strings.HasPrefix(r.Commit, r.Name) {
		return git.Short(r.Commit)
	}
	return r.Name + " (" + git.Short(r.Commit) + ")"
}

// Compare builds what may differ between two revisions, and compares it.
func Compare(ctx context.Context, t *tenant.Tenant, from, to *tenant.Revision, options Options) (*Report, error) {
	w, err := build.OpenWorkbench(ctx, t, options.WorkbenchOptions)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	a, err := w.Prepare(ctx, from)
	if err != nil {
		return nil, inRevision(err, from)
	}
	b, err := w.Prepare(ctx, to)
	if err != nil {
		return nil, inRevision(err, to)
	}
	names, err := mayDiffer(a, b, options.Tables)
	if err != nil {
		return nil, err
	}
	for _, side := range []*build.Side{a, b} {
		if err := w.Build(ctx, side, func(name string) bool { return slices.Contains(names, name) }); err != nil {
			return nil, inRevision(err, side.Rev)
		}
	}
	r := &Report{
		From:     revisionOf(from),
		To:       revisionOf(to),
		Pins:     PinChanges(a.Contract, b.Contract),
		Tables:   []*Table{},
		Findings: findings.Changes{New: []findings.Finding{}, Resolved: []findings.Finding{}},
		Theses:   ThesisChanges{Changed: []theses.Change{}},
		Built:    distinct(w.Built),
	}
	for _, name := range names {
		if err := r.compare(ctx, w.Conn(), name, a, b, options.Rows); err != nil {
			return nil, duck.Fault(err)
		}
	}
	return r, nil
}

func (r *Report) compare(ctx context.Context, conn *sql.Conn, name string, a, b *build.Side, rows int) error {
	if x, y := a.Tables[name], b.Tables[name]; x != nil && y != nil && x.Digest == y.Digest {
		return nil
	}
	before, after := relationOf(a, name), relationOf(b, name)
	table, err := compareTables(ctx, conn, before.withoutLineage(), after.withoutLineage(), keysOf(name, b, a), rows)
	if err != nil || !table.differs() {
		return err
	}
	table.Name = name
	r.Tables = append(r.Tables, table)
	if name == theses.Table {
		r.Theses, err = compareTheses(ctx, conn, a, b)
	}
	if name == findings.Table {
		r.Findings, err = findings.Compare(ctx, conn, before.from, after.from, rows)
	}
	return err
}

// inRevision says of each fault which revision its file and line belong to.
func inRevision(err error, rev *tenant.Revision) error {
	faults := diag.All(err)
	for _, fault := range faults {
		fault.WithDetail("in %s", revisionOf(rev))
	}
	return faults.Err()
}

// mayDiffer lists the tables that are not made in the same way on both sides, upstream first.
func mayDiffer(a, b *build.Side, only []string) ([]string, error) {
	var names []string
	for _, n := range slices.Concat(b.Plan.Nodes, a.Plan.Nodes) {
		name := n.Name.String()
		chosen := len(only) == 0 || slices.ContainsFunc(only, func(o string) bool { return strings.EqualFold(o, name) })
		if chosen && n.Kind != plan.Test && !n.IsInternal() && a.Recipes[name].Whole != b.Recipes[name].Whole && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	known := slices.AppendSeq(slices.Sorted(maps.Keys(a.Recipes)), maps.Keys(b.Recipes))
	for _, name := range only {
		if !slices.ContainsFunc(known, func(k string) bool { return strings.EqualFold(k, name) }) {
			return nil, diag.Errorf(diag.Usage, "neither side has a table %s", name).
				WithHint("%s", diag.Suggest(name, known, "`git jin query` lists the tables"))
		}
	}
	return names, nil
}

func relationOf(side *build.Side, name string) relation {
	t := side.Tables[name]
	if t == nil {
		return relation{}
	}
	return relation{from: duck.Ident(side.Catalog, t.Schema, t.Table), columns: t.Columns, rows: t.Rows}
}

// keysOf lists the columns that a unique test names, those without a `where` first.
func keysOf(name string, sides ...*build.Side) []string {
	if name == findings.Table {
		return []string{findings.Key}
	}
	if name == theses.Table && theses.Built(sides[0].Tables[name]) {
		return []string{"thesis_id"}
	}
	var whole, filtered []string
	for _, side := range sides {
		for _, test := range side.Plan.Project.Tests {
			switch column := strings.Trim(test.Column, `"`); {
			case test.Kind != "unique" || !strings.EqualFold(test.Table.String(), name):
			case test.Filtered:
				filtered = append(filtered, column)
			default:
				whole = append(whole, column)
			}
		}
	}
	return append(whole, filtered...)
}

// Restrict leaves only what may be shown to someone who may see just the
// released tables: of the others their row counts, and no row unless samples is set.
func (r *Report) Restrict(released func(table string) bool, samples bool) {
	for i, t := range r.Tables {
		if !released(t.Name) {
			r.Tables[i] = &Table{Name: t.Name, Status: t.Status, RowsBefore: t.RowsBefore, RowsAfter: t.RowsAfter, RowsAdded: t.RowsAdded, RowsRemoved: t.RowsRemoved}
		} else if !samples {
			t.Sample, t.Cells = Sample{}, nil
		}
	}
	if !released(theses.Table) {
		r.Theses.Changed = nil
	}
	if !samples || !released(findings.Table) {
		r.Findings.New, r.Findings.Resolved = nil, nil
		r.Findings.Dismissed, r.Findings.Accepted, r.Findings.Reopened = nil, nil, nil
	}
}
