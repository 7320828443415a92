package ghaction

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/github"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/tenant"
	"github.com/git-jin/git-jin/internal/tenant/roles"
)

// marker starts our comment, and does not show.
const marker = "<!-- git-jin: data diff -->"

var commitID = lazy.Regexp(`^[0-9a-f]{40}$`)

func (j *job) pullRequest(ctx context.Context) error {
	number := cmp.Or(j.runner.event.PullRequest.Number, j.runner.event.Number)
	if number == 0 || !commitID().MatchString(j.runner.event.PullRequest.Base.SHA) {
		return diag.Errorf(diag.InputMissing, "the event names no pull request with a base commit").
			WithHint("leave GITHUB_EVENT_PATH as the runner sets it")
	}
	if origin := j.runner.outsider(); origin != "" {
		return j.outsidersPullRequest(ctx, origin)
	}
	failure := j.review(ctx)
	if ctx.Err() != nil {
		return failure // a later push has cancelled this run, and will comment
	}
	// A failure is posted too, or the last push's diff would pass for this one's.
	client, err := j.connect()
	if err == nil {
		text := j.outcome(failure).within(github.MaxComment-len(marker+"\n"), "The run's summary has more.")
		err = client.KeepComment(ctx, number, marker, text)
	}
	return errors.Join(failure, err)
}

func (j *job) outsidersPullRequest(ctx context.Context, origin string) error {
	skipped := fmt.Sprintf("This pull request comes from %s, so its run has no secrets and cannot write. "+
		"It skipped scripts, the build, data tests, the data diff and the comment.", origin)
	j.log.Step("%s", skipped)
	j.summary.say("%s", skipped)
	j.summary.say("For a full run, a maintainer can review it and push it to a branch of this repository.")
	if _, err := j.admit(ctx); err != nil {
		return err
	}
	c, err := j.contract()
	if err != nil {
		return err
	}
	if err = j.withhold(j.check(ctx, c)); err == nil {
		j.summary.say("The roles, the contract, the notes and the SQL passed what could be checked.")
	}
	// These say which checks wanted the DLZ.
	for _, notice := range j.t.UI.Notices() {
		j.summary.say("- %s", notice.Message)
	}
	return err
}

func (j *job) review(ctx context.Context) error {
	base, err := j.admit(ctx)
	if err != nil {
		return err
	}
	c, err := j.contract()
	if err != nil {
		return err
	}
	built, err := j.build(ctx, c, false)
	if err != nil {
		return err
	}
	// The build has filled the cache, so this costs only what a build does not look at.
	if err := j.check(ctx, c); err != nil {
		return j.withhold(err)
	}
	public, err := j.isPublic(ctx)
	if err != nil {
		return err
	}
	policy, refusal := j.policy(c, public)
	if err := policy.Check(built.Manifest.Tables); err != nil {
		return err
	}
	if refusal != nil {
		j.summary.say("Nothing will be released: %s.", diag.All(refusal)[0].Message)
	}
	err = j.compare(ctx, &j.summary, base, public)
	if err == nil || diag.Is(err, diag.StorageUnavailable) || ctx.Err() != nil {
		return err
	}
	// HEAD has been built, so the fault is the base's, and this may be the pull request that mends it.
	j.warn("there is no data diff, because the base "+git.Short(base.Commit)+" does not build", err)
	return nil
}

// admit enforces the base's roles.yml, and returns the commit that the pull request changes.
func (j *job) admit(ctx context.Context) (*tenant.Revision, error) {
	base, start, err := j.bases(ctx)
	if err != nil {
		return nil, err
	}
	changed, err := roles.Changed(j.head.Tree, start.Tree)
	if err != nil || len(changed) == 0 {
		return start, err
	}
	rules, err := afs.LoadRoles(base.Tree)
	if err != nil {
		return nil, diag.Errorf(diag.NotPermitted, "the base's roles.yml is broken, so nobody counts as an operator: %v", err).
			At(changed[0], 0).WithHint("someone who may bypass this check has to mend it on the base branch")
	}
	opener := cmp.Or(j.runner.event.PullRequest.User.Login, j.runner.actor)
	if err := roles.Permit(rules, roles.Identity{Login: opener}, changed...); err != nil || rules == nil {
		return start, err
	}
	// Whoever can push to an operator's branch could else act in their name.
	pusher, err := j.pusher(ctx, opener)
	if err != nil {
		return nil, err
	}
	if pusher == "" {
		return nil, diag.Errorf(diag.NotPermitted,
			"only an operator may change %s, and GitHub does not say who pushed this commit", changed[0]).
			At(changed[0], 0).
			WithHint("an operator can review the change, and push to the branch; `git commit --allow-empty` will do")
	}
	return start, roles.Permit(rules, roles.Identity{Login: pusher}, changed...)
}

// pusher is who put the pull request's newest commit forward, or "" if that is not known.
// An event such as reopening changes no commit, so its sender does not count.
func (j *job) pusher(ctx context.Context, opener string) (string, error) {
	event := j.runner.event
	switch {
	case event.Action == "opened" || event.Action == "":
		return opener, nil
	case event.Action == "synchronize":
		return cmp.Or(event.Sender.Login, j.runner.actor, opener), nil
	case j.runner.outsider() != "":
		return "", nil // the pushes to a fork are not among this repository's
	}
	client, err := j.connect()
	if err != nil {
		return "", err
	}
	return client.Pusher(ctx, event.PullRequest.Head.Ref, event.PullRequest.Head.SHA)
}

// bases returns the base commit, and the last commit of its history that HEAD has too.
func (j *job) bases(ctx context.Context) (base, start *tenant.Revision, err error) {
	pull := j.runner.event.PullRequest
	id := pull.Base.SHA
	head, err := j.t.Repo.Commit(j.head.Commit)
	if err != nil {
		return nil, nil, err
	}
	// The runner checks out GitHub's trial merge, whose first parent can be newer than the event's base.
	if parents := head.ParentHashes; len(parents) == 2 && parents[1].String() == pull.Head.SHA {
		id = parents[0].String()
	}
	common, err := j.t.Repo.MergeBase(ctx, id, j.head.Commit)
	if err != nil {
		if err = j.fetch(ctx, id); err == nil {
			common, err = j.t.Repo.MergeBase(ctx, id, j.head.Commit)
		}
	}
	if err != nil {
		return nil, nil, diag.Errorf(diag.InputMissing, "cannot get the base commit %s, so nothing can be compared: %w", git.Short(id), err).
			WithHint("check out the AFS with `fetch-depth: 0`")
	}
	if base, err = j.t.At(id); err == nil {
		start, err = j.t.At(common)
	}
	return base, start, err
}
