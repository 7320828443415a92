package build

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/extract"
	"github.com/git-jin/git-jin/internal/ingest/script"
	"github.com/git-jin/git-jin/internal/ingest/withdraw"
	"github.com/git-jin/git-jin/internal/model/engine"
	"github.com/git-jin/git-jin/internal/model/plan"
	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/version"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Options say what to make. The zero value makes HEAD into store/.
type Options struct {
	// Rev, Select and Out each make a build that leaves store/ and source/ alone.
	Rev    *tenant.Revision
	Select []string
	Out    string

	// Clean reuses nothing.
	Clean       bool
	ExtractOnly bool
	DryRun      bool
	// Snapshot names a copy to keep in store/snapshots/.
	Snapshot    string
	Jobs        int
	MemoryLimit string
	// Scripts says which scripts may run. A dry run starts none.
	Scripts script.Policy
}

// Result is what Make did, or for a dry run what it would do.
type Result struct {
	Commit string `json:"commit"`
	Digest string `json:"digest"`
	KLS    string `json:"kls"`
	// Built and Reused name tables.
	Built  []string `json:"built"`
	Reused []string `json:"reused"`
	// Steps has each table built and each test run, with the reason.
	Steps []engine.Step `json:"steps"`
	// Extracted counts the files that were read afresh.
	Extracted int    `json:"extracted"`
	Snapshot  string `json:"snapshot,omitempty"`
	RunID     string `json:"run_id,omitempty"`
	// Selection names the tables in an Out or a Snapshot that does not hold all.
	Selection []string `json:"selection,omitempty"`

	// Unchanged is true if the file was left alone.
	Unchanged bool `json:"unchanged"`
	// Manifest is nil after ExtractOnly and DryRun.
	Manifest *kls.Manifest `json:"-"`
}

// maker is one run of Make.
type maker struct {
	Options
	t        *tenant.Tenant
	rev      *tenant.Revision
	contract *afs.Contract
	session  *engine.Session
	hashes   files.Hashes
	journal  *journal.Run
	dlz      *extract.Opening

	// path is the KLS to write. It is built on the one at base, which previous describes.
	path, base string
	previous   *kls.Manifest
	inputs     *Inputs
	extracted  *extract.Result
	// chosen has the tables that Select names.
	chosen map[string]bool

	record Record
	result Result
}

// Make builds a KLS. If it fails, the last good one and source/ are as they
// were. Either way the journal gets a record, unless it is a dry run.
//
// It first deletes the copies of deliveries that have been withdrawn, which can include that KLS.
func Make(ctx context.Context, t *tenant.Tenant, options Options) (*Result, error) {
	result, err := attempt(ctx, t, options, !options.DryRun)
	if !errors.Is(err, errWithdrawals) {
		return result, err
	}
	if err := withdraw.Follow(ctx, t); err != nil {
		return nil, err
	}
	return attempt(ctx, t, options, false)
}

// errWithdrawals ends an attempt, since following a withdrawal takes the lock of each worktree in turn.
var errWithdrawals = errors.New("there may be withdrawals to follow")

// attempt makes one run under the tenant's lock, and records it.
func attempt(ctx context.Context, t *tenant.Tenant, options Options, stopForWithdrawals bool) (*Result, error) {
	unlock, err := t.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	// HEAD is read under the lock, so that a run which has waited cannot put back an older commit's KLS.
	m, err := newMaker(t, options)
	if err != nil {
		return nil, err
	}
	err = m.phase("check", func() error { return m.prepare(ctx, stopForWithdrawals) })
	defer m.dlz.Close()
	switch {
	case errors.Is(err, errWithdrawals):
		return nil, err
	case err != nil:
		m.lookForUncommitted(ctx)()
	default:
		err = m.run(ctx)
	}
	if m.DryRun {
		return &m.result, err
	}
	m.result.RunID = m.journal.ID()
	m.addRecords(err)
	return &m.result, m.journal.Finish(ctx, err)
}

