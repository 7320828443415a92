package ghaction

import (
	"context"
	"fmt"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/team/sync"
)

// publishEdits commits and pushes what waits in the shared SIS, if this is a scheduled run of the default branch.
// A push with the job's token starts no workflow, so the checkout is left at the new commit, for this run to release.
func (j *job) publishEdits(ctx context.Context) error {
	if j.runner.eventName != "schedule" || j.t.SharedSIS(ctx) == "" {
		return nil
	}
	branch, err := j.releasingBranch(ctx)
	if err != nil || branch == "" {
		return err
	}
	if err := j.standOn(ctx, branch); err != nil {
		return err
	}
	follower, err := sync.Follow(ctx, j.remote)
	if err != nil {
		return err
	}
	round, failure := follower.Publish(ctx)
	for _, commit := range round.Commits {
		said := fmt.Sprintf("Published %s to %s in %s.",
			diag.Count(len(commit.Edits), "edit"), commit.Kind, git.Short(commit.ID))
		j.log.Step("%s", said)
		j.summary.say("%s", said)
	}
	if round.Conflicts > 0 {
		j.warn(diag.Count(round.Conflicts, "edit")+" held back", errInConflict)
	}
	j.runner.commit, err = j.t.Repo.Resolve("HEAD")
	if len(diag.All(failure)) > round.Conflicts {
		return failure
	}
	return err
}

var errInConflict = diag.Errorf(diag.Conflict, "settle what is in conflict on the desk")

// standOn checks out the tip of the default branch, with all its history.
func (j *job) standOn(ctx context.Context, branch string) error {
	repo := j.remote.Repo
	if err := repo.FetchHistory(ctx, "origin", notes.Upstream{Remote: "origin", Branch: branch}.Refspec()); err != nil {
		return err
	}
	if err := repo.SetDefaultBranch(ctx, "origin", branch); err != nil {
		return err
	}
	return repo.Track(ctx, "origin", branch)
}
