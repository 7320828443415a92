package git

import (
	"context"
	"errors"
	"strings"
)

// Clone clones a repository into dir, with the remote named origin, and opens it.
func Clone(ctx context.Context, url, dir string) (*Repo, error) {
	clone := outside("-c", "protocol.ext.allow=never", "clone", "--quiet", "--origin", "origin", "--", url, dir)
	if err := clone.do(ctx); err != nil {
		return nil, err
	}
	return OpenOther(ctx, dir)
}

// WithoutPrompts is a handle on the repository whose commands fail where they would ask for a password.
func (r *Repo) WithoutPrompts() *Repo {
	return r.WithEnv("GIT_TERMINAL_PROMPT=0", "SSH_ASKPASS_REQUIRE=force", "SSH_ASKPASS=false", "GCM_INTERACTIVE=never")
}

// Remotes lists the names of the remotes. What cannot be listed is left out.
func (r *Repo) Remotes(ctx context.Context) []string {
	names, _ := r.command("remote").words(ctx)
	return names
}

// RemoteURL is a remote's address after git's insteadOf rules, or "" for an unknown remote.
func (r *Repo) RemoteURL(ctx context.Context, remote string) string {
	address, _ := r.run(ctx, "remote", "get-url", "--", remote)
	return address
}

// AskTip asks a remote at which commit a branch is now. It returns "" if there is no such branch.
func (r *Repo) AskTip(ctx context.Context, remote, branch string) (string, error) {
	listed, err := r.run(ctx, "ls-remote", "--", remote, "refs/heads/"+branch)
	tip, _, _ := strings.Cut(listed, "\t")
	return tip, err
}

// FetchBranches brings refs/remotes/REMOTE up to date, as the user's `git fetch` would, and in a bare clone too.
func (r *Repo) FetchBranches(ctx context.Context, remote string) error {
	fetch := r.command("fetch", "--quiet", "--no-write-fetch-head", "--", remote)
	if r.Bare {
		fetch.with("+refs/heads/*:refs/remotes/" + remote + "/*")
	}
	return r.inTurn(ctx, func() error { return fetch.do(ctx) })
}

// inTurn runs what moves the remote-tracking branches. Two such runs at once would fail on each other's locks.
func (r *Repo) inTurn(ctx context.Context, run func() error) error {
	select {
	case r.tracking <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-r.tracking }()
	return run()
}

// FetchHead fetches what the remote is set up to give, without tags, and returns the first commit fetched.
func (r *Repo) FetchHead(ctx context.Context, remote string) (string, error) {
	if err := r.command("fetch", "--quiet", "--no-tags", "--", remote).do(ctx); err != nil {
		return "", err
	}
	return r.Resolve("FETCH_HEAD")
}

// Fetch gets some commits or refspecs, and does nothing else: no tags, no submodules, no hooks.
func (r *Repo) Fetch(ctx context.Context, remote string, refspecs ...string) error {
	return r.inTurn(ctx, func() error { return r.fetch(ctx).with("--", remote).with(refspecs...).do(ctx) })
}

// FetchHistory is Fetch that also makes a shallow clone whole.
func (r *Repo) FetchHistory(ctx context.Context, remote string, refspecs ...string) error {
	fetch := r.fetch(ctx)
	shallow, _ := r.run(ctx, "rev-parse", "--is-shallow-repository") // a broken repository fails the fetch
	if shallow == "true" {
		fetch.with("--unshallow")
	}
	err := fetch.with("--", remote).with(refspecs...).do(ctx)
	if err == nil && r.Shallow {
		r.Shallow = false
	}
	return err
}

func (r *Repo) fetch(ctx context.Context) *command {
	return r.withoutHooks(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
		"--no-auto-gc")
}

// Rejection is the failure of a push that reached the remote, whose ref did not move.
type Rejection struct {
	*Failure
	// Behind is true if the remote has commits that the push lacks. Otherwise the remote itself declined.
	Behind bool
}

func (r *Rejection) Unwrap() error { return r.Failure }

// PushBranch pushes a branch under its own name, as the user's `git push` would.
// A branch that follows none then follows the one that it was pushed to.
func (r *Repo) PushBranch(ctx context.Context, remote, branch string) error {
	c := r.command("push", "--porcelain")
	if r.Config(ctx, "branch."+branch+".remote") == "" {
		c.with("--set-upstream")
	}
	return r.inTurn(ctx, func() error { return push(ctx, c.with("--", remote, "refs/heads/"+branch)) })
}

// Push sends one ref, and does nothing else: no tags, no submodules, no hooks. It never forces.
func (r *Repo) Push(ctx context.Context, remote, ref, remoteRef string) error {
	return push(ctx, r.withoutHooks(ctx, "push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-signed",
		"--recurse-submodules=no", "--", remote, ref+":"+remoteRef))
}

func push(ctx context.Context, c *command) error {
	report, err := c.text(ctx)
	failure, failed := errors.AsType[*Failure](err)
	if failed && strings.Contains(report, "\n!\t") {
		return &Rejection{Failure: failure, Behind: strings.Contains(report, "\t[rejected]")}
	}
	return err
}
