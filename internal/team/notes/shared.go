package notes

// The clones that share a SIS stand at different commits. An edit leaves the SIS once the trunk has it, so a clone
// that is behind would find it in neither place. The SIS therefore keeps the newest commit of the trunk that any
// clone has seen. A clone that lacks this commit fetches it, and one whose HEAD lacks it reads the notes from there.

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/tenant"
)

// The cursors of a shared SIS. They are empty until a clone has a remote, but for the tenant's name and first commit.
const (
	// TrunkCursor is the newest commit of the trunk that any clone has seen.
	TrunkCursor  = "trunk"
	branchCursor = "branch"
	// removedCursor lists the last commits that a forced push took from the trunk. A clone that has not fetched since
	// still has them there.
	removedCursor = "removed"
	tenantCursor  = "tenant"
	rootCursor    = "root"
)

// member is a clone on its way into a shared SIS.
type member struct {
	t *tenant.Tenant
	// trunk is the branch that goes with the SIS, on the remote that this clone follows.
	trunk Upstream
	// cursors are the SIS's, as the last try found them.
	cursors map[string]string
	// vouched is a move of the trunk, from one commit to another, that the remote itself has confirmed.
	vouched [2]string
}

// withSharedSIS opens a shared SIS once this clone has the trunk that goes with it. It fetches with the SIS closed.
func withSharedSIS(ctx context.Context, t *tenant.Tenant, address string, operate func(*sis.Store) error) error {
	const attempts = 8
	database, err := sis.Connect(address)
	if err != nil {
		return err
	}
	if t.Repo.Shallow {
		return diag.Errorf(diag.InputMissing, "a shared SIS needs the whole history, and this clone is shallow").
			WithHint("run `git fetch --unshallow`")
	}
	m := &member{t: t, trunk: UpstreamOf(ctx, t.Repo)}
	for range attempts {
		store, err := database.Open(ctx)
		if err != nil {
			return err
		}
		err = operateAndClose(store, func(store *sis.Store) error {
			if err := m.join(ctx, store); err != nil {
				return err
			}
			return operate(store)
		})
		if !errors.Is(err, errUnfetched) {
			return err
		}
		if err := m.fetch(ctx); err != nil {
			return err
		}
	}
	return diag.Errorf(diag.StorageUnavailable, "this clone cannot catch up with the others that share its SIS").
		WithHint("check that all of them have the same remote, then try again")
}

var errUnfetched = errors.New("the trunk has to be fetched first")

// join brings the SIS's trunk up to this clone's.
func (m *member) join(ctx context.Context, store *sis.Store) (err error) {
	if m.cursors, err = store.Cursors(ctx); err != nil {
		return err
	}
	m.findTrunk(ctx)
	known, tip := m.cursors[TrunkCursor], m.trunk.Tip(m.t.Repo)
	if known != "" && known == tip {
		return nil
	}
	follows := m.follows(ctx, tip)
	if !follows && m.trunk.Remote != "" && m.vouched != [2]string{known, tip} {
		return errUnfetched
	}
	moved, err := checkTenant(ctx, m.t, cmp.Or(tip, "HEAD"), store, m.cursors)
	if err != nil {
		return err
	}
	if known != "" && tip == "" {
		return diag.Errorf(diag.InputMissing, "the others who use %s share a remote, and this clone lacks it", store.Place).
			WithHint("name it with `git remote add origin URL`, and run `git jin sync`")
	}
	if tip != "" {
		moved[TrunkCursor], moved[branchCursor] = tip, m.trunk.Branch
	}
	if !follows {
		moved[removedCursor] = m.removedFrom(ctx, tip)
	}
	maps.DeleteFunc(moved, func(name, value string) bool { return m.cursors[name] == value })
	if len(moved) == 0 {
		return nil
	}
	return store.Apply(ctx, sis.Batch{Cursors: moved})
}

// findTrunk takes the branch that the SIS names. For a new SIS, that is the remote's default branch.
func (m *member) findTrunk(ctx context.Context) {
	m.trunk.Branch = m.cursors[branchCursor]
	if m.trunk.Branch == "" {
		m.trunk.Branch = m.t.Repo.MainBranch(ctx, m.trunk.Remote)
	}
}

// follows reports whether the trunk can have come to a tip by ordinary pushes.
func (m *member) follows(ctx context.Context, tip string) bool {
	has := func(commit string) bool { return tip != "" && m.t.Repo.IsAncestor(ctx, commit, tip) }
	known := m.cursors[TrunkCursor]
	return known == "" || has(known) && !slices.ContainsFunc(strings.Fields(m.cursors[removedCursor]), has)
}

// removedFrom is the removedCursor once the trunk is at a tip.
func (m *member) removedFrom(ctx context.Context, tip string) string {
	const most = 5
	removed := append(strings.Fields(m.cursors[removedCursor]), m.cursors[TrunkCursor])
	removed = slices.DeleteFunc(removed, func(commit string) bool { return m.t.Repo.IsAncestor(ctx, commit, tip) })
	return strings.Join(removed[max(0, len(removed)-most):], " ")
}