func newMaker(t *tenant.Tenant, options Options) (m *maker, err error) {
	rev := options.Rev
	if rev == nil {
		if rev, err = t.Head(); err != nil {
			return nil, err
		}
	}
	own := *rev
	own.Tree = rev.Tree.Fresh() // what the caller has read is no input of this build
	return &maker{
		Options: options, t: t, rev: &own,
		session: newSession(t, options.Jobs, options.MemoryLimit),
		journal: journal.Start(t, "make", rev.Commit),
		result:  Result{Commit: rev.Commit, Built: []string{}, Reused: []string{}, Steps: []engine.Step{}},
	}, nil
}

// inStore reports whether this is the build of HEAD that store/ and source/ hold.
func (m *maker) inStore() bool { return m.Rev == nil && len(m.Select) == 0 && m.Out == "" }

func (m *maker) run(ctx context.Context) error {
	defer os.RemoveAll(staged(m.t, ""))
	defer m.session.Close()
	defer m.hashes.Save()
	switch {
	case m.DryRun:
		return m.preview(ctx)
	case m.ExtractOnly:
		return m.extractOnly(ctx)
	}
	return m.build(ctx)
}

// build is the usual kind of run.
func (m *maker) build(ctx context.Context) error {
	if err := m.load(ctx, extract.Options{Clean: m.Clean, Scripts: m.Scripts}); err != nil {
		return err
	}
	if m.result.Unchanged {
		if err := m.installSources(); err != nil {
			return err
		}
		return m.keepCopies(ctx)
	}
	manifest, err := m.write(ctx, m.job())
	if err != nil {
		return err
	}
	m.report(manifest)
	return m.keepCopies(ctx)
}

// preview is a dry run.
func (m *maker) preview(ctx context.Context) error {
	err := m.load(ctx, extract.Options{Checking: true, Scripts: script.Policy{Run: script.None}})
	if err != nil || m.result.Unchanged {
		return err
	}
	outcome := m.job().Preview()
	m.result.Steps = append(m.result.Steps, outcome.Steps...)
	m.listTables(outcome.Tables)
	return nil
}

// extractOnly fills source/, and reads no SQL.
func (m *maker) extractOnly(ctx context.Context) error {
	if err := m.extract(ctx, extract.Options{Clean: m.Clean, Scripts: m.Scripts}); err != nil {
		return err
	}
	return m.installSources()
}

// prepare is the first step of every kind of run. It loads the contract, and decides where the KLS goes.
func (m *maker) prepare(ctx context.Context, stopForWithdrawals bool) (err error) {
	// With nothing to do, a run's time is mostly git's, so its configuration is read while the contract is.
	var config sync.WaitGroup
	defer config.Wait()
	config.Go(func() { m.t.Repo.Config(ctx, "jin.dlz") })
	m.contract, err = afs.Load(m.rev.Tree)
	if err == nil {
		m.dlz = extract.OpenAhead(ctx, m.t, m.contract, m.Clean && !m.DryRun)
	}
	if stopForWithdrawals && (err != nil || withdraw.Pending(ctx, m.t, m.contract)) {
		return errWithdrawals
	}
	if err != nil {
		return err
	}
	if err := m.t.Ensure(tenant.Build); err != nil {
		return err
	}
	m.hashes = openHashes(m.t)
	if err := m.checkCopies(); err != nil {
		return err
	}
	return m.locate()
}

// load reads the SQL and extracts the pins, and reports the faults of both. If the file
// in place turns out to be current, it sets Unchanged, and need not have read the SQL.
func (m *maker) load(ctx context.Context, options extract.Options) error {
	current := m.mayBeCurrent(ctx)
	var readErr error
	if !current || len(m.Select) > 0 {
		readErr = m.readSQL(ctx)
	}
	if len(m.Select) > 0 {
		if readErr != nil { // it is not known which pins the selection needs
			m.lookForUncommitted(ctx)()
			return readErr
		}
		options.Only = m.inputs.Needs
	}
	if err := errors.Join(readErr, m.extract(ctx, options)); err != nil {
		return err
	}
	if current && m.sourcesUnchanged() {
		m.result.Unchanged = true
		m.report(m.previous)
		return nil
	}
	if m.inputs == nil {
		return m.readSQL(ctx)
	}
	return nil
}

