package release

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/github"
	"github.com/git-jin/git-jin/internal/tenant"
)

// RemoteOf says where a remote's repository is on GitHub, after git's insteadOf rules. A rule that
// leads to a folder, or to an alias of ssh's, names no API, so there the address counts as it is written.
func RemoteOf(ctx context.Context, repo *git.Repo, name string) github.Remote {
	written := github.ParseRemote(repo.Config(ctx, "remote."+name+".url"))
	rewritten := github.ParseRemote(repo.RemoteURL(ctx, name))
	_, host, _ := strings.Cut(rewritten.Site, "://")
	if !strings.ContainsAny(host, ".:") && strings.Contains(written.Site, ".") {
		return written
	}
	return rewritten
}

// connect finds the repository on GitHub of which this is a clone, and a token for it.
func connect(ctx context.Context, t *tenant.Tenant) (*github.Client, error) {
	followed := t.Repo.Config(ctx, "branch."+t.Repo.Branch(ctx)+".remote")
	name := cmp.Or(strings.Trim(followed, "."), "origin") // "." is this repository itself
	remote := RemoteOf(ctx, t.Repo, name)
	if remote.Site == "" || remote.Repository == "" {
		remote.Repository = cmp.Or(os.Getenv("GITHUB_REPOSITORY"), remote.Repository)
	}
	api := cmp.Or(os.Getenv("GITHUB_API_URL"), remote.API())
	if api == "" || remote.Repository == "" {
		return nil, diag.Errorf(diag.InputMissing, "the remote %s is no repository on GitHub, %w", name, ErrNoPlace).
			WithHint("point it there with `git remote set-url %s URL`, or set GITHUB_API_URL and GITHUB_REPOSITORY", name)
	}
	access := github.AccessTo(api, os.Getenv)
	if access.Token == "" && access.Site != "" {
		access.Token = t.Repo.Password(ctx, access.Site)
	}
	client, err := github.New(api, remote.Repository, access.Token)
	if err == nil {
		client.UI, client.TokenAdvice = t.UI, access.Advice
	}
	return client, err
}

// ErrNoPlace is in the error of a clone that has neither a store nor a remote on GitHub.
var ErrNoPlace = errors.New("and no store is set")

// Newest names the nearest commit in rev's history that has a release, or "" if none has.
// It downloads nothing and writes no record.
func Newest(ctx context.Context, t *tenant.Tenant, rev *tenant.Revision) (commit string, err error) {
	client, err := connect(ctx, t)
	if err != nil {
		return "", err
	}
	found, commit, err := Nearest(ctx, t.Repo, client, rev.Commit)
	if found == nil {
		return "", err
	}
	return commit, nil
}

// mostLookups bounds the search for a release that is too old for GitHub to list.
const mostLookups = 50

// Nearest finds the first commit that has a release in the history of commit,
// itself included. The release is nil if there is none.
func Nearest(
	ctx context.Context, repo *git.Repo, client *github.Client, commit string,
) (*github.Release, string, error) {
	found, err := client.Release(ctx, Tag(commit))
	if found != nil || err != nil {
		return found, commit, err
	}
	history, err := repo.Commits(ctx, git.Walk{From: []string{commit}, Order: git.ByCommitDate})
	if err != nil {
		return nil, "", err
	}
	nearest := -1
	published := map[string]*github.Release{}
	cutOff, err := client.RecentReleases(ctx, func(page []*github.Release) bool {
		for _, r := range page {
			if !r.Draft {
				published[r.Tag] = r
			}
		}
		nearest = slices.IndexFunc(history, func(ancestor string) bool { return published[Tag(ancestor)] != nil })
		return nearest < 0
	})
	if nearest >= 0 {
		return published[Tag(history[nearest])], history[nearest], nil
	}
	if !cutOff {
		return nil, "", err
	}
	for _, ancestor := range history[1:min(len(history), 1+mostLookups)] {
		found, err := client.Release(ctx, Tag(ancestor))
		if found != nil || err != nil {
			return found, ancestor, err
		}
	}
	return nil, "", nil
}
