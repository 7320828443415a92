package sync

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/ingest/script"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant"
)

const (
	// longestPause is the most time between two looks for a commit's release.
	longestPause = 2 * time.Minute
	// usualWait is how long a commit may be without its release before that counts as a fault.
	usualWait = 20 * time.Minute
)

// Data keeps a follower's KLS at the newest release. A tenant that has nowhere to release to is built instead.
// It serves one goroutine.
type Data struct {
	Tenant  *tenant.Tenant
	Scripts script.Policy
	// ForOthers is true where the KLS is shown to people who may see only what the contract releases.
	ForOthers bool

	// head came at a time, and was last tried for at another, with an outcome.
	head            string
	cameAt, triedAt time.Time
	outcome         error
	// isFinal is true once head has been built, or has failed in a way that another try would not mend.
	isFinal bool
	// released is the commit whose release was last put in place, and sha256 the hash of that file.
	released, sha256 string
}

// Refresh brings the KLS as near to HEAD as it can be. It can be called often: the longer HEAD has stood, the less
// often it tries, and until then it returns the last fault again.
func (d *Data) Refresh(ctx context.Context) error {
	head, err := d.Tenant.Head()
	if err != nil {
		return err
	}
	now := d.Tenant.Now()
	if d.released != "" && d.heldSHA256() != d.sha256 { // someone has built in the clone
		d.released, d.head = "", ""
	}
	if head.Commit != d.head {
		d.head, d.cameAt, d.isFinal = head.Commit, now, false
	} else if d.isFinal || now.Sub(d.triedAt) < min(longestPause, d.triedAt.Sub(d.cameAt)/10) {
		return d.outcome
	}
	d.triedAt = now
	newest, err := release.Newest(ctx, d.Tenant, head)
	switch {
	case errors.Is(err, release.ErrNoPlace) && !Downloads(ctx, d.Tenant):
		err = d.build(ctx, head)
	case err == nil:
		err = d.download(ctx, head, newest)
	}
	d.outcome = err
	return err
}

func (d *Data) build(ctx context.Context, head *tenant.Revision) error {
	contract, _ := afs.Load(head.Tree) // the build reports its faults
	if d.ForOthers && contract != nil && release.HoldsBackAny(contract) {
		return diag.Errorf(diag.NotPermitted, "the contract releases only some tables, and no place for releases is set").
			WithHint("set JIN_STORE, and start the desk again; a build of its own would show every table")
	}
	_, err := build.Make(ctx, d.Tenant, build.Options{Scripts: d.Scripts})
	d.isFinal = !diag.Is(err, diag.InputMissing) && !diag.Is(err, diag.StorageUnavailable)
	return err
}

// download puts the release of a commit in place. For "", it removes one that has been deleted since it came.
func (d *Data) download(ctx context.Context, head *tenant.Revision, newest string) error {
	if newest != d.released {
		if err := d.replace(ctx, newest); err != nil {
			return err
		}
		d.released, d.sha256 = newest, d.heldSHA256()
	}
	commit, err := d.Tenant.Repo.Commit(head.Commit)
	if err != nil || newest == head.Commit {
		return err
	}
	waited := d.Tenant.Now().Sub(commit.Committer.When)
	// A commit can be far older than its push, so a release that came before counts from when this one was seen.
	if newest != "" {
		waited = min(waited, d.Tenant.Now().Sub(d.cameAt))
	}
	if waited < usualWait {
		return nil
	}
	const message = "commit %s has had no release for over %s"
	return diag.Errorf(diag.InputMissing, message, git.Short(head.Commit), ui.Age(usualWait)).
		WithHint("its build may have failed: see the CI's log, and check that it releases to where this desk looks")
}

func (d *Data) replace(ctx context.Context, commit string) error {
	if commit == "" {
		return d.remove(ctx)
	}
	rev, err := d.Tenant.At(commit)
	if err == nil {
		_, err = release.Download(ctx, d.Tenant, rev, false)
	}
	return err
}

// heldSHA256 is the hash of the KLS that is in place, or "".
func (d *Data) heldSHA256() string {
	status, _ := build.StatusOf(d.Tenant) // without one, no KLS is shown
	if status == nil || status.Manifest == nil {
		return ""
	}
	return status.Manifest.SHA256
}

func (d *Data) remove(ctx context.Context) error {
	unlock, err := d.Tenant.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	status, err := build.StatusOf(d.Tenant)
	if err != nil || !status.Built {
		return err
	}
	return errors.Join(os.Remove(status.Path), os.RemoveAll(kls.ManifestPath(status.Path)))
}
