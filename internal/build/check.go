package build

import (
	"context"
	"errors"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/extract"
	"github.com/git-jin/git-jin/internal/model/engine"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/tenant"
	"github.com/git-jin/git-jin/internal/tenant/roles"
)

// Checked counts what a check covered.
type Checked struct {
	Channels int `json:"channels"`
	Pins     int `json:"pins"`
	Models   int `json:"models"`
	Tests    int `json:"tests"`
	Signals  int `json:"signals"`
	Reports  int `json:"reports"`
	// Pack and Systems are set for a pack, which has no channels and no pins.
	Pack    string   `json:"pack,omitempty"`
	Systems []string `json:"systems,omitempty"`
	// Unread names the source tables that no model reads.
	Unread []string `json:"-"`
}

// Check holds a revision's contract, pins, notes and SQL to the rules, and
// builds nothing. What it extracts stays in build/, where the next make finds it.
func Check(ctx context.Context, t *tenant.Tenant, rev *tenant.Revision) (*Checked, error) {
	if IsPack(rev.Tree) {
		return checkPack(ctx, t, rev)
	}
	c, err := afs.Load(rev.Tree)
	if err := errors.Join(err, roles.Check(ctx, t, rev)); err != nil {
		return nil, err
	}
	unlock, err := t.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	session := &engine.Session{}
	defer session.Close()

	in, readErr := read(ctx, t, rev, c, session)
	extracted, extractErr := extract.Run(ctx, t, rev, c, extract.Options{Checking: true})
	if in.Plan == nil {
		return nil, errors.Join(readErr, extractErr)
	}
	job := in.Job(extracted)
	if extractErr != nil {
		job.UI = nil // the fault says why some shapes are unknown
	}
	shapes := files.OpenMemo[[]duck.Column](t.Path(tenant.Build, "shapes.json"))
	defer shapes.Save()
	columns, bindErr := session.Bind(ctx, job, shapes)
	reports, reportErr := in.checkReports(ctx, rev, session, *job, shapes, columns)
	if readErr == nil {
		readErr = in.checkSystems()
	}
	err = errors.Join(readErr, extractErr, bindErr, reportErr, in.checkSeams(), in.checkSeamColumns(columns))
	if err != nil {
		return nil, diag.All(err).Err()
	}
	in.tellSkipped()
	p := in.Plan.Project
	return &Checked{
		Channels: len(c.Channels), Pins: len(c.Pins()),
		Models: len(p.Models), Tests: len(p.Tests), Signals: len(in.Signals), Reports: reports,
		Unread: in.Plan.Unread(),
	}, nil
}

// Graph returns a revision's plan. It reads no delivery.
func Graph(ctx context.Context, t *tenant.Tenant, rev *tenant.Revision) (*Inputs, error) {
	c, err := afs.Load(rev.Tree)
	if err != nil {
		return nil, err
	}
	session := &engine.Session{}
	defer session.Close()
	return read(ctx, t, rev, c, session)
}
