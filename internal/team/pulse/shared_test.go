package pulse

import (
	"path/filepath"
	"testing"

	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/git/gittest"
	"github.com/git-jin/git-jin/internal/sys/servertest"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant"
)

func TestClonesThatShareASISShowOnlyTheirOwnConditions(t *testing.T) {
	address := servertest.NewDatabase(t).URL()
	first := newClone(t)
	gittest.Run(t, first.tenant.Repo.Dir, "fetch", "--quiet")
	repo := gittest.New(t, filepath.Join(t.TempDir(), "afs"))
	repo.Git("remote", "add", "origin", filepath.Join(first.tenant.Repo.Dir, "../remote.git"))
	repo.Git("pull", "--quiet", "origin", "main")
	second := &clone{T: t, tenant: &tenant.Tenant{Repo: repo.Repo, Now: first.tenant.Now}}
	for _, c := range []*clone{first, second} {
		c.must(c.tenant.Repo.SetConfig(t.Context(), "jin.sis", address))
	}
	repo.Write("notebook/call.yaml", "cells: []\n") // not committed, which concerns the second clone alone
	for range 3 {
		here, there := len(first.unread(ada, Exhale)), len(second.unread(ada, Exhale))
		if here != 0 || there != 1 {
			t.Fatalf("the clones have %d and %d notices of unshared work", here, there)
		}
	}
	// Neither has a KLS. That is one notice, and it is seen once.
	first.must(MarkSeen(t.Context(), first.tenant, ada, []int64{first.unread(ada, Stale)[0].ID}))
	if len(second.unread(ada, Stale)) != 0 || len(second.unread(ben, Stale)) != 1 {
		t.Error("what one reader has seen in one clone must be seen in the other, and by that reader only")
	}
	first.must(notes.WithSIS(t.Context(), first.tenant, func(store *sis.Store) error {
		stored, err := store.Notices(t.Context())
		if len(stored) != 2 {
			t.Errorf("the clones undo each other's notices: %+v", stored)
		}
		return err
	}))
}
