package notes

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Upstream is the remote's branch with which the checked-out one is shared.
type Upstream struct {
	// Local is empty where HEAD is detached, and Remote where there is none.
	Local, Remote, Branch string
}

// UpstreamOf finds the branch that HEAD tracks, or else the one of the same name on origin.
func UpstreamOf(ctx context.Context, repo *git.Repo) Upstream {
	u := Upstream{Local: repo.Branch(ctx)}
	remote := cmp.Or(repo.Config(ctx, "branch."+u.Local+".remote"), "origin")
	if repo.Config(ctx, "remote."+remote+".url") != "" {
		u.Remote = remote
		u.Branch = strings.TrimPrefix(cmp.Or(repo.Config(ctx, "branch."+u.Local+".merge"), u.Local), "refs/heads/")
	}
	return u
}

func (u Upstream) String() string { return u.Remote + "/" + u.Branch }

// Refspec fetches the branch, also in a clone that is set up to fetch only another.
func (u Upstream) Refspec() string { return "+refs/heads/" + u.Branch + ":refs/remotes/" + u.String() }

// Tip is the remote branch's commit at the last fetch, or "" if it had none.
func (u Upstream) Tip(repo *git.Repo) string {
	tip, _ := repo.Resolve("refs/remotes/" + u.String())
	return tip
}

// Gap counts the commits that only HEAD has, and those that only the remote branch had at the last fetch.
func (u Upstream) Gap(ctx context.Context, repo *git.Repo) (ahead, behind int, err error) {
	tip := u.Tip(repo)
	if tip == "" {
		return 0, 0, nil
	}
	return repo.AheadBehind(ctx, "HEAD", tip)
}

// ErrBehind is in the fault of a publish or a push that has to follow a sync.
var ErrBehind = errors.New("has commits that you lack")

// Push sends the checked-out branch.
func Push(ctx context.Context, t *tenant.Tenant) error {
	c, err := TakeCheckout(ctx, t)
	if err != nil {
		return err
	}
	defer c.Release()
	_, err = c.push(ctx)
	return err
}

// push sends the branch, and returns where to.
func (c *Checkout) push(ctx context.Context) (string, error) {
	u := UpstreamOf(ctx, c.t.Repo)
	switch {
	case u.Remote == "":
		return "", diag.Errorf(diag.PublishFailure, "there is no remote to push to").
			WithHint("your edits are safe here; run `git remote add origin URL`, then `git jin publish --push`")
	case u.Local == "":
		return "", diag.Errorf(diag.PublishFailure, "HEAD is on no branch, so there is none to push").WithHint("run `git switch BRANCH`, then `git jin publish --push`")
	}
	// Under its own name: a branch that was started from origin/main tracks it, and must not land there unreviewed.
	u.Branch = u.Local
	err := c.t.Repo.WithEnv(publishing+"=1").PushBranch(ctx, u.Remote, u.Local)
	rejection, rejected := errors.AsType[*git.Rejection](err)
	failure, failed := errors.AsType[*git.Failure](err)
	switch {
	case err == nil:
		return u.String(), nil
	case !failed:
		return "", err
	case rejected && rejection.Behind:
		return "", diag.Errorf(diag.PublishFailure, "%s %w, so it refused the push", u, ErrBehind).
			WithHint("your edits are committed here; run `git jin sync`, then `git jin publish --push`")
	}
	return "", diag.Errorf(diag.PublishFailure, "cannot push to %s", u).WithDetail("%s", failure.Stderr).
		WithHint("your edits are committed here; fix the cause, and run `git jin publish --push` again")
}
