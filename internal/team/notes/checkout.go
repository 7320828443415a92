package notes

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/tenant"
)

// publishing is set for the hooks of a publish, which have no reason to remind anyone.
const publishing = "JIN_PUBLISH"

// Checkout is the right to change a tenant's work tree and branch, held by one publish or sync at a time.
type Checkout struct {
	t      *tenant.Tenant
	writer *git.Writer
}

// TakeCheckout waits its turn, and clears up after a publish that was killed.
func TakeCheckout(ctx context.Context, t *tenant.Tenant) (*Checkout, error) {
	if err := requireAFS(t); err != nil {
		return nil, err
	}
	writer, err := t.Repo.Lock(ctx)
	if err != nil {
		return nil, err
	}
	if err := RefuseUnfinished(t.Repo); err != nil {
		writer.Unlock()
		return nil, err
	}
	return &Checkout{t, writer}, nil
}

// Release lets the next publish or sync in.
func (c *Checkout) Release() { c.writer.Unlock() }

// RefuseUnfinished fails while git waits in the middle of a merge, a rebase or the like.
func RefuseUnfinished(repo *git.Repo) error {
	operation := repo.UnderWay()
	if operation == "" {
		return nil
	}
	return diag.Errorf(diag.Conflict, "a %s is under way in %s", operation, repo.Dir).
		WithHint("end it with `git %[1]s --continue` or `git %[1]s --abort`, then run this again", operation)
}

// refuseEdited guards a file whose uncommitted edits new content would destroy.
// Edits that equal the new content are what `git reset` leaves of a publish.
func (c *Checkout) refuseEdited(ctx context.Context, file git.File, committed []byte) error {
	dir := path.Dir(file.Path)
	if info, err := os.Lstat(filepath.Join(c.t.Repo.Dir, dir)); err == nil && !info.IsDir() {
		return diag.Errorf(diag.ForbiddenIO, "%s is a link or a file, not a folder", dir).At(dir, 0).
			WithHint("replace it with a folder, and commit")
	}
	edited, err := c.t.Repo.Uncommitted(ctx, file.Path)
	if err != nil {
		return err
	}
	asCommitted := c.writer.Holds(git.File{Path: file.Path, Content: committed})
	// Status leaves out a new file that is ignored.
	if len(edited) == 0 && (committed != nil || asCommitted) {
		return nil
	}
	if index, err := c.t.Repo.IndexTree(ctx); err == nil && (asCommitted || c.writer.Holds(file)) {
		staged, err := contentIn(index, file.Path)
		if err == nil && (bytes.Equal(staged, committed) || bytes.Equal(staged, file.Content)) {
			return nil
		}
	}
	return diag.Errorf(diag.Conflict, "this file has uncommitted edits, which publishing would overwrite").At(file.Path, 0).
		WithHint("commit them, or set them aside with `git stash -u`, then publish again; what you captured is still in the SIS")
}

// commit makes a commit with the hooks running as usual. If git refuses it, the fault has the hint.
func (c *Checkout) commit(ctx context.Context, commit git.NewCommit, author Editor, hint string) (string, error) {
	commit.RunHooks = true
	// A server may have no identity of its own to commit under.
	committer := c.t.Repo.IdentityOr(ctx, author.Name, author.Email)
	commit.Env = slices.Concat(committer, git.Author(author.Name, author.Email), []string{publishing + "=1"})
	made, err := c.writer.Commit(ctx, commit)
	if made != nil {
		return made.ID, err
	}
	if failure, ok := errors.AsType[*git.Failure](err); ok && failure.Verb == "commit" {
		err = diag.Errorf(diag.PublishFailure, "git refused the commit").WithDetail("%s", failure.Stderr).WithHint("%s", hint)
	}
	return "", err
}

// CommitFile commits one file on top of parent, with the care of a publish: the user's other work stays as it is,
// the hooks run, and a failure changes nothing. If HEAD has moved on, or the file has uncommitted edits, the error
// is a CONFLICT.
func CommitFile(ctx context.Context, t *tenant.Tenant, by Editor, parent string, file git.File, message string) (string, error) {
	if err := by.check(); err != nil {
		return "", err
	}
	c, err := TakeCheckout(ctx, t)
	if err != nil {
		return "", err
	}
	defer c.Release()
	edited, err := t.Repo.Uncommitted(ctx, file.Path)
	if err != nil {
		return "", err
	}
	if len(edited) > 0 {
		return "", diag.Errorf(diag.Conflict, "this file has uncommitted edits, which saving would overwrite").At(file.Path, 0).
			WithHint("commit them, or set them aside with `git stash`, then save again")
	}
	commit := git.NewCommit{Parent: parent, Files: []git.File{file}, Message: message + "\nJin-Edit: " + newMark() + "\n"}
	id, err := c.commit(ctx, commit, by, "nothing was changed; fix the cause, and save again")
	if errors.Is(err, git.ErrMoved) {
		return "", diag.Errorf(diag.Conflict, "another commit was made meanwhile").WithHint("save again")
	}
	return id, err
}
