package release

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/withdraw"
	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Record is what the journal's release log adds to the common fields.
type Record struct {
	Tag    string `json:"tag"`
	URL    string `json:"url,omitempty"`
	Digest string `json:"digest,omitempty"`
	SHA256 string `json:"sha256,omitempty"`
	// Selection names the tables of a release that does not hold all.
	Selection []string `json:"selection,omitempty"`
	// Unchanged is true for a run that found its work done.
	Unchanged bool `json:"unchanged"`
}

func (r *Record) describe(m *kls.Manifest) {
	r.Digest, r.SHA256, r.Selection = m.Digest, m.SHA256, m.Selection
}

// Downloaded is what Download put in store/.
type Downloaded struct {
	Commit string `json:"commit"`
	KLS    string `json:"kls"`
	Record
}

type download struct {
	Downloaded
	t        *tenant.Tenant
	release  *Release
	contract *afs.Contract
	staging  string
}

// Download fetches the released KLS of a commit into store/. With orAncestor it
// takes the nearest one in the commit's history. If it fails, store/ is as it was.
func Download(ctx context.Context, t *tenant.Tenant, rev *tenant.Revision, orAncestor bool) (*Downloaded, error) {
	d := &download{t: t, staging: t.Path(tenant.Build, "download")}
	d.Tag = Tag(rev.Commit)
	err := d.find(ctx, rev, orAncestor)
	if err != nil {
		d.Commit = rev.Commit
	}
	// The record names the commit whose data came, by which a withdrawal finds its copies.
	run := journal.Start(t, "download", d.Commit)
	run.Add(journal.Release, &d.Record)
	if err == nil {
		err = d.fetch(ctx)
	}
	if err := run.Finish(ctx, err); err != nil {
		return nil, err
	}
	return &d.Downloaded, nil
}

func (d *download) find(ctx context.Context, rev *tenant.Revision, orAncestor bool) error {
	place, err := PlaceOf(ctx, d.t, rev)
	if err != nil {
		return err
	}
	d.release, err = Nearest(ctx, d.t.Repo, place, rev.Commit)
	switch {
	case err != nil:
		return err
	case d.release == nil:
		const message = "%s has no release of %s or of a commit before it"
		return diag.Errorf(diag.InputMissing, message, place, git.Short(rev.Commit)).
			WithHint("an operator publishes one with `git jin release`, or sets up the Action with `git jin ci init`; " +
				"if they go elsewhere, say where with `git config jin.store ADDRESS`")
	case d.release.Commit != rev.Commit && !orAncestor:
		return diag.Errorf(diag.InputMissing, "%s has no release %s", place, d.Tag).
			WithHint("it may still be on its way; `git jin download %s` fetches the nearest before it",
				git.Short(d.release.Commit))
	}
	d.Commit, d.Tag, d.URL = d.release.Commit, Tag(d.release.Commit), d.release.URL
	released, err := d.t.At(d.Commit)
	if err != nil {
		return err
	}
	c, err := afs.Load(released.Tree)
	if err == nil {
		d.contract, d.KLS = c, d.t.KLSPath(c)
	}
	return err
}

func (d *download) fetch(ctx context.Context) error {
	parts, manifest, err := d.release.contents(d.contract.Tenant)
	if err != nil {
		return err
	}
	unlock, err := d.t.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	defer os.RemoveAll(d.staging)
	if err := errors.Join(d.t.Ensure(tenant.Build), os.MkdirAll(d.staging, 0o777)); err != nil {
		return err
	}
	m, err := d.manifest(ctx, manifest)
	if err != nil {
		return err
	}
	if err := withdraw.Refuse(ctx, d.t, d.contract, m); err != nil {
		return err
	}
	d.describe(m)
	d.Unchanged = d.inPlace(m)
	if d.Unchanged {
		return nil
	}
	d.t.UI.Step("Downloading %s, %s", d.Tag, diag.Count(m.SizeBytes, "byte"))
	joined, err := d.join(ctx, "joined.duckdb", parts...)
	if err != nil {
		return err
	}
	if err := errors.Join(d.verify(ctx, joined, m), d.t.Ensure(tenant.Store)); err != nil {
		return err
	}
	return kls.Install(joined, d.KLS, m)
}

// join downloads files of the release into one staged file.
func (d *download) join(ctx context.Context, name string, parts ...string) (string, error) {
	f, err := os.Create(filepath.Join(d.staging, name))
	if err != nil {
		return "", err
	}
	for _, part := range parts {
		if err == nil {
			err = d.release.fetch(ctx, part, f)
		}
	}
	return f.Name(), errors.Join(err, f.Close())
}

func (d *download) read(ctx context.Context, name string) ([]byte, error) {
	path, err := d.join(ctx, "text", name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func (d *download) manifest(ctx context.Context, name string) (*kls.Manifest, error) {
	content, err := d.read(ctx, name)
	if err != nil {
		return nil, err
	}
	m, err := kls.ParseManifest(name, content)
	switch {
	case diag.Is(err, diag.IntegrityMismatch):
		return nil, d.release.damaged("%s is no manifest", name)
	case err != nil:
		return nil, err
	case m.AFSCommit != d.Commit || m.Tenant != d.contract.Tenant:
		return nil, d.release.damaged("it holds the KLS of %s at %s, not of %s at %s",
			m.Tenant, git.Short(m.AFSCommit), d.contract.Tenant, git.Short(d.Commit))
	}
	if d.release.has(sumsName) {
		sums, err := d.read(ctx, sumsName)
		if err != nil {
			return nil, err
		}
		if !bytes.Contains(sums, fmt.Appendf(nil, "%x  %s", sha256.Sum256(content), name)) {
			return nil, d.release.damaged("%s does not match %s", name, sumsName)
		}
	}
	return m, nil
}

// inPlace reports whether store/ has this very file, with its manifest.
func (d *download) inPlace(m *kls.Manifest) bool {
	if held, err := kls.ReadManifest(d.KLS); err != nil || held.SHA256 != m.SHA256 {
		return false
	}
	sum, _, err := files.SHA256(d.KLS)
	return err == nil && sum == m.SHA256
}

func (d *download) verify(ctx context.Context, path string, m *kls.Manifest) error {
	sum, size, err := files.SHA256(path)
	if err != nil {
		return err
	}
	if sum != m.SHA256 {
		return d.release.damaged("%s does not match its manifest", FileName(d.contract.Tenant)).
			WithDetail("manifest    %.8s…  %s", m.SHA256, diag.Count(m.SizeBytes, "byte")).WithDetail("downloaded  %.8s…  %s", sum, diag.Count(size, "byte"))
	}
	reader, err := kls.Open(ctx, path, "")
	if diag.Is(err, diag.IntegrityMismatch) {
		return d.release.damaged("%s does not open as a KLS", FileName(d.contract.Tenant))
	} else if err != nil {
		return err
	}
	defer reader.Close()
	if reader.Build.AFSCommit != m.AFSCommit || reader.Build.Digest != m.Digest {
		return d.release.damaged("%s and its manifest are of different builds", FileName(d.contract.Tenant))
	}
	return nil
}
