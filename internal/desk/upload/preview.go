package upload

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/build/diff"
	"github.com/git-jin/git-jin/internal/desk/browse"
	"github.com/git-jin/git-jin/internal/ingest/extract"
	"github.com/git-jin/git-jin/internal/ingest/pin"
	"github.com/git-jin/git-jin/internal/ingest/script"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/tenant"
)

// shownRows is how many rows a preview has of each table, and of each kind of change.
const shownRows = 5

// Preview is what a trial came to.
type Preview struct {
	// Faults are pin's questions and refusals. If there are any, only OtherWays is set beside them.
	Faults    diag.List
	OtherWays []diag.Question

	Files   []File
	Notices []diag.Notice
	// Diff is nil if nothing changes, or if one side cannot be built.
	Diff *diff.Report
	// Failures are why the commit would not pass `check` or `make`.
	Failures diag.List
	// FailsAnyway is true if the commit before would not pass either.
	FailsAnyway bool
	// HeldBack is true if Diff has only the row counts of some tables.
	HeldBack bool

	// Seen stands for this preview in a confirmation. It is empty unless there is something to confirm.
	Seen string
	// PushesAFS and PushesDLZ are false for a repository that has no remote.
	PushesAFS, PushesDLZ bool
}

// File is what would be pinned of one file.
type File struct {
	*pin.Pinned
	// FirstRows has a grid for each of the Tables, which is nil where the rows are not loaded.
	FirstRows []*browse.Grid
	// LostTotals is true if the delivery before had totals and this one has none, as when a file is cut short.
	LostTotals bool
}

// Preview tries the upload, and changes nothing. An error is one for which the files are not to blame.
func (u *Upload) Preview(ctx context.Context) (*Preview, error) {
	t, err := u.startTrial(ctx)
	defer t.close()
	if err != nil {
		return nil, t.reword(err).Err()
	}
	p, err := t.run(ctx)
	return p, t.reword(err).Err()
}

func (t *trial) run(ctx context.Context) (*Preview, error) {
	if err := t.permit(ctx); err != nil {
		return nil, err
	}
	if err := t.borrow(); err != nil {
		return nil, err
	}
	p := &Preview{PushesAFS: t.afs.remote != "", PushesDLZ: t.dlz.remote != ""}
	p.Faults = t.reword(t.pin(ctx))
	if t.pinned != nil {
		p.OtherWays = t.pinned.OtherWays
	}
	if len(p.Faults) > 0 {
		return p, ctx.Err()
	}
	p.Notices = slices.Clone(t.scratch.UI.Notices())
	for _, pinned := range t.pinned.Pins {
		p.Files = append(p.Files, File{Pinned: pinned, FirstRows: make([]*browse.Grid, len(pinned.Tables))})
	}
	if len(t.afs.changes)+len(t.dlz.changes) == 0 {
		return p, nil
	}
	p.Failures = t.reword(t.build(ctx, p))
	if len(p.Failures) > 0 {
		return p, ctx.Err()
	}
	fingerprint, err := p.fingerprint()
	p.Seen = t.mark + "." + fingerprint
	return p, err
}

// build fills in the diff and the rows, and fails if the new commit would.
func (t *trial) build(ctx context.Context, p *Preview) error {
	before, err := t.scratch.At(t.afs.Base)
	if err != nil {
		return err
	}
	after, err := t.scratch.Head()
	if err != nil {
		return err
	}
	// The diff comes first, while the borrowed KLS still has the old tables. If the old
	// commit cannot be built, this upload may be what mends it. The new one's faults come again below.
	scripts := script.Policy{Run: t.Scripts, Restore: true}
	workbench := build.WorkbenchOptions{Scripts: scripts}
	p.Diff, _ = diff.Compare(ctx, t.scratch, before, after, diff.Options{WorkbenchOptions: workbench, Rows: shownRows})
	told := len(t.scratch.UI.Notices())
	_, failure := build.Make(ctx, t.scratch, build.Options{Scripts: scripts})
	if failure == nil {
		_, failure = build.Check(ctx, t.scratch, after)
	}
	for _, notice := range t.scratch.UI.Notices()[told:] {
		if notice.Class == "warning" {
			p.Notices = append(p.Notices, notice)
		}
	}
	t.noteLostTotals(before, p.Files)
	rowsErr := t.readFirstRows(ctx, p.Files, workbench)
	if failure != nil {
		p.FailsAnyway = t.fails(ctx, before, scripts)
	} else {
		failure = rowsErr
	}
	if t.OnlyReleased {
		return t.restrict(ctx, p, failure, before, after)
	}
	return failure
}

