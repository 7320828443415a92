package build

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/git-jin/git-jin/internal/model/trace"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/syntax"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Data is the tables of one revision, open for users' queries.
type Data struct {
	// Conn has the tables in its default catalog.
	Conn *sql.Conn
	// Manifest is nil unless this is a whole KLS that matches its manifest.
	Manifest *kls.Manifest
	// Build is what a whole KLS says of itself.
	Build kls.Build
	// Listing is a query for a list of the tables. Only a whole KLS has one.
	Listing string
	// Close releases the tables, and the tenant's lock if they hold it.
	Close func()

	// stored is set for the KLS in store/.
	stored *Status
}

// OpenData opens the KLS in store/ if rev is nil, with a notice if it is behind HEAD. Of a revision it builds
// just the tables that the queries read, or a whole KLS under build/ if there are none or one needs that.
func OpenData(
	ctx context.Context, t *tenant.Tenant, rev *tenant.Revision, options WorkbenchOptions, queries ...string,
) (*Data, error) {
	if rev == nil {
		return openStored(ctx, t, options.MemoryLimit)
	}
	if len(queries) > 0 {
		data, err := openNeeded(ctx, t, rev, options, queries)
		if !errors.Is(err, errNeedsKLS) {
			return data, err
		}
	}
	made, err := Make(ctx, t, Options{Rev: rev, Jobs: options.Jobs, MemoryLimit: options.MemoryLimit, Scripts: options.Scripts})
	if err != nil {
		return nil, err
	}
	return openKLS(ctx, made.KLS, made.Manifest, options.MemoryLimit)
}

func openStored(ctx context.Context, t *tenant.Tenant, memoryLimit string) (*Data, error) {
	status, err := StatusOf(t)
	if err != nil {
		return nil, err
	}
	if status.Built && !status.Current {
		t.UI.Notify("stale", "%s", status.Behind())
	}
	data, err := openKLS(ctx, tenant.Shown(status.Path), status.Manifest, memoryLimit)
	if err != nil {
		return nil, err
	}
	data.stored = status
	return data, nil
}

func openKLS(ctx context.Context, path string, manifest *kls.Manifest, memoryLimit string) (*Data, error) {
	reader, err := kls.Open(ctx, path, memoryLimit)
	if err != nil {
		return nil, err
	}
	data := &Data{Conn: reader.Conn, Build: reader.Build, Listing: reader.Listing(), Close: reader.Close}
	if manifest != nil && manifest.RunID == reader.Build.RunID { // a make may have swapped the file meanwhile
		data.Manifest = manifest
	}
	return data, nil
}

// errNeedsKLS means that a query is no plain SELECT from the tenant's tables. It may read the catalog or _<tenant>.
var errNeedsKLS = errors.New("the query needs a whole KLS")

func openNeeded(
	ctx context.Context, t *tenant.Tenant, rev *tenant.Revision, options WorkbenchOptions, queries []string,
) (*Data, error) {
	w, err := OpenWorkbench(ctx, t, options)
	if err != nil {
		return nil, err
	}
	if err := w.buildFor(ctx, rev, queries); err != nil {
		w.Close()
		return nil, err
	}
	return &Data{Conn: w.Conn(), Close: w.Close}, nil
}

func (w *Workbench) buildFor(ctx context.Context, rev *tenant.Revision, queries []string) error {
	var tables []syntax.Table
	for _, query := range queries {
		facts, err := syntax.Analyse(ctx, w.Conn(), query)
		if err != nil {
			return err
		}
		if len(facts.Faults) > 0 {
			return errNeedsKLS
		}
		tables = append(tables, facts.Tables...)
	}
	side, err := w.PrepareFor(ctx, rev, tables)
	if absent, ok := errors.AsType[NoSuchTable](err); ok && absent.Fault.Type == diag.ForbiddenIO {
		return errNeedsKLS
	}
	if err != nil {
		return err
	}
	return w.Build(ctx, side, nil)
}

// Tracer returns a tracer on a whole KLS. Close it before the Data.
func (d *Data) Tracer(ctx context.Context) (*trace.Tracer, error) {
	if d.Manifest == nil {
		return nil, diag.Errorf(diag.IntegrityMismatch, "the KLS does not match its manifest, so it cannot be traced").
			WithHint("run `git jin make`")
	}
	return trace.New(ctx, d.Conn, d.Manifest), nil
}

// TellUncommitted gives a notice if the tables are those of store/, and files that they are built from have been
// edited since HEAD. That is the likely cause when a query does not find a table or a column.
func (d *Data) TellUncommitted(ctx context.Context) {
	if d.stored == nil {
		return
	}
	t := d.stored.t
	edited, _ := t.Repo.Uncommitted(ctx, inputPaths(d.stored.Manifest)...) // only a notice depends on it
	if len(edited) > 0 {
		t.UI.Notify("uncommitted", "the KLS lacks the uncommitted changes to %s; add --worktree to query them", ui.Some(edited, 3))
	}
}

// Explain replaces the fault of a query that reads tables which a subset holds back. Any other stays as it is.
func (d *Data) Explain(ctx context.Context, query string, fault error) error {
	if !d.Build.IsSubset() || !diag.Is(fault, diag.ModelFailure) || !strings.Contains(fault.Error(), "does not exist") {
		return fault
	}
	facts, _ := syntax.Analyse(ctx, d.Conn, query) // a query that does not parse reads nothing
	lacking := d.Build.HeldBackOf(facts.Tables)
	if len(lacking) == 0 {
		return fault
	}
	held := kls.HeldBackFault(diag.ModelFailure, lacking...)
	return held.WithHint("%s", diag.Suggest(lacking[0], d.Build.Selection, held.Hint))
}
