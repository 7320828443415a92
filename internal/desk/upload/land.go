package upload

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/tenant"
)

// attempts bounds how often a confirmation starts over, or its commit is made anew, because a branch has moved.
const attempts = 6

// published are the folders that people's edits go to. A commit that keeps to them changes nothing of a trial.
var published = []string{notebook.NotesDir, notebook.BookmarksDir, findings.DecisionsDir}

// Outcome is what came of a confirmation.
type Outcome struct {
	// Commit is the AFS's commit with the upload, or "" if it has not landed. Repeated says that it had landed before.
	Commit   string
	Repeated bool
	// Preview is set where the upload no longer comes out as it was shown.
	Preview *Preview
	// InDLZ is true once the DLZ has taken the files, whatever became of their pins.
	InDLZ bool
}

// Confirm tries the upload once more, and lands it if it comes out as in the preview with that Seen.
// The outcome is never nil.
func (u *Upload) Confirm(ctx context.Context, seen string) (*Outcome, error) {
	outcome := &Outcome{}
	for range attempts {
		t, err := u.startTrial(ctx)
		if err == nil {
			err = t.confirm(ctx, seen, outcome)
		}
		t.close()
		if !errors.Is(err, git.ErrMoved) {
			return outcome, t.reword(err).Err()
		}
	}
	return outcome, diag.Errorf(diag.Conflict, "others kept changing the tenant while the upload was being checked").
		WithHint("confirm again in a minute")
}

var seenForm = lazy.Regexp(`^([a-z0-9]{26})\.[0-9a-f]{64}$`)

func (t *trial) confirm(ctx context.Context, seen string, outcome *Outcome) (err error) {
	parts := seenForm().FindStringSubmatch(seen)
	if parts == nil {
		return diag.Errorf(diag.Usage, "this confirms no preview").WithHint("send the file again")
	}
	t.mark = parts[1]
	if outcome.Commit, err = t.landedBefore(ctx); outcome.Commit != "" || err != nil {
		outcome.Repeated = err == nil
		return err
	}
	preview, err := t.run(ctx)
	if err != nil || preview.Seen != seen {
		outcome.Preview = preview
		return err
	}
	// The DLZ goes first, so that no pin is ever without its bytes. It only grows, so the AFS is asked before.
	if err := t.onNewest(ctx, t.afs.Probe); err != nil {
		return t.afs.refusal(err)
	}
	if err := t.dlz.Deliver(ctx); err != nil {
		return t.dlz.refusal(err)
	}
	outcome.InDLZ = true
	if err := t.onNewest(ctx, t.afs.Deliver); err != nil {
		return t.afs.refusal(err)
	}
	outcome.Commit, err = t.afs.Resolve("HEAD")
	t.journal(ctx)
	return err
}

// landedBefore finds the commit of an earlier confirmation of the same preview.
func (t *trial) landedBefore(ctx context.Context) (string, error) {
	const recent = 1000
	commits, err := t.afs.Trailers(ctx, git.Walk{From: []string{t.afs.Base}, Limit: recent}, trailer)
	for _, commit := range commits {
		if slices.Contains(commit.Values, t.mark) {
			return commit.ID, nil
		}
	}
	return "", err
}

// onNewest takes a step with the AFS's commit. If edits have been published meanwhile, it
// puts the commit on top of them and tries again. After any other change, the error is git.ErrMoved.
func (t *trial) onNewest(ctx context.Context, step func(context.Context) error) error {
	for range attempts {
		tip, err := t.afs.Tip(ctx)
		if err != nil {
			return err
		}
		if tip != t.afs.Base {
			if err := t.moveOnto(ctx, tip); err != nil {
				return err
			}
		}
		if err := step(ctx); !errors.Is(err, git.ErrMoved) {
			return err
		}
	}
	return git.ErrMoved
}

func (t *trial) moveOnto(ctx context.Context, tip string) error {
	differences, err := t.afs.Diff(ctx, t.afs.Base, tip)
	if err != nil {
		return err
	}
	for _, d := range differences {
		if folder, _, _ := strings.Cut(d.After.Path, "/"); !slices.Contains(published, folder) {
			return git.ErrMoved
		}
	}
	if err := t.afs.StartAt(ctx, tip); err != nil {
		return err
	}
	return t.record(ctx, t.afs)
}

// journal records the pins in the real tenant, under the uploader's name, and shares the record as a push would.
func (t *trial) journal(ctx context.Context) {
	repo := t.t.Repo.WithoutPrompts().WithEnv(git.Author(t.by.Name, t.by.Email)...)
	uploader := &tenant.Tenant{Repo: repo, Now: t.t.Now}
	t.pinned.Journal(ctx, uploader, t.afs.Base)
	if t.afs.remote != "" && repo.ConfigBool(ctx, "jin.pushLog", true) {
		_ = journal.Push(ctx, uploader) // the record goes with the next push
	}
}

// refusal words the failure to deliver a clone's commit.
func (c *clone) refusal(err error) error {
	if c.remote == "" {
		return c.explain(err, diag.Errorf(diag.PublishFailure, "this desk’s %s did not take the commit", c.name))
	}
	return c.explain(err, diag.Errorf(diag.PublishFailure, "the %s’s remote did not take the commit", c.name))
}

// explain puts git's own words under a fault, if git is what failed.
func (c *clone) explain(err error, fault *diag.Error) error {
	failure, ok := errors.AsType[*git.Failure](err)
	if !ok {
		return err
	}
	return fault.WithDetail("%s", failure.Stderr).
		WithHint("try again later; if it lasts, show this to the desk’s owner")
}

// reword takes the trial's folders out of faults.
func (t *trial) reword(err error) diag.List {
	folders := strings.NewReplacer(t.path("")+"/", "", t.dir+"/AFS.scratch/", "", t.dir+"/", "")
	faults := diag.All(err)
	for _, fault := range faults {
		fault.Message, fault.Hint = folders.Replace(fault.Message), folders.Replace(fault.Hint)
		for i, detail := range fault.Details {
			fault.Details[i] = folders.Replace(detail)
		}
	}
	return faults
}