// mayBeCurrent reports whether the file in place was built from these inputs
// by this binary. Its commit must be in this one's history: after an amend, it would name one that nobody else has.
func (m *maker) mayBeCurrent(ctx context.Context) bool {
	p := m.previous
	if p == nil || m.base != m.path || p.JinBuild != version.Build() || !slices.Equal(p.Selection, m.Select) {
		return false
	}
	return p.Uncommitted == m.rev.Uncommitted && hasInputsOf(m.rev, p) && m.t.Repo.IsAncestor(ctx, p.AFSCommit, m.rev.Commit)
}

// sourcesUnchanged is false only where a script gave other output for the same input.
func (m *maker) sourcesUnchanged() bool {
	definitions := map[string]string{}
	for _, t := range m.previous.Tables {
		definitions[t.Name] = t.Definition
	}
	return !slices.ContainsFunc(m.extracted.Tables, func(t extract.Table) bool {
		definition, built := definitions[sourceName(t).String()]
		return built && definition != engine.SourceDefinition(t.Key)
	})
}

// readSQL makes the plan, and narrows it to Select.
func (m *maker) readSQL(ctx context.Context) error {
	return m.phase("plan", func() (err error) {
		m.inputs, err = read(ctx, m.t, m.rev, m.contract, m.session)
		if err != nil {
			if len(m.Select) == 0 || m.inputs.Plan == nil || !m.inputs.Plan.Spares(m.Select, err) {
				return err
			}
			m.t.UI.Notify("skipped", "passed over %s in what the selection does not read; `git jin check` shows all",
				diag.Count(len(diag.All(err)), "fault"))
		}
		if err == nil {
			// An earlier commit is built as it was, so that it can be compared with the one that mends it.
			if err := m.inputs.checkSystems(); err != nil && m.Rev == nil && len(m.Select) == 0 {
				return err
			}
			m.inputs.tellUnshared()
		}
		m.inputs.tellSkipped()
		if len(m.Select) == 0 {
			return nil
		}
		if err := m.choose(); err != nil {
			return err
		}
		m.inputs.Plan, err = m.inputs.Plan.Select(m.Select)
		return err
	})
}

// extract checks the pins. Meanwhile git looks for uncommitted changes.
func (m *maker) extract(ctx context.Context, options extract.Options) error {
	defer m.lookForUncommitted(ctx)()
	options.Jobs, options.DLZ = m.Jobs, m.dlz
	return m.phase("extract", func() (err error) {
		m.extracted, err = extract.Run(ctx, m.t, m.rev, m.contract, options)
		if m.extracted != nil {
			m.result.Extracted = m.extracted.Fresh
		}
		return err
	})
}

// installSources puts the extracts into source/, unless the build is one that leaves it alone.
func (m *maker) installSources() error {
	if !m.inStore() {
		return nil
	}
	return m.extracted.Install()
}

func (m *maker) job() *engine.Job {
	job := m.inputs.Job(m.extracted)
	job.Previous = m.previous
	return job
}

func (m *maker) report(manifest *kls.Manifest) {
	m.result.Manifest, m.result.Digest, m.result.KLS = manifest, manifest.Digest, m.path
	m.listTables(manifest.Tables)
	for _, test := range manifest.Tests {
		if test.Rows > 0 {
			m.t.UI.Notify("warning", "%s: the test %s finds %s", test.Path, test.Name, diag.Count(test.Rows, "row"))
		}
	}
}

// listTables fills in Built from the steps, and Reused with the rest. Neither has the internal tables.
func (m *maker) listTables(tables []*kls.Table) {
	built := map[string]bool{}
	for _, step := range m.result.Steps {
		if step.Kind != plan.Test && !step.Internal {
			built[step.Name] = true
			m.result.Built = append(m.result.Built, step.Name)
		}
	}
	for _, t := range tables {
		if !built[t.Name] && !t.IsUnused() && !t.IsInternal() {
			m.result.Reused = append(m.result.Reused, t.Name)
		}
	}
}

func (m *maker) phase(name string, work func() error) error {
	started := time.Now()
	err := work()
	phase := Phase{Name: name, DurationMS: time.Since(started).Milliseconds(), Reason: m.reason(name)}
	m.record.Phases = append(m.record.Phases, phase)
	return err
}
