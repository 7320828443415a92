package git

import (
	"context"
	"strings"
)

// Branch is the name of the checked-out branch, or "" where HEAD is detached.
func (r *Repo) Branch(ctx context.Context) string {
	ref, _ := r.run(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/")
}

// Upstream is the short name of the branch that HEAD follows, such as origin/main, or "".
func (r *Repo) Upstream(ctx context.Context) string {
	name, err := r.run(ctx, "rev-parse", "--abbrev-ref", "@{upstream}")
	if err != nil {
		return ""
	}
	return name
}

// DefaultBranch is the branch that a remote's HEAD named when it was cloned, or "".
func (r *Repo) DefaultBranch(ctx context.Context, remote string) string {
	ref, _ := r.run(ctx, "symbolic-ref", "--quiet", "refs/remotes/"+remote+"/HEAD")
	return strings.TrimPrefix(ref, "refs/remotes/"+remote+"/")
}

// MainBranch is the best guess at a remote's default branch that needs no asking: DefaultBranch, main, master, or
// else the checked-out one.
func (r *Repo) MainBranch(ctx context.Context, remote string) string {
	known := r.DefaultBranch(ctx, remote)
	if known != "" {
		return known
	}
	for _, folder := range []string{"refs/remotes/" + remote + "/", "refs/heads/"} {
		for _, name := range []string{"main", "master"} {
			if _, err := r.Resolve(folder + name); err == nil {
				return name
			}
		}
	}
	return r.Branch(ctx)
}

// SetDefaultBranch records which branch a remote's HEAD names. That branch must have been fetched.
func (r *Repo) SetDefaultBranch(ctx context.Context, remote, branch string) error {
	return r.command("remote", "set-head", "--", remote, branch).do(ctx)
}

// RefNames lists the short names of the refs in some folders, such as refs/heads. What cannot be listed is left out.
func (r *Repo) RefNames(ctx context.Context, folders ...string) []string {
	names, _ := r.command("for-each-ref", "--format=%(refname:short)").with(folders...).words(ctx)
	return names
}

// RemoteTips lists the commits at which a remote's branches were at the last fetch, newest first.
func (r *Repo) RemoteTips(ctx context.Context, remote string) ([]string, error) {
	list := r.command("for-each-ref", "--sort=-committerdate", "--format=%(objectname)", "refs/remotes/"+remote+"/")
	return list.words(ctx)
}

// DeleteRef deletes a ref that is still at a commit, unless a worktree has it checked out. It runs no hook.
func (r *Repo) DeleteRef(ctx context.Context, ref, commit string) error {
	checkedOut, err := r.run(ctx, "for-each-ref", "--format=%(worktreepath)", ref)
	if err != nil || checkedOut != "" {
		return err
	}
	return r.withoutHooks(ctx, "update-ref", "-d", ref, commit).sheltered().do(ctx)
}

// Track checks out a remote's branch under the same name here.
func (r *Repo) Track(ctx context.Context, remote, branch string) error {
	return r.command("checkout", "--quiet", "-B", branch, "--track", remote+"/"+branch).do(ctx)
}

// Worktrees lists the folders of all worktrees, this one included.
func (r *Repo) Worktrees(ctx context.Context) ([]string, error) {
	listing, err := r.run(ctx, "worktree", "list", "--porcelain")
	var dirs []string
	for line := range strings.SplitSeq(listing, "\n") {
		if dir, ok := strings.CutPrefix(line, "worktree "); ok {
			dirs = append(dirs, dir)
		}
	}
	return dirs, err
}

// AskHead asks a remote at which commit its default branch is now. It returns "" if its HEAD names none.
func (r *Repo) AskHead(ctx context.Context, remote string) (string, error) {
	listed, err := r.run(ctx, "ls-remote", "--", remote, "HEAD")
	first, _, _ := strings.Cut(listed, "\n")
	tip, name, _ := strings.Cut(first, "\t")
	if name != "HEAD" { // the pattern also matches refs/remotes/origin/HEAD
		return "", err
	}
	return tip, err
}