// checkTenant refuses a SIS that belongs to another tenant than a revision does, and returns the cursors by which it
// knows this one. A contract with faults gives no name.
func checkTenant(
	ctx context.Context, t *tenant.Tenant, revision string, store *sis.Store, cursors map[string]string,
) (map[string]string, error) {
	rev, err := t.At(revision)
	if err != nil {
		return nil, err
	}
	root, err := t.Repo.Root(ctx, rev.Commit)
	if err != nil {
		return nil, err
	}
	own := map[string]string{rootCursor: root}
	if contract, err := afs.Load(rev.Tree); err == nil {
		own[tenantCursor] = contract.Tenant
	}
	for name, value := range own {
		if cursors[name] != "" && cursors[name] != value {
			return nil, diag.Errorf(diag.Conflict, "%s is the SIS of another tenant", store.Place).
				WithHint("give each tenant a database of its own, and check JIN_SIS and `git config jin.sis`; "+
					"if this one was renamed, or its first commit rewritten, run there: %s", forgetTenant)
		}
	}
	return own, nil
}

const forgetTenant = "DELETE FROM jin.cursors WHERE name IN ('tenant', 'root', 'branch')"

// fetch gets the trunk. If that does not follow from the SIS's, it has the remote confirm it.
func (m *member) fetch(ctx context.Context) error {
	const patience = 30 * time.Second
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	// A desk's requests all lack the commit at once, and one fetch serves them all.
	unlock, err := m.t.LockState(ctx, "trunk.lock")
	if err != nil {
		return m.unfetched(err)
	}
	defer unlock()
	repo := m.t.Repo.WithoutPrompts()
	if m.follows(ctx, m.trunk.Tip(repo)) {
		return nil
	}
	err = repo.Fetch(ctx, m.trunk.Remote, m.trunk.Refspec())
	if m.follows(ctx, m.trunk.Tip(repo)) {
		return nil
	}
	if err != nil {
		return m.unfetched(err)
	}
	// A slower fetch of another process may have moved our copy of the branch back.
	tip, err := repo.AskTip(ctx, m.trunk.Remote, m.trunk.Branch)
	if err != nil {
		return m.unfetched(err)
	}
	m.vouched = [2]string{m.cursors[TrunkCursor], tip}
	return nil
}

func (m *member) unfetched(cause error) error {
	const message = "others who share this SIS have pushed to %s, and that cannot be fetched"
	return diag.Errorf(diag.StorageUnavailable, message, m.trunk).WithDetail("%v", cause).
		WithHint("run `git fetch`, then this again; if the branch was renamed, run in the database: %s", forgetTenant)
}

// readShared reads the cursors of a shared SIS, and lays the ledger over the trunk where HEAD lacks that.
func (l *ledger) readShared(ctx context.Context) (err error) {
	l.cursors, err = l.store.Cursors(ctx)
	if err != nil || l.trunk() == "" || l.t.Repo.IsAncestor(ctx, l.trunk(), l.head.Commit) {
		return err
	}
	l.behind = true
	l.head, err = l.t.At(l.trunk())
	return err
}

// trunk is empty for a clone's own SIS.
func (l *ledger) trunk() string { return l.cursors[TrunkCursor] }

// seesTrunk is false where the ledger lies over commits that the others who share the SIS lack. Whether HEAD agrees
// with an edit then says nothing to them.
func (l *ledger) seesTrunk() bool { return l.trunk() == "" || l.trunk() == l.head.Commit }

// refuseOffTrunk keeps a shared SIS's edits from a commit that could not go to the trunk as it is.
func (l *ledger) refuseOffTrunk(ctx context.Context) error {
	if l.trunk() == "" {
		return nil
	}
	trunk := UpstreamOf(ctx, l.t.Repo)
	trunk.Branch = cmp.Or(l.cursors[branchCursor], trunk.Branch)
	if trunk.Local != trunk.Branch {
		return diag.Errorf(diag.PublishFailure, "the edits of a shared SIS are published on the branch %s", trunk.Branch).
			WithHint("run `git switch %s` and `git jin sync`, then publish again", trunk.Branch)
	}
	if l.behind {
		return diag.Errorf(diag.PublishFailure, "%s %w", trunk, ErrBehind).
			WithHint("the edits are safe in the shared SIS; run `git jin sync`, then publish again")
	}
	return l.refuseOffshoot(ctx)
}

// refuseOffshoot stops a clone whose own commits have made it another tenant, as when one is started from a copy.
func (l *ledger) refuseOffshoot(ctx context.Context) error {
	if l.seesTrunk() {
		return nil
	}
	_, err := checkTenant(ctx, l.t, l.head.Commit, l.store, l.cursors)
	return err
}