// fails reports whether a revision does not pass `make` or `check`.
func (t *trial) fails(ctx context.Context, rev *tenant.Revision, scripts script.Policy) bool {
	_, err := build.Make(ctx, t.scratch, build.Options{Rev: rev, Scripts: scripts})
	if err == nil {
		_, err = build.Check(ctx, t.scratch, rev)
	}
	return err != nil
}

// restrict takes what is held back out of the diff, and returns the failure without it.
func (t *trial) restrict(ctx context.Context, p *Preview, failure error, revisions ...*tenant.Revision) error {
	shown, err := release.Shown(ctx, t.scratch, false, revisions...)
	if p.Diff != nil {
		p.Diff.Restrict(func(table string) bool { return shown[table] }, true)
		p.HeldBack = slices.ContainsFunc(p.Diff.Tables, func(table *diff.Table) bool { return !shown[table.Name] })
	}
	// Where the tables cannot be told, none is shown.
	if err == nil && !slices.Contains(slices.Collect(maps.Values(shown)), false) {
		return failure
	}
	faults := diag.All(failure)
	for i, fault := range faults {
		isUploaded := func(f File) bool { return fault.Delivery == f.Path }
		if !slices.ContainsFunc(p.Files, isUploaded) {
			faults[i] = release.Withhold(fault,
				"the details could quote a table that is not released; whoever looks after the tenant can see them")
		}
	}
	return faults.Err()
}

func (t *trial) noteLostTotals(before *tenant.Revision, pinned []File) {
	contract, err := afs.Load(before.Tree)
	if err != nil {
		return // pin has read the same text
	}
	last := map[[2]string]afs.Pin{}
	for _, earlier := range contract.Pins() {
		if earlier.Loaded {
			last[[2]string{earlier.Channel.ID, earlier.File.ID}] = earlier
		}
	}
	hasTotals := func(table pin.Table) bool { return len(table.Totals) > 0 }
	for i, f := range pinned {
		earlier, isKnown := last[[2]string{f.Channel, f.File}]
		if isKnown && len(f.Tables) > 0 && !slices.ContainsFunc(f.Tables, hasTotals) {
			pinned[i].LostTotals = len(extract.TotalsOf(t.scratch, earlier)) > 0
		}
	}
}

// readFirstRows reads each new table's rows as models get them, with their types.
func (t *trial) readFirstRows(ctx context.Context, pinned []File, options build.WorkbenchOptions) error {
	var queries []string
	var grids []**browse.Grid
	for _, f := range pinned {
		for i, table := range f.Tables {
			if table.Name != "" {
				queries, grids = append(queries, firstRows(f.Record, table)), append(grids, &f.FirstRows[i])
			}
		}
	}
	head, err := t.scratch.Head()
	if err != nil || len(queries) == 0 {
		return err
	}
	data, err := build.OpenData(ctx, t.scratch, head, options, queries...)
	if err != nil {
		return err
	}
	defer data.Close()
	for i, query := range queries {
		if *grids[i], err = gridOf(ctx, data.Conn, query); err != nil {
			return err
		}
	}
	return nil
}

func firstRows(record pin.Record, table pin.Table) string {
	channel, name, _ := strings.Cut(table.Name, ".")
	return fmt.Sprintf("SELECT * EXCLUDE (%s) FROM %s WHERE _source_file = %s LIMIT %d",
		strings.Join(rule.Lineage, ", "), duck.Ident(channel, name),
		duck.Literal(rule.SourceFile(record.Path, record.Inner)), shownRows)
}

func gridOf(ctx context.Context, conn *sql.Conn, text string) (*browse.Grid, error) {
	query, err := kls.Prepare(ctx, conn, text)
	if err != nil {
		return nil, err
	}
	grid := &browse.Grid{Columns: query.Columns}
	err = query.Text(ctx, 0, func(values []sql.NullString) error {
		var row browse.Row
		for _, value := range values {
			row.Cells = append(row.Cells, browse.CellOf(value))
		}
		grid.Rows = append(grid.Rows, row)
		return nil
	})
	if len(grid.Rows) == 0 {
		return nil, err
	}
	return grid, err
}

// fingerprint covers what a person judges a preview by: the files' hashes, where they go, how they are read, and how
// the figures move. It leaves out commits and delivery ids, which change with unrelated work and with the day.
func (p *Preview) fingerprint() (string, error) {
	var seen []any
	for _, f := range p.Files {
		pinned := *f.Pinned
		if pinned.Period == pinned.Delivery {
			pinned.Period = ""
		}
		pinned.Delivery = ""
		seen = append(seen, pinned, f.FirstRows)
	}
	if p.Diff != nil {
		for _, t := range p.Diff.Tables {
			seen = append(seen, t.Name, t.RowsBefore, t.RowsAdded, t.RowsRemoved, t.Totals)
		}
	}
	encoded, err := json.Marshal(seen)
	return files.Key(string(encoded)), err
}
