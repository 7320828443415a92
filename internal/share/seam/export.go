// Package seam writes a tenant's endpoints for other repositories, and describes its seams.
package seam

import (
	"context"
	"database/sql"
	"errors"
	"os"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Options adjust an export.
type Options struct {
	// Days are written by each daily endpoint even if they have no rows.
	Days []string
	// DryRun checks everything, and changes neither the work tree nor the journal.
	DryRun bool
	// MemoryLimit is DuckDB's, past which a sort spills to disk.
	MemoryLimit string
}

// Result is what Export did, or for a dry run what it would do.
type Result struct {
	Record
	DryRun bool   `json:"dry_run"`
	RunID  string `json:"run_id,omitempty"`
	// Written lists the files that are new or changed, manifests last.
	Written   []string     `json:"written"`
	Snapshots []*Promotion `json:"snapshots"`
}

// Record is what the journal's export log adds to the common fields. It names no file, since a name may hold a cell's value.
type Record struct {
	// Digest is that of the KLS, and BuildRunID names the run that built it.
	Digest     string   `json:"digest,omitempty"`
	BuildRunID string   `json:"build_run_id,omitempty"`
	Writes     []*Tally `json:"writes"`
}

// Tally counts the data files of one write.
type Tally struct {
	ID            string `json:"id"`
	Seam          string `json:"seam"`
	Endpoint      string `json:"endpoint"`
	SchemaVersion string `json:"schema_version"`
	Files         int    `json:"files"`
	Changed       int    `json:"changed"`
	Records       int64  `json:"records"`
}

// exporter is one run of Export.
type exporter struct {
	Options
	t          *tenant.Tenant
	head       *tenant.Revision
	contract   *afs.Contract
	kls        *kls.Manifest
	klsPath    string
	conn       *sql.Conn
	writes     []*write
	promotions []*promotion
	// stage is the folder in which every file is finished before any is moved.
	stage  string
	staged int
	// writable has the folders of the work tree that may be written in.
	writable map[string]bool
	result   Result
}

// Export writes each endpoint and snapshot of HEAD's seams.yml from the current KLS into the
// work tree. If anything is refused, nothing is written. It takes the tenant's lock.
func Export(ctx context.Context, t *tenant.Tenant, options Options) (*Result, error) {
	unlock, err := t.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	x := &exporter{Options: options, t: t, stage: t.Path(tenant.Build, "export"), writable: map[string]bool{}}
	x.result = Result{DryRun: options.DryRun, Written: []string{}, Snapshots: []*Promotion{}}
	x.result.Writes = []*Tally{}
	if x.head, err = t.Head(); err != nil {
		return nil, err
	}
	run := journal.Start(t, "export", x.head.Commit)
	err = x.run(ctx)
	if options.DryRun {
		return &x.result, err
	}
	x.result.RunID = run.ID()
	run.Add(journal.Export, x.result.Record)
	x.recordPromotions(run)
	outcome := run.Finish(ctx, err)
	journalFailed := err == nil && outcome != nil
	if !journalFailed {
		x.dropSavedRecords()
	}
	return &x.result, outcome
}

func (x *exporter) run(ctx context.Context) error {
	var err error
	if x.klsPath, err = x.currentKLS(ctx); err != nil {
		return err
	}
	if err := errors.Join(x.t.Ensure(tenant.Build), os.RemoveAll(x.stage), os.Mkdir(x.stage, 0o777)); err != nil {
		return err
	}
	defer os.RemoveAll(x.stage)
	return x.withKLS(ctx, x.MemoryLimit, func(conn *sql.Conn) error {
		x.conn = conn
		return x.export(ctx)
	})
}

// withKLS runs work in a database of its own, which can reach only the KLS and the stage.
func (x *exporter) withKLS(ctx context.Context, memoryLimit string, work func(*sql.Conn) error) error {
	db, err := duck.Open(ctx, duck.Config{TempDir: x.scratch(), MemoryLimit: memoryLimit})
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.AttachReadOnly(ctx, x.klsPath, kls.Catalog); err != nil {
		return err
	}
	conn, err := db.Connect(ctx, kls.Catalog)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := db.Lock(ctx, x.stage); err != nil {
		return err
	}
	return work(conn)
}

// export finishes and checks every file in the stage, and only then moves the first.
func (x *exporter) export(ctx context.Context) error {
	var faults diag.List
	var outputs []*output
	for _, w := range x.contract.Seams.Writes {
		rendered, err := x.render(ctx, w)
		faults.Add(diag.Placed(err, afs.SeamsFile, w.Line))
		outputs = append(outputs, rendered...)
	}
	for _, p := range x.promotions {
		p.record.Digest = x.kls.Digest
		faults.Add(diag.Placed(x.prepare(ctx, p), afs.SeamsFile, p.Line))
	}
	if len(faults) > 0 {
		return faults.Err()
	}
	moves, err := x.plan(ctx, outputs)
	if err != nil {
		return err
	}
	if err := x.keepOutOfSnapshots(moves); err != nil {
		return err
	}
	if err := x.land(ctx, moves); err != nil {
		return err
	}
	for _, p := range x.promotions {
		if err := x.promote(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

// currentKLS reads HEAD's rules, and finds the KLS that was built by them.
func (x *exporter) currentKLS(ctx context.Context) (path string, err error) {
	if edited, _ := x.t.Repo.Uncommitted(ctx, afs.SeamsFile); len(edited) > 0 { // only a notice hangs on it
		x.t.UI.Notify("uncommitted", "%s has uncommitted changes, and export goes by HEAD; commit them, then run `git jin make`", afs.SeamsFile)
	}
	if x.contract, err = afs.Load(x.head.Tree); err != nil {
		return "", err
	}
	if x.contract.Seams == nil || len(x.contract.Seams.Writes)+len(x.contract.Seams.Snapshots) == 0 {
		return "", diag.Errorf(diag.InputMissing, "HEAD declares nothing to export").At(afs.SeamsFile, 0).
			WithHint("list a table under `writes`, or a publisher's under `snapshots`, and commit that")
	}
	x.declareSnapshots()
	status, err := build.StatusOf(x.t)
	switch {
	case err != nil:
		return "", err
	case status.Built && status.Manifest == nil:
		return "", diag.Errorf(diag.IntegrityMismatch, "nothing is exported from an altered KLS").WithHint("%s", status.Behind())
	case !status.Current:
		return "", diag.Errorf(diag.InputMissing, "export needs the KLS of HEAD").WithHint("%s", status.Behind())
	}
	x.kls = status.Manifest
	x.result.Digest, x.result.BuildRunID = x.kls.Digest, x.kls.RunID
	return status.Path, nil
}
