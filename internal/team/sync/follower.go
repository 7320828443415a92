package sync

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/git-jin/git-jin/internal/ingest/withdraw"
	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Follower keeps a clone that nobody works in level with its remote. A commit that it makes is pushed or taken back,
// so the clone can be deleted at any time. It is safe for concurrent use.
type Follower struct {
	t        *tenant.Tenant
	upstream notes.Upstream

	// moving is held while the AFS's branch may move.
	moving sync.Mutex
	// pulling is held by Pull. pulled is HEAD at the last one that succeeded.
	pulling sync.Mutex
	pulled  string
}

// followedRef is the last HEAD that the remote was seen to have. After a forced push, only this tells that commit
// from somebody's own work.
const followedRef = "refs/jin-followed"

// Follow takes over a clone, and clears up after a follower that was killed.
func Follow(ctx context.Context, t *tenant.Tenant) (*Follower, error) {
	f := &Follower{t: t, upstream: notes.UpstreamOf(ctx, t.Repo)}
	if f.upstream.Remote == "" || f.upstream.Local == "" || f.upstream.Local != f.upstream.Branch {
		return nil, diag.Errorf(diag.InputMissing, "this clone is on no branch that a remote has under the same name").
			WithHint("make a clone to follow with `git jin clone URL DIR`")
	}
	if err := f.dropUnsent(ctx); err != nil {
		return nil, err
	}
	_, err := f.head(ctx)
	return f, err
}

// head is HEAD's commit, unless that is somebody's own work, which following would lose or push.
func (f *Follower) head(ctx context.Context) (string, error) {
	head, err := f.t.Repo.Resolve("HEAD")
	if err != nil {
		return "", err
	}
	followed, err := f.t.Repo.Lookup(followedRef)
	if err != nil || head == followed {
		return head, err
	}
	if !f.t.Repo.IsAncestor(ctx, head, f.upstream.Tip(f.t.Repo)) {
		return "", diag.Errorf(diag.Conflict, "this clone has commits that %s lacks, so it cannot follow that", f.upstream).
			WithHint("push them, or make a clone to follow with `git jin clone URL DIR`")
	}
	return head, f.t.Repo.Retain(ctx, followedRef, head)
}

// level moves the AFS to its remote's tip, also where that history has been rewritten, and returns the commit.
func (f *Follower) level(ctx context.Context) (string, error) {
	const patience = 2 * time.Minute
	fetching, stop := context.WithTimeout(ctx, patience)
	defer stop()
	if err := fetch(fetching, f.t.Repo.WithEnv(syncing), "AFS", f.upstream); err != nil {
		return "", err
	}
	head, err := f.head(ctx)
	tip := f.upstream.Tip(f.t.Repo)
	if err != nil || tip == "" || tip == head {
		return head, err
	}
	c, err := notes.TakeCheckout(ctx, f.t)
	if err != nil {
		return "", err
	}
	defer c.Release()
	if err := f.reset(ctx, tip); err != nil {
		return "", err
	}
	return tip, f.t.Repo.Retain(ctx, followedRef, tip)
}

// reset moves the branch. Its caller holds the checkout.
func (f *Follower) reset(ctx context.Context, commit string) error {
	return explain(f.t.Repo.WithEnv(syncing).Reset(ctx, commit), notStarted(f.t.Repo, f.upstream))
}

// Pull brings the AFS, the DLZ and the journal up to their remotes, and deletes the copies of withdrawn deliveries.
// While the AFS's remote has nothing new, it costs one fetch and leaves no record.
func (f *Follower) Pull(ctx context.Context) error {
	f.pulling.Lock()
	defer f.pulling.Unlock()
	f.moving.Lock()
	head, err := f.level(ctx)
	f.moving.Unlock()
	if err != nil || head == f.pulled && !f.isDLZBehind(ctx) {
		return err
	}
	synced := &Synced{AFS: Pulled{Outcome: FastForward, Upstream: f.upstream.String(), From: f.pulled, To: head}}
	run := journal.Start(f.t, "sync", head)
	run.Add(journal.Sync, synced)
	err = run.Finish(ctx, errors.Join(journal.Fetch(ctx, f.t), synced.pullDLZ(ctx, f.t, refuseMerge)))
	err = errors.Join(err, withdraw.Follow(ctx, f.t, synced.Options(err).Unmerged...))
	if err == nil {
		f.pulled = head
	}
	return err
}

