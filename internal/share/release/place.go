package release

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/objects"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Place keeps a tenant's releases: on GitHub, in a bucket or in a folder.
// A commit has at most one release there, which is seen whole or not at all, and never changes.
type Place interface {
	// String names the place for people.
	String() string
	// Public reports whether the place is known to let anyone read.
	Public(ctx context.Context) (bool, error)
	// Find returns the release of a commit. It is nil if there is none, or if the place hides whether there is.
	Find(ctx context.Context, commit string) (*Release, error)
	// Nearest returns the first release in a history for whose first commit Find had none, or nil.
	Nearest(ctx context.Context, history []string) (*Release, error)
	// Publish gives a commit its release unless it has one, and makes that the latest if it is due.
	// After any failure, another call finishes the work.
	Publish(ctx context.Context, p *Publication) (*Release, error)
	// Sweep removes what other runs have left of their tries at a release.
	Sweep(ctx context.Context, r *Release) error
}

// Release is a commit's release in some place.
type Release struct {
	Commit, URL string
	// Files lack their SHA256 where the place does not state it.
	Files []File

	// fetch adds one of the files to the end of a file on disk. The caller checks its hash.
	fetch func(ctx context.Context, name string, to *os.File) error
	// remedy is the next step if the release is damaged.
	remedy string
}

// OnGitHub is the value of jin.store that names the repository's own releases.
const OnGitHub = "github"

// mostLookups bounds the search for a release where the place does not list them all.
const mostLookups = 50

// ErrNoPlace is in the error of a clone that has neither a store nor a remote on GitHub.
var ErrNoPlace = errors.New("no other store is set")

// OpenStore opens the bucket or the folder that jin.store names. It returns nil where releases are on GitHub.
func OpenStore(ctx context.Context, t *tenant.Tenant) (objects.Store, error) {
	address := t.ReleaseStore(ctx)
	if address == "" || strings.EqualFold(address, OnGitHub) {
		return nil, nil
	}
	at, err := objects.Parse(address)
	if err != nil {
		return nil, err
	}
	if at.Bucket != "" {
		bucket, err := objects.OpenBucket(ctx, at)
		if err != nil {
			return nil, err
		}
		return bucket, nil
	}
	return openFolder(t, at.Folder)
}

func openFolder(t *tenant.Tenant, dir string) (objects.Store, error) {
	below, inHome := strings.CutPrefix(dir, "~/")
	if inHome {
		dir = filepath.Join(os.Getenv("HOME"), below)
	} else if !filepath.IsAbs(dir) {
		dir = filepath.Join(t.Repo.MainDir(), dir)
	}
	dir = filepath.Clean(dir)
	_, inAFS := files.Within(t.Repo.Dir, dir)
	if inAFS {
		return nil, diag.Errorf(diag.ForbiddenIO, "the store is inside the AFS, where a commit would take its data along").
			WithHint("name a folder elsewhere, such as ../releases")
	}
	return objects.Folder(dir), checkFolder(t, dir, "jin.store")
}

// PlaceOf opens the place where this clone looks for the releases in a revision's history.
func PlaceOf(ctx context.Context, t *tenant.Tenant, rev *tenant.Revision) (Place, error) {
	store, err := OpenStore(ctx, t)
	if err != nil {
		return nil, err
	}
	if store == nil {
		client, err := connect(ctx, t)
		if err != nil {
			return nil, err
		}
		return &GitHub{Client: client}, nil
	}
	name, err := tenantName(ctx, t, rev)
	if err != nil {
		return nil, err
	}
	return InStore(store, name), nil
}

// tenantName asks earlier commits where the contract is broken, which must not hide the last good release.
func tenantName(ctx context.Context, t *tenant.Tenant, rev *tenant.Revision) (string, error) {
	c, broken := afs.Load(rev.Tree)
	if broken == nil {
		return c.Tenant, nil
	}
	history, err := t.Repo.Commits(ctx, git.Walk{From: []string{rev.Commit}, Order: git.ByCommitDate, Limit: mostLookups})
	if err != nil {
		return "", err
	}
	for _, commit := range history {
		earlier, err := t.At(commit)
		if err != nil {
			return "", err
		}
		c, err := afs.Load(earlier.Tree)
		if err == nil {
			return c.Tenant, nil
		}
	}
	return "", broken
}

// Nearest finds the first release in the history of a commit, itself included. It is nil if there is none.
func Nearest(ctx context.Context, repo *git.Repo, place Place, commit string) (*Release, error) {
	found, err := place.Find(ctx, commit)
	if found != nil || err != nil {
		return found, err
	}
	history, err := repo.Commits(ctx, git.Walk{From: []string{commit}, Order: git.ByCommitDate})
	if err != nil {
		return nil, err
	}
	return place.Nearest(ctx, history)
}

// Newest names the nearest commit in rev's history that has a release, or "" if none has.
// It downloads nothing and writes no record.
func Newest(ctx context.Context, t *tenant.Tenant, rev *tenant.Revision) (commit string, err error) {
	place, err := PlaceOf(ctx, t, rev)
	if err != nil {
		return "", err
	}
	found, err := Nearest(ctx, t.Repo, place, rev.Commit)
	if found == nil {
		return "", err
	}
	return found.Commit, nil
}

// findFirst asks for each commit in turn.
func findFirst(ctx context.Context, place Place, commits []string) (*Release, error) {
	for _, commit := range commits {
		found, err := place.Find(ctx, commit)
		if found != nil || err != nil {
			return found, err
		}
	}
	return nil, nil
}

// ancestors are the commits of a history that are worth a request each.
func ancestors(history []string) []string { return history[1:min(len(history), 1+mostLookups)] }
