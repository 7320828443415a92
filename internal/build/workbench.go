package build

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"slices"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/extract"
	"github.com/git-jin/git-jin/internal/ingest/script"
	"github.com/git-jin/git-jin/internal/model/engine"
	"github.com/git-jin/git-jin/internal/model/plan"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/syntax"
	"github.com/git-jin/git-jin/internal/sys/version"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Workbench builds tables of any revisions side by side in one database, with
// no checkout. It writes only under build/, runs no data test, and holds the tenant's lock until Close.
type Workbench struct {
	// Built names each table that was in no cache, once for each time that it ran.
	Built []string

	t       *tenant.Tenant
	options WorkbenchOptions
	session *engine.Session
	cache   *engine.Cache
	unlock  func()
}

// WorkbenchOptions set up a Workbench.
type WorkbenchOptions struct {
	Jobs        int
	MemoryLimit string
	Scripts     script.Policy
	// Verify is the path of a KLS that is to be checked against the DLZ. It is attached as
	// VerifiedCatalog, and nothing is taken from a cache, the KLS in store/ or source/.
	Verify string
	// AsWritten goes with a KLS to verify from release 0.1.0, and builds as that release did. Jobs must be 1.
	AsWritten bool
	// Undecided also goes with such a KLS, and leaves the decisions out of findings.
	Undecided bool

	// AlongHistory promises that no side is read once the next has been built, so that its tables may gain rows.
	AlongHistory bool

	// onlySignal, if set, leaves the other signals out.
	onlySignal string
}

// VerifiedCatalog is the catalog of WorkbenchOptions.Verify.
const VerifiedCatalog = "jin verified"

// OpenWorkbench waits for the tenant's lock, and opens the table cache.
func OpenWorkbench(ctx context.Context, t *tenant.Tenant, options WorkbenchOptions) (*Workbench, error) {
	unlock, err := t.Lock(ctx)
	if err != nil {
		return nil, err
	}
	w := &Workbench{Built: []string{}, t: t, options: options, unlock: unlock}
	w.session = newSession(t, options.Jobs, options.MemoryLimit)
	if err := w.open(ctx); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Workbench) open(ctx context.Context) (err error) {
	if err := errors.Join(w.t.Ensure(tenant.Build), clearStaging(w.t)); err != nil {
		return err
	}
	path := w.t.Path(tenant.Build, "tables.duckdb")
	if w.options.Verify != "" {
		path = staged(w.t, "tables.duckdb")
	}
	s, _ := StatusOf(w.t) // without a KLS, more is built
	built, blocks := s != nil && s.Manifest != nil, duck.BlocksFor(0)
	if built {
		blocks = s.Manifest.Blocks()
	}
	if w.cache, err = w.session.OpenCache(ctx, path, blocks); err != nil {
		return err
	}
	if w.options.AlongHistory {
		w.cache.Follow()
	}
	if w.options.Verify != "" {
		db, _ := w.session.DB(ctx) // the cache has started it
		err = db.AttachReadOnly(ctx, w.options.Verify, VerifiedCatalog)
	} else if built && s.Manifest.JinBuild == version.Build() {
		err = w.cache.Borrow(ctx, w.session, s.Path, s.Manifest)
	}
	if err != nil {
		return err
	}
	return w.session.Confine(ctx, "memory", w.t.Path(tenant.Build), w.t.Path(tenant.Source))
}

// Close releases the cache and the lock.
func (w *Workbench) Close() {
	if w.cache != nil && w.options.AlongHistory {
		_ = w.cache.Save(context.Background(), w.session) // what is not saved is built again
	}
	w.session.Close()
	_ = os.RemoveAll(staged(w.t, "")) // the next run clears it too
	w.unlock()
}

// Conn has the side that was built last as its default catalog.
func (w *Workbench) Conn() *sql.Conn { return w.session.Conn() }

// Side is one revision on a Workbench.
type Side struct {
	Rev *tenant.Revision
	*Inputs
	Recipes map[string]engine.Recipe
	// Catalog and Tables are set by Build.
	Catalog string
	Tables  map[string]*kls.Table

	job *engine.Job
}

// Prepare reads a revision and extracts its pins.
func (w *Workbench) Prepare(ctx context.Context, rev *tenant.Revision) (*Side, error) {
	side, err := w.read(ctx, rev)
	if err != nil {
		return nil, err
	}
	return side, w.extract(ctx, side, nil)
}

// NoSuchTable is PrepareFor's error for a revision that lacks a table.
type NoSuchTable struct{ Fault *diag.Error }

func (e NoSuchTable) Error() string { return e.Fault.Error() }
func (e NoSuchTable) Unwrap() error { return e.Fault }

// PrepareFor is Prepare for only what some tables need. A fault in a model that they do not read is no hindrance.
func (w *Workbench) PrepareFor(ctx context.Context, rev *tenant.Revision, tables []syntax.Table) (*Side, error) {
	side, faults := w.read(ctx, rev)
	if side == nil || !side.whole {
		return nil, faults
	}
	var needed []*plan.Node
	for _, table := range tables {
		n, fault := side.Plan.Resolve(table)
		if fault != nil {
			return nil, NoSuchTable{fault}
		}
		if !slices.Contains(side.Plan.Nodes, n) {
			return nil, faults
		}
		needed = append(needed, n)
	}
	side.Plan = side.Plan.Upstream(needed...)
	return side, w.extract(ctx, side, side.Needs)
}

func (w *Workbench) read(ctx context.Context, rev *tenant.Revision) (*Side, error) {
	c, err := afs.Load(rev.Tree)
	if err != nil {
		return nil, err
	}
	side := &Side{Rev: rev}
	inputs := &Inputs{Contract: c, tenant: w.t, undecided: w.options.Undecided, onlySignal: w.options.onlySignal}
	inputs.asWritten = w.options.AsWritten
	side.Inputs, err = inputs.read(ctx, rev, w.session)
	return side, err
}

func (w *Workbench) extract(ctx context.Context, side *Side, only func(channel, file string) bool) error {
	options := extract.Options{Jobs: w.options.Jobs, Only: only, Clean: w.options.Verify != "", Scripts: w.options.Scripts}
	extracted, err := extract.Run(ctx, w.t, side.Rev, side.Contract, options)
	if err != nil {
		return err
	}
	side.job = side.Job(extracted)
	side.Recipes = side.job.Recipes()
	return nil
}

// Build makes the wanted tables of a side readable, with all that they read. A nil wanted means all.
func (w *Workbench) Build(ctx context.Context, side *Side, wanted func(name string) bool) (err error) {
	nodes := slices.DeleteFunc(slices.Clone(side.Plan.Nodes), func(n *plan.Node) bool {
		return n.Kind == plan.Test || wanted != nil && !wanted(n.Name.String())
	})
	job := *side.job
	job.AsWritten = w.options.AsWritten
	job.Plan = side.Plan.Upstream(nodes...)
	var outcome *engine.Outcome
	if side.Catalog, outcome, err = w.cache.Run(ctx, w.session, &job); err != nil {
		return err
	}
	side.Tables = map[string]*kls.Table{}
	for _, t := range outcome.Tables {
		side.Tables[t.Name] = t
	}
	for _, step := range outcome.Steps {
		if !step.Internal {
			w.Built = append(w.Built, step.Name)
		}
	}
	return nil
}
