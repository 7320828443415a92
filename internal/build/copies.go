package build

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/git-jin/git-jin/internal/model/plan"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/tenant"
)

var snapshotName = lazy.Regexp(`^[\pL\pN][\pL\pN._-]*$`)

func (m *maker) snapshotPath() string {
	return m.t.Path(tenant.Store, "snapshots", m.Snapshot+".duckdb")
}

// checkCopies refuses, before any work, a --snapshot or --out that cannot be kept.
func (m *maker) checkCopies() (err error) {
	if m.Snapshot != "" {
		if !snapshotName().MatchString(m.Snapshot) || len(m.Snapshot) > 200 {
			return diag.Errorf(diag.Usage, "%q cannot name a snapshot", m.Snapshot).
				WithHint("use letters, digits, dots, dashes and underscores, as in 2026-q1")
		}
		if _, err := os.Lstat(m.snapshotPath()); err == nil {
			return diag.Errorf(diag.Conflict, "the snapshot %s exists, and none is ever overwritten",
				tenant.Shown(m.snapshotPath())).
				WithHint("choose another name")
		}
	}
	if m.Out == "" {
		return nil
	}
	if m.Out, err = filepath.Abs(m.Out); err != nil {
		return err
	}
	for _, folder := range []tenant.Folder{tenant.Store, tenant.Source} {
		if inside, err := filepath.Rel(m.t.Path(folder), m.Out); err == nil && filepath.IsLocal(inside) {
			return diag.Errorf(diag.ForbiddenIO, "--out may not write into %s/, which holds HEAD's build", folder).
				WithHint("name a file elsewhere, or use --snapshot NAME")
		}
	}
	return replaceable(m.Out)
}

// replaceable keeps a slip in --out from destroying a file that is no database.
func replaceable(path string) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	magic := make([]byte, 4)
	_, _ = f.ReadAt(magic, 8) // a folder or a short file has none
	if info, err := f.Stat(); err == nil && (string(magic) == "DUCK" || info.Mode().IsRegular() && info.Size() == 0) {
		return nil
	}
	return diag.Errorf(diag.Conflict, "%s exists, and is no DuckDB file", tenant.Shown(path)).
		WithHint("give --out a new file name, such as report.duckdb")
}

// choose notes which tables --select names. A copy holds only those, and not what they read.
func (m *maker) choose() error {
	nodes, err := m.inputs.Plan.Chosen(m.Select)
	if err != nil {
		return err
	}
	m.chosen = map[string]bool{}
	for _, n := range nodes {
		if n.Kind != plan.Test {
			m.chosen[n.Name.String()] = true
		}
	}
	if len(m.chosen) == 0 && m.Out+m.Snapshot != "" {
		return diag.Errorf(diag.Usage, "--select chooses only tests, so the file would hold no table").
			WithHint("name the models that the file is to hold")
	}
	return nil
}

// keepCopies writes --snapshot and --out afresh, since they outlive the build and may leave the machine.
func (m *maker) keepCopies(ctx context.Context) error {
	if m.Out+m.Snapshot == "" {
		return nil
	}
	manifest := m.result.Manifest
	if len(m.Select) > 0 {
		manifest = manifest.Only(func(t *kls.Table) bool { return m.chosen[t.Name] })
		m.result.Selection = manifest.Selection
	}
	if m.Snapshot != "" {
		if err := errors.Join(m.t.Ensure(tenant.Store), m.copyTo(ctx, m.snapshotPath(), *manifest)); err != nil {
			return err
		}
		m.result.Snapshot = m.snapshotPath()
	}
	if m.Out != "" {
		if err := m.copyTo(ctx, m.Out, *manifest); err != nil {
			return err
		}
		m.result.KLS, m.result.Digest = m.Out, manifest.Digest
	}
	return nil
}

func (m *maker) copyTo(ctx context.Context, path string, manifest kls.Manifest) error {
	if err := clearStaging(m.t); err != nil {
		return err
	}
	packed, err := m.pack(ctx, m.path, &manifest, len(m.Select) == 0)
	if err != nil {
		return err
	}
	return kls.Install(packed, path, &manifest)
}
