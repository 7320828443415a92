// Package sync brings a clone up to date with its remotes, and holds the steps that follow every pull, whether it
// was started by `git jin sync`, the desk or git itself.
package sync

import (
	"context"
	"errors"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant"
)

// syncing is set for the git commands of a sync, whose hooks would otherwise report and build a second time.
const syncing = "JIN_SYNC=1"

// How a repository caught up with its remote.
const (
	NoRemote    = "no remote"
	UpToDate    = "up to date"
	FastForward = "fast-forward"
	Merged      = "merged"
	Failed      = "failed"
)

// Pulled is what a sync did to one repository.
type Pulled struct {
	Outcome  string `json:"outcome"`
	Upstream string `json:"upstream,omitempty"`
	// From and To are HEAD before and after.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Commits came from the remote; Ahead are those that it still lacks.
	Commits int `json:"commits"`
	Ahead   int `json:"ahead"`
}

// Synced is the record of the sync log. DLZ is nil in a clone that has none.
type Synced struct {
	AFS       Pulled  `json:"afs"`
	DLZ       *Pulled `json:"dlz"`
	Conflicts int     `json:"conflicts"`
}

// Pull brings the AFS, the DLZ and the journal up to their remotes. It builds
// nothing. A repository that cannot be merged stays as it was, and is in the error; the result is never nil.
func Pull(ctx context.Context, t *tenant.Tenant) (*Synced, error) {
	synced := &Synced{AFS: Pulled{Outcome: Failed}}
	head, err := t.Head()
	if err != nil {
		return synced, err
	}
	c, err := notes.TakeCheckout(ctx, t)
	if err != nil {
		return synced, err
	}
	defer c.Release()
	run := journal.Start(t, "sync", head.Commit)
	run.Add(journal.Sync, synced)
	// An edit that HEAD has must be known as such before HEAD moves on.
	if _, err := notes.ReadBacklog(ctx, t); err != nil {
		return synced, run.Finish(ctx, err)
	}
	var faults diag.List
	byField := func(ctx context.Context, repo *git.Repo, tip string, u notes.Upstream) error {
		return mergeAFS(ctx, c, repo, tip, u)
	}
	faults.Add(synced.AFS.pull(ctx, t.Repo, "AFS", byField))
	if faults == nil {
		faults.Add(journal.Fetch(ctx, t))
	}
	faults.Add(synced.pullDLZ(ctx, t, func(ctx context.Context, zone *git.Repo, tip string, u notes.Upstream) error {
		return merge(ctx, zone, tip, u, func() error { return nil })
	}))
	backlog, err := notes.ReadBacklog(context.WithoutCancel(ctx), t)
	faults.Add(err)
	synced.Conflicts = backlog.Conflicts.Count
	return synced, run.Finish(ctx, faults.Err())
}

// merger joins a remote's tip with commits that only this clone has.
type merger func(ctx context.Context, repo *git.Repo, tip string, u notes.Upstream) error

func (s *Synced) pullDLZ(ctx context.Context, t *tenant.Tenant, merge merger) error {
	zone, err := OpenDLZ(ctx, t)
	if zone == nil {
		return err
	}
	defer zone.Close()
	s.DLZ = &Pulled{}
	return s.DLZ.pull(ctx, zone, "DLZ", merge)
}

func mergeAFS(ctx context.Context, c *notes.Checkout, repo *git.Repo, tip string, u notes.Upstream) error {
	ancestor, err := repo.MergeBase(ctx, "HEAD", tip)
	if errors.Is(err, git.ErrUnrelated) {
		return notStarted(repo, u).WithHint("the two have no commit in common; check `git remote -v`")
	} else if err != nil {
		return err
	}
	err = c.Merge(ctx, ancestor, tip, func(amend func() error) error { return merge(ctx, repo, tip, u, amend) })
	if unmerged, ok := errors.AsType[*notes.UnmergedError](err); ok {
		return errors.Join(unmerged.Cause, byHand(repo, u, []string{unmerged.File}))
	}
	return err
}

// OpenDLZ opens the repository of the DLZ, or returns nil where this clone has none or its contract cannot say.
func OpenDLZ(ctx context.Context, t *tenant.Tenant) (*git.Repo, error) {
	head, err := t.Head()
	if err != nil {
		return nil, err
	}
	contract, fault := afs.Load(head.Tree)
	if fault != nil { // the build reports it
		contract = &afs.Contract{DLZ: afs.DLZ{Path: "../dlz"}}
	}
	dir := t.DLZPath(ctx, contract)
	if dir == "" {
		return nil, nil
	}
	zone, err := git.OpenOther(ctx, dir)
	if errors.Is(err, git.ErrNotRepo) {
		return nil, nil
	}
	return zone, err
}

