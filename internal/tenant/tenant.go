// Package tenant is one AFS on this machine: its repository, its folders, its
// lock and its revisions. Every verb starts from one.
package tenant

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// Tenant is an open AFS.
type Tenant struct {
	Repo *git.Repo
	// UI may be nil.
	UI  *ui.Reporter
	Now func() time.Time
}

// Folder is one of the ignored folders of the work tree that we write.
type Folder string

// The folders that we write.
const (
	// Source holds the deliveries that HEAD pins, in canonical form.
	Source Folder = "source"
	// Build is a cache: deleting it changes no result.
	Build Folder = "build"
	// Store holds the KLS.
	Store Folder = "store"
)

// Open opens the AFS that holds dir.
func Open(ctx context.Context, dir string, reporter *ui.Reporter) (*Tenant, error) {
	repo, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNotRepo) {
		hint := "go to a tenant's afs folder, or create one with `git jin init DIR`"
		if _, err := os.Stat(filepath.Join(dir, "afs", "pipeline.yml")); err == nil {
			hint = "cd afs"
		}
		return nil, diag.Errorf(diag.InputMissing, "this folder is in no git repository").WithHint("%s", hint)
	} else if err != nil {
		return nil, err
	}
	return New(ctx, repo, reporter)
}

// New makes a tenant of an open repository.
func New(ctx context.Context, repo *git.Repo, reporter *ui.Reporter) (*Tenant, error) {
	if !repo.HasWorkTree() {
		return nil, diag.Errorf(diag.InputMissing, "%s has no work tree", repo.Dir).
			WithHint("run this in a clone of the AFS")
	}
	t := &Tenant{Repo: repo, UI: reporter, Now: time.Now}
	return t, t.refuseTracked(ctx)
}

// refuseTracked guards our folders: a pull replaces an ignored file with a
// committed one, and could so plant data or a cached result.
func (t *Tenant) refuseTracked(ctx context.Context) error {
	tracked, err := t.Repo.TrackedInAnyCase(ctx, string(Source), string(Build), string(Store))
	if err != nil || len(tracked) == 0 {
		return err
	}
	folder, _, _ := strings.Cut(tracked[0], "/")
	return diag.Errorf(diag.ForbiddenIO, "git tracks %s, but only git jin may write source/, build/ and store/", ui.Some(tracked, 3)).
		At(tracked[0], 0).WithHint("move out what you need, run `git rm -r %s`, and commit", folder)
}

// Close releases the repository.
func (t *Tenant) Close() { t.Repo.Close() }

// Path is the absolute path of something in one of our folders.
func (t *Tenant) Path(folder Folder, parts ...string) string {
	return filepath.Join(append([]string{t.Repo.Dir, string(folder)}, parts...)...)
}

// Ensure creates a folder that ignores itself, so that the work tree stays
// clean whatever the AFS's own .gitignore says.
func (t *Tenant) Ensure(folder Folder) error {
	marker := t.Path(folder, ".gitignore")
	if _, err := os.Stat(marker); err == nil {
		return nil
	}
	return t.Write(marker, []byte("*\n"))
}

// Write replaces a file in the work tree. A run that is killed leaves nothing for `git status` to show.
func (t *Tenant) Write(path string, content []byte) error {
	return files.WriteVia(t.Repo.GitDir, path, content)
}

// StatePath is the absolute path of something that all worktrees share, and that `git clean` cannot reach.
func (t *Tenant) StatePath(parts ...string) string {
	return filepath.Join(append([]string{t.Repo.CommonDir, "jin"}, parts...)...)
}

// KLSPath is where `make` puts the KLS.
func (t *Tenant) KLSPath(c *afs.Contract) string { return t.Path(Store, c.Tenant+"_kls.duckdb") }

// NoDLZ is the value of jin.dlz in a clone whose owner may not read deliveries.
const NoDLZ = "none"

// DLZPath is where the DLZ should be, or "" if this clone is set to have none.
func (t *Tenant) DLZPath(ctx context.Context, c *afs.Contract) string {
	path := t.Repo.Config(ctx, "jin.dlz")
	if path == NoDLZ {
		return ""
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(os.Getenv("HOME"), rest)
	}
	if path == "" {
		path = c.DLZ.Path
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(t.Repo.MainDir(), path)
}

// Shown spells a path for people: relative to the current folder where that is shorter.
func Shown(path string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && len(relative) < len(path) {
			return relative
		}
	}
	return path
}

// LockState waits for a lock that all worktrees share. The kernel releases it if the process dies.
func (t *Tenant) LockState(ctx context.Context, name string) (unlock func(), err error) {
	if err := os.MkdirAll(t.StatePath(), 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(t.StatePath(name))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// Lock waits until no other run writes this worktree's source/, build/ or
// store/. It is not reentrant. The kernel releases it if the process dies.
func (t *Tenant) Lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(filepath.Join(t.Repo.GitDir, "jin.lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		t.UI.Step("Waiting for another git jin run in this tenant")
		_, err = lock.TryLockContext(ctx, 25*time.Millisecond)
	}
	if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}
