package ghaction

import (
	"cmp"
	"context"
	"slices"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/github"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant"
)

var releasingEvents = []string{"push", "workflow_dispatch", "schedule"}

// branch builds the commit, and releases it if it is on the default branch.
func (j *job) branch(ctx context.Context) error {
	branch, err := j.releasingBranch(ctx)
	if err != nil {
		return err
	}
	if branch == "" {
		return j.onlyBuild(ctx)
	}
	// The KLS takes its deliveries' times from the journal.
	journalErr := journal.Fetch(ctx, j.remote)
	run, record := journal.Start(j.t, "ci run", j.head.Commit), &release.Record{Tag: release.Tag(j.head.Commit)}
	run.Add(journal.Release, record)
	err = run.Finish(ctx, j.release(ctx, branch, record))
	if journalErr == nil && j.t.Repo.ConfigBool(ctx, "jin.pushLog", true) {
		journalErr = journal.Push(ctx, j.remote)
	}
	if journalErr != nil {
		j.warn("this run's records were not sent to the journal", journalErr)
	}
	return err
}

func (j *job) onlyBuild(ctx context.Context) error {
	c, err := j.contract()
	if err == nil {
		_, err = j.build(ctx, c, true)
	}
	if err == nil {
		j.summary.say("Built, and not released: only the default branch is, after a push, on a schedule or by hand.")
	}
	return err
}

// releasingBranch is the default branch if this run is to release it, and else "".
func (j *job) releasingBranch(ctx context.Context) (string, error) {
	if !slices.Contains(releasingEvents, j.runner.eventName) {
		return "", nil
	}
	repository, err := j.describe(ctx, func(r github.Repository) bool { return r.DefaultBranch != "" })
	if err != nil {
		return "", err
	}
	ref := j.runner.ref
	if !j.ownRepository() {
		ref = "refs/heads/" + j.t.Repo.Branch(ctx)
	}
	if ref != "refs/heads/"+repository.DefaultBranch {
		return "", nil
	}
	if j.ownRepository() && j.runner.commit != "" && !j.t.Repo.IsAncestor(ctx, j.head.Commit, j.runner.commit) {
		return "", diag.Errorf(diag.NotPermitted, "the checkout is at %s, but the event is about %s", git.Short(j.head.Commit), git.Short(j.runner.commit)).
			WithHint("check out the event's own commit; for another repository's AFS, give the input repository")
	}
	return repository.DefaultBranch, nil
}

func (j *job) release(ctx context.Context, branch string, record *release.Record) error {
	c, err := j.contract()
	if err != nil {
		return err
	}
	public, err := j.isPublic(ctx)
	if err != nil {
		return err
	}
	policy, err := j.policy(c, public)
	if err != nil {
		return err
	}
	place, err := j.place(c)
	if err != nil {
		return err
	}
	built, err := j.build(ctx, c, true)
	if err != nil {
		return err
	}
	if err := policy.Check(built.Manifest.Tables); err != nil {
		return err
	}
	from := release.Source{Revision: j.head, KLS: built.KLS, Manifest: built.Manifest, Policy: policy}
	published, err := place.Publish(ctx, &release.Publication{
		Tenant: c.Tenant, Commit: j.head.Commit, Record: record, UI: j.log,
		Trunk: release.Trunk{Repo: j.remote.Repo, Remote: "origin", Branch: branch},
		Assemble: func(partSize int64) (*release.Bundle, error) {
			return j.assemble(ctx, from, cmp.Or(j.PartSize, partSize), place, public)
		},
	})
	if err != nil {
		return err
	}
	if record.Unchanged {
		j.summary.say("This commit has its release already.")
	}
	j.result.ReleaseURL = published.URL
	j.log.Step("Released as %s: %s", record.Tag, published.URL)
	headline := page{"Released as [" + record.Tag + "](" + published.URL + ")."}
	if j.store != nil {
		headline = nil
		headline.say("Released as %s, to %s.", record.Tag, published.URL)
	}
	j.summary = append(headline, j.summary...)
	if err := place.Sweep(ctx, published); err != nil {
		j.warn("drafts of earlier runs may be left", err)
	}
	return nil
}

// policy is the contract's rule for a release. That the repository is public counts only if the release goes there.
func (j *job) policy(c *afs.Contract, public bool) (release.Policy, error) {
	return release.PolicyOf(c, public && j.store == nil)
}

// place is where the release goes: to the store if there is one, and only else to GitHub.
func (j *job) place(c *afs.Contract) (release.Place, error) {
	if j.store != nil {
		return release.InStore(j.store, c.Tenant), nil
	}
	client, err := j.connect()
	return &release.GitHub{Client: client}, err
}

func (j *job) assemble(
	ctx context.Context, from release.Source, partSize int64, place release.Place, public bool,
) (*release.Bundle, error) {
	bundle, err := release.Assemble(ctx, j.t, from, release.Shape{PartSize: partSize, Binary: j.Binary})
	if err != nil {
		return nil, j.withhold(err)
	}
	notes := j.notes(ctx, place, bundle.Manifest, public)
	bundle.Notes = notes.within(maxNotes, "`git jin diff` shows all.")
	j.summary = append(j.summary, notes...)
	for _, left := range bundle.LeftOut {
		j.summary.say("The report %s is not attached, since it reads what is not released: %s.",
			left.Report, ui.Some(left.Reads, 8))
	}
	return bundle, nil
}

// lastRelease finds the nearest release in HEAD's history, for which a shallow checkout is deepened.
func (j *job) lastRelease(ctx context.Context, place release.Place) (*release.Release, error) {
	if j.t.Repo.Shallow {
		if err := j.fetch(ctx, j.head.Commit); err != nil {
			return nil, err
		}
	}
	return release.Nearest(ctx, j.t.Repo, place, j.head.Commit)
}

// notes says what the release holds, and what changed since the last one in this commit's history.
func (j *job) notes(ctx context.Context, place release.Place, m *kls.Manifest, public bool) page {
	var notes page
	notes.say("The KLS of %s at commit %s. Fetch it with `git jin download %s`.", m.Tenant, m.AFSCommit, git.Short(m.AFSCommit))
	if m.IsSubset() {
		notes.say("It is a subset, with only the tables that the contract releases: %s.", ui.Some(m.Selection, 50))
	}
	notes.say("Content digest: `%s`", m.Digest)
	last, err := j.lastRelease(ctx, place)
	if err == nil && last == nil {
		notes.say("No earlier commit has a release.")
		return notes
	}
	var before *tenant.Revision
	if err == nil {
		before, err = j.t.At(last.Commit)
	}
	if err == nil {
		notes.say("## Since %s", release.Tag(last.Commit))
		err = j.compare(ctx, &notes, before, public)
	}
	if err != nil {
		notes.say("What changed since the last release could not be worked out.")
		j.warn("the release's notes lack the changes", err)
	}
	return notes
}