func (p *Pulled) pull(ctx context.Context, repo *git.Repo, name string, merge merger) (err error) {
	p.From, _ = repo.Resolve("HEAD") // empty in a clone of an empty remote
	p.To, p.Outcome = p.From, Failed
	u := notes.UpstreamOf(ctx, repo)
	if u.Remote == "" {
		p.Outcome = NoRemote
		return nil
	}
	if u.Local == "" {
		return diag.Errorf(diag.Conflict, "the %s is on no branch, so there is nothing to merge into", name).WithHint("run `git -C %s switch main`", tenant.Shown(repo.Dir))
	}
	if err := notes.RefuseUnfinished(repo); err != nil {
		return err
	}
	p.Upstream = u.String()
	if err := fetch(ctx, repo.WithEnv(syncing), name, u); err != nil {
		return err
	}
	tip := u.Tip(repo)
	if p.From != "" {
		if p.Ahead, p.Commits, err = u.Gap(ctx, repo); err != nil {
			return err
		}
	}
	outcome := FastForward
	switch {
	case tip == "" || (p.From != "" && p.Commits == 0):
		outcome = UpToDate
	case p.Ahead == 0:
		err = explain(repo.WithEnv(syncing).FastForward(ctx, tip), notStarted(repo, u))
	default:
		outcome, err = Merged, merge(ctx, repo, tip, u)
		p.Ahead++
	}
	if err != nil {
		return err
	}
	p.To, _ = repo.Resolve("HEAD")
	p.Outcome = outcome
	return nil
}

func fetch(ctx context.Context, repo *git.Repo, name string, u notes.Upstream) error {
	fault := diag.Errorf(diag.StorageUnavailable, "cannot fetch the %s from %s", name, u.Remote).
		WithHint("check the network and `git remote -v`, then sync again")
	return explain(repo.FetchBranches(ctx, u.Remote), fault)
}

func notStarted(repo *git.Repo, u notes.Upstream) *diag.Error {
	return diag.Errorf(diag.Conflict, "cannot merge %s into %s, which is left as it was", u, repo.Dir).
		WithHint("commit your changes there, or set them aside with `git stash -u`, then sync again")
}

// explain puts git's own words under a fault, if git is what failed.
func explain(err error, fault *diag.Error) error {
	if failure, ok := errors.AsType[*git.Failure](err); ok {
		return fault.WithDetail("%s", failure.Stderr)
	}
	return err
}

// merge makes a merge commit. amend may change the merged files first. On any failure the merge is aborted.
func merge(ctx context.Context, repo *git.Repo, tip string, u notes.Upstream, amend func() error) (err error) {
	repo = repo.WithEnv(syncing)
	defer func() {
		if err != nil {
			err = errors.Join(err, repo.AbortMerge(ctx))
		}
	}()
	if err := repo.StartMerge(ctx, tip); repo.UnderWay() != "merge" {
		return explain(err, notStarted(repo, u))
	}
	if err := amend(); err != nil {
		return err
	}
	unmerged, err := repo.Unmerged(ctx)
	if err != nil || len(unmerged) > 0 {
		return errors.Join(err, byHand(repo, u, unmerged))
	}
	err = repo.FinishMerge(ctx, "Merge "+u.String())
	return explain(err, diag.Errorf(diag.Conflict, "git refused the merge of %s, so %s is left as it was", u, repo.Dir).WithHint("%s", mergeHint(repo, u)))
}

func byHand(repo *git.Repo, u notes.Upstream, files []string) error {
	if len(files) == 0 {
		return nil
	}
	return diag.Errorf(diag.Conflict, "you and %s both changed %s, so nothing was merged", u, ui.Some(files, 5)).At(files[0], 0).WithHint("%s", mergeHint(repo, u))
}

func mergeHint(repo *git.Repo, u notes.Upstream) string {
	command := "git"
	if _, ok := files.Within(repo.Dir, "."); !ok {
		command += " -C " + tenant.Shown(repo.Dir)
	}
	return "run `" + command + " merge " + u.String() + "`, settle what it reports, commit, and sync again"
}
