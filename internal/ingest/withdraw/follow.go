package withdraw

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/dlz"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Follow deletes this clone's copies of the deliveries that others have withdrawn, in all its worktrees, and says
// so. It acts once on each tombstone at the DLZ's HEAD. fetched names further DLZ commits, which could not be merged.
// The caller must not hold the tenant's lock.
func Follow(ctx context.Context, t *tenant.Tenant, fetched ...string) error {
	c, _ := anyContract(t)
	if c == nil {
		c = &afs.Contract{DLZ: afs.DLZ{Path: "../dlz"}} // a broken contract must not keep the copies alive
	}
	n, err := openTombstones(ctx, t, c)
	if err != nil {
		return err
	}
	defer n.close()
	for _, rev := range append([]string{"HEAD"}, fetched...) {
		stones, err := n.unpurged(ctx, rev)
		if err != nil {
			return err
		}
		for _, stone := range stones {
			if err := n.follow(ctx, c, stone); err != nil {
				return err
			}
			// Until HEAD has the tombstone, a build can make new copies.
			if rev == "HEAD" {
				if err := markPurged(t, stone.SHA256); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// Pending reports whether Follow has work to do. It takes no lock.
// It is false for a DLZ that cannot be read, which the build then reports.
func Pending(ctx context.Context, t *tenant.Tenant, c *afs.Contract) bool {
	n, err := openTombstones(ctx, t, c)
	if err != nil {
		return false
	}
	defer n.close()
	stones, _ := n.unpurged(ctx, "HEAD")
	return len(stones) > 0
}

// Refuse fails if a KLS was built from a delivery that this clone knows to be withdrawn.
func Refuse(ctx context.Context, t *tenant.Tenant, c *afs.Contract, m *kls.Manifest) error {
	n, err := openTombstones(ctx, t, c)
	if err != nil {
		return err
	}
	defer n.close()
	stones, err := n.tombstones(ctx, "HEAD")
	for _, stone := range stones {
		if loads(m, stone.SHA256) {
			return diag.Errorf(diag.InputMissing, "the KLS of %s was built from %s, which was withdrawn",
				git.Short(m.AFSCommit), strings.Join(stone.Paths, " and ")).
				WithHint("take a commit that no longer pins it; an operator should delete this release")
		}
	}
	return err
}

// tombstoneSource is where a clone learns of withdrawals: the DLZ, or the journal if it has no DLZ.
type tombstoneSource struct {
	t *tenant.Tenant
	// zone is nil where there is no DLZ.
	zone *git.Repo
}

func openTombstones(ctx context.Context, t *tenant.Tenant, c *afs.Contract) (*tombstoneSource, error) {
	dir := t.DLZPath(ctx, c)
	if dir == "" {
		return &tombstoneSource{t: t}, nil
	}
	zone, err := git.OpenOther(ctx, dir)
	if errors.Is(err, git.ErrNotRepo) {
		return &tombstoneSource{t: t}, nil
	}
	return &tombstoneSource{t: t, zone: zone}, err
}

func (n *tombstoneSource) close() {
	if n.zone != nil {
		n.zone.Close()
	}
}

const tombstoneFolder = ".withdrawn"

var tombstoneName = lazy.Regexp(`^\.withdrawn/([0-9a-f]{64})\.json$`)

// tombstones lists those of a DLZ commit, or those that the journal records.
func (n *tombstoneSource) tombstones(ctx context.Context, rev string) ([]dlz.Tombstone, error) {
	if n.zone == nil {
		return recorded(ctx, n.t)
	}
	tree, err := n.zone.TreeAt(rev)
	if errors.Is(err, git.ErrUnknownRevision) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	entries, err := tree.List(tombstoneFolder)
	if err != nil {
		return nil, err
	}
	var stones []dlz.Tombstone
	for _, entry := range entries {
		name := tombstoneName().FindStringSubmatch(entry.Path)
		if name == nil || !entry.IsRegular() {
			continue
		}
		text, err := tree.ReadFile(entry.Path)
		if err != nil {
			return nil, err
		}
		var stone dlz.Tombstone
		if json.Unmarshal(text, &stone) == nil && stone.SHA256 == name[1] {
			stones = append(stones, stone)
		}
	}
	return stones, nil
}

// recorded lists the withdrawals in the journal, which has no reasons.
func recorded(ctx context.Context, t *tenant.Tenant) ([]dlz.Tombstone, error) {
	var stones []dlz.Tombstone
	err := journal.Backward(ctx, t, journal.Extract, func(r journal.Record[record]) bool {
		withdrawn := r.Details.Withdrawn
		if len(withdrawn.SHA256) == 64 {
			stone := dlz.Tombstone{SHA256: withdrawn.SHA256, Paths: []string{withdrawn.Path}, By: r.User}
			stones = append(stones, stone)
		}
		return true
	})
	return stones, err
}

func (n *tombstoneSource) unpurged(ctx context.Context, rev string) ([]dlz.Tombstone, error) {
	stones, err := n.tombstones(ctx, rev)
	return slices.DeleteFunc(stones, func(stone dlz.Tombstone) bool {
		return exists(purgedMark(n.t, stone.SHA256))
	}), err
}

// purgedMark is an empty file which says that the copies of some bytes have been deleted.
func purgedMark(t *tenant.Tenant, sum string) string { return t.StatePath("withdrawn", sum) }

func markPurged(t *tenant.Tenant, sum string) error { return files.Write(purgedMark(t, sum), nil) }

func (n *tombstoneSource) follow(ctx context.Context, c *afs.Contract, stone dlz.Tombstone) error {
	name := strings.Join(stone.Paths, " and ")
	p := &purge{contract: c, sum: stone.SHA256}
	p.unexposed = func(commit string) bool { return n.unexposed(ctx, stone, commit) }
	if err := p.everywhere(ctx, n.t); err != nil {
		return diag.Errorf(diag.StorageUnavailable, "%s was withdrawn, but copies of it may remain here: %w", name, err).
			WithHint("mend that, and run the same command again")
	}
	if len(p.removed) == 0 {
		return nil
	}
	why := ""
	if stone.Reason != "" {
		why = " (" + stone.Reason + ")"
	}
	n.t.UI.Notify("withdrawn", "%s was withdrawn by %s%s, so what could hold its values is deleted: %s",
		name, stone.By, why, ui.Some(Condensed(p.removed), 6))
	for _, s := range p.snapshots {
		n.t.UI.Notify("withdrawn", "%s", s.Fate())
	}
	if n.zone != nil && n.inHistory(ctx, stone, "--all") {
		n.t.UI.Notify("withdrawn", "your DLZ's history still has %s; clone it afresh once that is rewritten", name)
	}
	return nil
}

// unexposed reports whether a build against a DLZ commit cannot have read the bytes:
// they had not arrived yet, or were withdrawn already. Without a DLZ, only a KLS's pins can tell.
func (n *tombstoneSource) unexposed(ctx context.Context, stone dlz.Tombstone, commit string) bool {
	if n.zone == nil {
		return true
	}
	id, err := n.zone.Resolve(commit)
	if err != nil {
		return false
	}
	if tree, err := n.zone.TreeAt(id); err == nil {
		if _, err := tree.Entry(tombstoneFolder + "/" + stone.SHA256 + ".json"); err == nil {
			return true
		}
	}
	return !n.zone.Shallow && !n.inHistory(ctx, stone, id)
}

// inHistory reports whether a commit under tip touches a path of the tombstone. It is true if git cannot tell.
func (n *tombstoneSource) inHistory(ctx context.Context, stone dlz.Tombstone, tip string) bool {
	commits, err := n.zone.Commits(ctx, git.Walk{From: []string{tip}, Paths: stone.Paths, FullHistory: true, Limit: 1})
	return err != nil || len(commits) > 0
}

// anyContract is the work tree's contract, or else HEAD's. The error is the work tree's.
func anyContract(t *tenant.Tenant) (*afs.Contract, error) {
	c, err := afs.Load(os.DirFS(t.Repo.Dir))
	if err == nil {
		return c, nil
	}
	if head, headErr := t.Head(); headErr == nil && rule.HasContract(head.Tree) {
		if c, err := afs.Load(head.Tree); err == nil {
			return c, nil
		}
	}
	return nil, err
}
