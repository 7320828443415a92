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
	name := followedRemote(ctx, t.Repo)
	remote := RemoteOf(ctx, t.Repo, name)
	if remote.Site == "" || remote.Repository == "" {
		remote.Repository = cmp.Or(os.Getenv("GITHUB_REPOSITORY"), remote.Repository)
	}
	api := cmp.Or(os.Getenv("GITHUB_API_URL"), remote.API())
	if api == "" || remote.Repository == "" {
		return nil, diag.Errorf(diag.InputMissing, "the remote %s is no repository on GitHub, and %w", name, ErrNoPlace).
			WithHint("name the bucket or the folder with `git config jin.store ADDRESS`; "+
				"for GitHub, run `git remote set-url %s URL`, or set GITHUB_API_URL and GITHUB_REPOSITORY", name)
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

// GitHub is the releases of a repository there.
type GitHub struct {
	Client *github.Client
	// Repository is what is known already. GitHub is asked for what it lacks.
	Repository github.Repository
}

func (g *GitHub) String() string { return g.Client.Repository }

// Public is true unless GitHub says that the repository is not.
func (g *GitHub) Public(ctx context.Context) (public bool, err error) {
	public, known := g.Repository.Public()
	if !known {
		g.Repository, err = g.Client.Describe(ctx)
		public, _ = g.Repository.Public()
	}
	return public, err
}

// Find implements Place.
func (g *GitHub) Find(ctx context.Context, commit string) (*Release, error) {
	found, err := g.Client.Release(ctx, Tag(commit))
	if found == nil {
		return nil, err
	}
	return g.release(found, commit), nil
}

func (g *GitHub) release(found *github.Release, commit string) *Release {
	r := &Release{
		Commit: commit, URL: found.URL,
		remedy: "push a new commit, which gets a release of its own; `git commit --allow-empty` will do",
	}
	assets := map[string]github.Asset{}
	for _, asset := range found.Assets {
		if asset.Whole() {
			assets[asset.Name] = asset
			r.Files = append(r.Files, File{Name: asset.Name, Size: asset.Size})
		}
	}
	r.fetch = func(ctx context.Context, name string, to *os.File) error {
		return g.Client.Download(ctx, assets[name], to)
	}
	return r
}

// Nearest implements Place.
func (g *GitHub) Nearest(ctx context.Context, history []string) (*Release, error) {
	nearest := -1
	published := map[string]*github.Release{}
	cutOff, err := g.Client.RecentReleases(ctx, func(page []*github.Release) bool {
		for _, r := range page {
			if !r.Draft {
				published[r.Tag] = r
			}
		}
		nearest = slices.IndexFunc(history, func(ancestor string) bool { return published[Tag(ancestor)] != nil })
		return nearest < 0
	})
	switch {
	case nearest >= 0:
		return g.release(published[Tag(history[nearest])], history[nearest]), nil
	case cutOff:
		return findFirst(ctx, g, ancestors(history))
	}
	return nil, err
}

// Publish implements Place. GitHub has no conditional write, so only the branch's tip becomes the latest.
func (g *GitHub) Publish(ctx context.Context, p *Publication) (*Release, error) {
	return p.once(ctx, g, github.MaxAsset, func(b *Bundle) (*Release, error) {
		var assets []github.File
		for _, file := range b.Files {
			assets = append(assets, github.File(file))
		}
		made, err := g.Client.Publish(ctx, github.Publication{
			Tag: Tag(p.Commit), Commit: p.Commit, Title: p.Tenant + " at " + git.Short(p.Commit),
			Notes: b.Notes, Files: assets,
			Latest: func(ctx context.Context) (bool, error) {
				tip, err := g.tip(ctx, p.Trunk)
				if err == nil && tip != p.Commit {
					p.notLatest()
				}
				return tip == p.Commit, err
			},
			WorkflowsDiffer: func(ctx context.Context) bool { return g.workflowsDiffer(ctx, p) },
		})
		if err != nil {
			return nil, err
		}
		return g.release(made, p.Commit), nil
	})
}

// tip is where the default branch stands now. If the API does not show the branch, git may.
func (g *GitHub) tip(ctx context.Context, trunk Trunk) (string, error) {
	branch := cmp.Or(g.Repository.DefaultBranch, trunk.Branch)
	if branch == "" {
		return trunk.tip(ctx)
	}
	tip, err := g.Client.Tip(ctx, branch)
	if !github.IsNotFound(err) {
		return tip, err
	}
	tip, gitErr := trunk.tip(ctx)
	if gitErr != nil {
		return "", errors.Join(err, gitErr)
	}
	return tip, nil
}

// workflowsDiffer reports whether the branch has moved on to other workflow files.
// It is false if that cannot be learnt.
func (g *GitHub) workflowsDiffer(ctx context.Context, p *Publication) bool {
	tip, err := g.tip(ctx, p.Trunk)
	if err != nil || tip == p.Commit || p.Trunk.Repo.FetchHistory(ctx, p.Trunk.Remote, tip) != nil {
		return false
	}
	changed, err := p.Trunk.Repo.Diff(ctx, p.Commit, tip, ".github/workflows")
	return err == nil && len(changed) > 0
}

// Sweep deletes drafts.
func (g *GitHub) Sweep(ctx context.Context, r *Release) error {
	return g.Client.Sweep(ctx, Tag(r.Commit))
}
