package release

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
)

// Trunk is the default branch, which the latest release follows.
type Trunk struct {
	Repo *git.Repo
	// Remote is "" in a repository that has none. Branch is "" for the one that is the remote's HEAD.
	Remote, Branch string
}

// TrunkOf is the default branch of the remote that a clone follows, or else its own.
func TrunkOf(ctx context.Context, repo *git.Repo) Trunk {
	remote := followedRemote(ctx, repo)
	if repo.Config(ctx, "remote."+remote+".url") == "" {
		return Trunk{Repo: repo, Branch: repo.MainBranch(ctx, remote)}
	}
	return Trunk{Repo: repo, Remote: remote}
}

func followedRemote(ctx context.Context, repo *git.Repo) string {
	followed := repo.Config(ctx, "branch."+repo.Branch(ctx)+".remote")
	return cmp.Or(strings.Trim(followed, "."), "origin") // "." is this repository itself
}

func (k Trunk) String() string {
	branch := cmp.Or(k.Branch, "the default branch")
	if k.Remote == "" {
		return branch
	}
	return branch + " on " + k.Remote
}

// tip asks where the branch stands now. It is "" if there is no such branch.
func (k Trunk) tip(ctx context.Context) (string, error) {
	if k.Remote == "" {
		return k.Repo.Lookup("refs/heads/" + k.Branch)
	}
	if k.Branch == "" {
		tip, err := k.Repo.AskHead(ctx, k.Remote)
		if tip != "" || err != nil {
			return tip, err
		}
	}
	return k.Repo.AskTip(ctx, k.Remote, k.name(ctx))
}

func (k Trunk) name(ctx context.Context) string {
	if k.Branch != "" {
		return k.Branch
	}
	return k.Repo.MainBranch(ctx, k.Remote)
}

// root is the commit with which another's history starts. A shallow clone is deepened; where that fails, it is "".
func (k Trunk) root(ctx context.Context, commit string) string {
	if k.Repo.Shallow && k.Repo.FetchHistory(ctx, k.Remote, commit) != nil {
		return ""
	}
	root, _ := k.Repo.Root(ctx, commit) // a history that cannot be read has none
	return root
}

// line is a commit's history without the branches that were merged into it.
func (k Trunk) line(ctx context.Context, commit string) ([]string, error) {
	return k.Repo.Commits(ctx, git.Walk{From: []string{commit}, FirstParent: true})
}

// supersedes reports whether a commit is to take over from the latest one, which is "" if there is none.
//
// The branch's tip always does, since the latest was read before the tip was asked for: it is older, or a forced
// push has dropped it. Any other commit does only if it lies on the branch between the two.
func (k Trunk) supersedes(ctx context.Context, commit, latest string) (bool, error) {
	tip, err := k.tip(ctx)
	switch {
	case err != nil:
		return k.supersedesOffline(ctx, commit, latest, err)
	case tip == commit && k.Remote == "" && latest != "":
		return k.supersedesAlone(ctx, commit, latest)
	case tip == commit:
		return true, nil
	case tip == "" || latest == "" || !k.Repo.IsAncestor(ctx, latest, commit):
		return false, nil
	}
	if _, err := k.Repo.Resolve(tip); err != nil {
		if err := k.Repo.FetchHistory(ctx, k.Remote, tip); err != nil {
			return false, k.cannotTell(commit, err)
		}
	}
	line, err := k.line(ctx, tip)
	return slices.Contains(line, commit), err
}

// supersedesOffline goes by the branch as it was last fetched. That may be stale, so it only ever moves forward.
func (k Trunk) supersedesOffline(ctx context.Context, commit, latest string, cause error) (bool, error) {
	if latest != "" && k.Repo.IsAncestor(ctx, commit, latest) {
		return false, nil
	}
	tip, _ := k.Repo.Lookup("refs/remotes/" + k.Remote + "/" + k.name(ctx)) // one that cannot be read is unknown
	if tip == "" || latest != "" && !k.Repo.IsAncestor(ctx, latest, commit) {
		return false, k.cannotTell(commit, cause)
	}
	line, err := k.line(ctx, tip)
	return tip == commit || latest != "" && slices.Contains(line, commit), err
}

// supersedesAlone is for the tip of a repository without a remote, which may be a copy that has fallen behind.
func (k Trunk) supersedesAlone(ctx context.Context, commit, latest string) (bool, error) {
	if _, err := k.Repo.Resolve(latest); err != nil {
		const message = "%s is released, but the latest is of %s, which this repository lacks"
		return false, diag.Errorf(diag.Conflict, message, git.Short(commit), git.Short(latest)).
			WithHint("add the remote origin, whose default branch then decides; or delete the store's latest.json")
	}
	return !k.Repo.IsAncestor(ctx, commit, latest), nil
}

func (k Trunk) cannotTell(commit string, cause error) error {
	return diag.Errorf(diag.PublishFailure, "%s is released, but only %s can say whether it is the latest: %w",
		git.Short(commit), k.Remote, cause).
		WithHint("let git fetch from %s, or check out the whole history; then run it again", k.Remote)
}
