package sync

import (
	"context"
	"errors"
	"time"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/ingest/script"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Data keeps a follower's KLS at the newest release. A tenant that has nowhere to release to is built instead.
// It serves one goroutine.
type Data struct {
	Tenant  *tenant.Tenant
	Scripts script.Policy

	// head came at a time, and was last tried for at another, with an outcome. done is true once it has its data.
	head            string
	cameAt, triedAt time.Time
	outcome         error
	done            bool
	// released is the commit whose release is in place.
	released string
}

// Refresh brings the KLS as near to HEAD as it can be. It can be called often: the longer a commit has waited for
// its data, the less often that is tried for, and until then the last fault is returned again.
func (d *Data) Refresh(ctx context.Context) error {
	const longestPause = 2 * time.Minute
	head, err := d.Tenant.Head()
	if err != nil {
		return err
	}
	now := time.Now()
	if head.Commit != d.head {
		d.head, d.cameAt, d.done = head.Commit, now, false
	} else if d.done || now.Sub(d.triedAt) < min(longestPause, d.triedAt.Sub(d.cameAt)/10) {
		return d.outcome
	}
	d.triedAt = now
	d.outcome = d.fetch(ctx, head)
	return d.outcome
}

func (d *Data) fetch(ctx context.Context, head *tenant.Revision) error {
	newest, err := release.Newest(ctx, d.Tenant, head)
	if errors.Is(err, release.ErrNoPlace) && !Downloads(ctx, d.Tenant) {
		_, err = build.Make(ctx, d.Tenant, build.Options{Scripts: d.Scripts})
		// The same commit would fail in the same way, unless something that it needs was not to be had.
		d.done = !diag.Is(err, diag.InputMissing) && !diag.Is(err, diag.StorageUnavailable)
		return err
	}
	if err != nil || newest == "" {
		return err
	}
	if newest != d.released {
		rev, err := d.Tenant.At(newest)
		if err != nil {
			return err
		}
		if _, err := release.Download(ctx, d.Tenant, rev, false); err != nil {
			return err
		}
		d.released = newest
	}
	d.done = newest == head.Commit
	return nil
}