// refuseMerge keeps what a rewrite has taken from the DLZ from coming back.
func refuseMerge(_ context.Context, zone *git.Repo, _ string, u notes.Upstream) error {
	return diag.Errorf(diag.Conflict, "the DLZ has commits that %s lacks", u).
		WithHint("if its history was rewritten, delete %s and clone it again", zone.Dir)
}

// isDLZBehind goes by the last fetch, which the pulse renews.
func (f *Follower) isDLZBehind(ctx context.Context) bool {
	zone, _ := OpenDLZ(ctx, f.t) // the pulse reports a DLZ that cannot be opened
	if zone == nil {
		return false
	}
	defer zone.Close()
	_, behind, _ := notes.UpstreamOf(ctx, zone).Gap(ctx, zone)
	return behind > 0
}

// Publish commits and pushes the edits that wait. What does not reach the remote waits on, and is not in the Round.
func (f *Follower) Publish(ctx context.Context) (*notes.Round, error) {
	round := &notes.Round{Commits: []notes.Commit{}}
	err := f.send(ctx, func() (err error) {
		round, err = notes.Publish(ctx, f.t, notes.PublishOptions{Push: true})
		if round.PushedTo == "" {
			round.Commits = []notes.Commit{}
		}
		return err
	})
	return round, err
}

// Send runs commit on the remote's tip, and pushes what that commits. It runs it anew if another push comes first.
func (f *Follower) Send(ctx context.Context, commit func() error) error {
	return f.send(ctx, func() error {
		if err := commit(); err != nil {
			return err
		}
		return notes.Push(ctx, f.t)
	})
}

func (f *Follower) send(ctx context.Context, commitAndPush func() error) error {
	const attempts = 6
	f.moving.Lock()
	defer f.moving.Unlock()
	start, err := f.level(ctx)
	if err != nil {
		return unsent(err)
	}
	for attempt := 1; ; attempt++ {
		if err := files.Write(f.sendingPath(), []byte(start)); err != nil {
			return err
		}
		failure := commitAndPush()
		finishing := context.WithoutCancel(ctx)
		if err := f.dropUnsent(finishing); err != nil {
			return errors.Join(failure, err)
		}
		if _, err := f.head(finishing); err != nil || !diag.Is(failure, diag.PublishFailure) {
			return errors.Join(failure, err)
		}
		tip, err := f.level(ctx)
		if err != nil || tip == start || attempt == attempts {
			return unsent(failure)
		}
		start = tip
	}
}

// unsent replaces the hints that are for someone at a terminal, or that speak of a commit which is now gone.
func unsent(failure error) error {
	faults := diag.All(failure)
	for _, fault := range faults {
		if fault.Type != diag.Conflict {
			fault.WithHint("nothing was sent, and nothing is lost; try again, or tell whoever looks after the remote")
		}
	}
	return faults
}

// sendingPath is a file that names the commit from which a send has started, while that is under way.
func (f *Follower) sendingPath() string { return filepath.Join(f.t.Repo.GitDir, "jin-sending") }

// dropUnsent ends a send, and drops those of its commits that the remote lacks. Nobody was told that they are saved.
func (f *Follower) dropUnsent(ctx context.Context) error {
	start, err := os.ReadFile(f.sendingPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// This also waits for a git that a killed follower has left running, and that may still commit.
	c, err := notes.TakeCheckout(ctx, f.t)
	if err != nil {
		return err
	}
	defer c.Release()
	walk := git.Walk{From: []string{"HEAD"}, Not: []string{string(start)}, NotRefs: git.RemoteBranches}
	commits, err := f.t.Repo.Commits(ctx, walk)
	if err != nil {
		return err
	}
	if len(commits) > 0 && !slices.ContainsFunc(commits, f.isByHand) {
		if err := f.reset(ctx, string(start)); err != nil {
			return err
		}
	}
	return os.Remove(f.sendingPath())
}

// isByHand is true for a commit with none of our trailers, as someone may make after a kill.
func (f *Follower) isByHand(id string) bool {
	commit, err := f.t.Repo.Commit(id)
	return err != nil || !strings.Contains(commit.Message, "\nJin-")
}
