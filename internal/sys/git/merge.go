package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// ErrUnrelated says that two commits have no ancestor in common.
var ErrUnrelated = errors.New("the histories have no commit in common")

// UnderWay names the operation that git is in the middle of: "rebase", "merge", "cherry-pick", "revert" or "".
func (r *Repo) UnderWay() string {
	hasFile := func(name string) bool { return exists(filepath.Join(r.GitDir, name)) }
	// With reftable these refs are no files.
	hasRef := func(name string) bool {
		_, err := r.Resolve(name)
		return err == nil
	}
	switch {
	case hasFile("rebase-merge"), hasFile("rebase-apply"):
		return "rebase"
	case hasFile("MERGE_HEAD"):
		return "merge"
	case hasRef("CHERRY_PICK_HEAD"):
		return "cherry-pick"
	case hasRef("REVERT_HEAD"):
		return "revert"
	}
	return ""
}

// MergeHeads lists the commits that are being merged in. Git writes MERGE_HEAD
// only after the pre-merge-commit hook, which has them as GITHEAD_<id> instead.
func (r *Repo) MergeHeads() []string {
	written, _ := os.ReadFile(filepath.Join(r.GitDir, "MERGE_HEAD")) // absent outside a merge
	heads := strings.Fields(string(written))
	own, _ := r.Resolve("HEAD")
	for _, entry := range r.env {
		name, _, _ := strings.Cut(entry, "=")
		id, named := strings.CutPrefix(name, "GITHEAD_")
		if named && id != own && !slices.Contains(heads, id) {
			heads = append(heads, id)
		}
	}
	return heads
}

// RebaseStart is the commit at which the rebase under way began, or "". ORIG_HEAD may have been overwritten since.
func (r *Repo) RebaseStart() string {
	for _, backend := range []string{"rebase-merge", "rebase-apply"} {
		id, err := os.ReadFile(filepath.Join(r.GitDir, backend, "orig-head"))
		if err == nil {
			return strings.TrimSpace(string(id))
		}
	}
	return ""
}

// MergeBase returns the commit at which two histories part, or ErrUnrelated.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	base, err := r.run(ctx, "merge-base", "--end-of-options", a, b)
	if exited(err, 1) {
		return "", ErrUnrelated
	}
	return base, err
}

// FastForward moves the checked-out branch, with its files, to a commit that descends from it.
func (r *Repo) FastForward(ctx context.Context, commit string) error {
	if r.Bare {
		return r.command("update-ref", "HEAD", commit).do(ctx)
	}
	return r.command("merge", "--quiet", "--ff-only", "--no-autostash", commit).do(ctx)
}

// Reset moves the checked-out branch, with its files, to any commit. It refuses to lose an uncommitted edit.
// It is not interrupted, which would leave the files between the two commits.
func (r *Repo) Reset(ctx context.Context, commit string) error {
	ctx = context.WithoutCancel(ctx)
	// Reset takes a file for edited if only its time differs from the index's.
	if err := r.command("update-index", "-q", "--refresh").sheltered().do(ctx); err != nil {
		return err
	}
	return r.command("reset", "--quiet", "--keep", commit, "--").sheltered().do(ctx)
}

// StartMerge merges a commit into the index and the work tree, and stops before the merge commit.
// Conflicts are no error; Unmerged lists them. It is not interrupted, so that the merge can always be aborted.
func (r *Repo) StartMerge(ctx context.Context, commit string) error {
	merge := r.command("merge", "--quiet", "--no-ff", "--no-commit", "--no-autostash", commit)
	err := merge.do(context.WithoutCancel(ctx))
	if r.UnderWay() == "merge" {
		return nil
	}
	return err
}

// Unmerged lists the files in which a merge has left conflicts.
func (r *Repo) Unmerged(ctx context.Context) ([]string, error) {
	return r.command("diff", "--name-only", "-z", "--diff-filter=U").fields(ctx)
}

// FinishMerge makes the commit of the merge that is under way. The hooks run.
func (r *Repo) FinishMerge(ctx context.Context, message string) error {
	return r.command("commit", "--quiet", "--message", message).do(ctx)
}

// AbortMerge takes back the merge that is under way, if there is one, even if ctx is done.
func (r *Repo) AbortMerge(ctx context.Context) error {
	if r.UnderWay() != "merge" {
		return nil
	}
	return r.command("merge", "--abort").do(context.WithoutCancel(ctx))
}

// TextMerge is three versions of a text.
type TextMerge struct {
	Ours, Base, Theirs []byte
	// TheirsWin settles each conflict for Theirs, where git would write its markers.
	TheirsWin bool
}

// MergeText merges line by line. The content is never nil without an error.
func (r *Repo) MergeText(ctx context.Context, m TextMerge) (content []byte, clean bool, err error) {
	dir, err := os.MkdirTemp("", "git-jin-merge-")
	if err != nil {
		return nil, false, err
	}
	defer os.RemoveAll(dir)
	merge := r.command("merge-file", "--stdout", "-L", "ours", "-L", "base", "-L", "theirs")
	if m.TheirsWin {
		merge.with("--theirs")
	}
	for i, side := range [][]byte{m.Ours, m.Base, m.Theirs} {
		file := filepath.Join(dir, strconv.Itoa(i))
		if err := os.WriteFile(file, side, 0o600); err != nil {
			return nil, false, err
		}
		merge.with(file)
	}
	content, err = merge.output(ctx)
	failure, failed := errors.AsType[*Failure](err)
	if failed && failure.Code > 0 && failure.Code < 128 { // the code is the number of conflicts
		return content, false, nil
	}
	return append([]byte{}, content...), err == nil, err
}
