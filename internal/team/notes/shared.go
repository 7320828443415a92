package notes

// The clones that share a SIS stand at different commits. An edit leaves the SIS once the trunk has it, so a clone
// that is behind would find it in neither place. The SIS therefore keeps the newest commit of the trunk that any
// clone has seen. A clone that lacks this commit fetches it, and one whose HEAD lacks it reads the notes from there.

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/tenant"
)

// The cursors of a shared SIS.
const (
	// TrunkCursor is the newest commit of the trunk that any clone has seen. It is empty until one has a remote.
	TrunkCursor = "trunk"
	// The tenant's name and first commit keep another tenant's clone from taking the edits for its own.
	tenantCursor = "tenant"
	rootCursor   = "root"
)

// trunkOf finds the remote's default branch, to which the edits of a shared SIS go.
func trunkOf(ctx context.Context, repo *git.Repo) Upstream {
	followed := UpstreamOf(ctx, repo)
	for _, branch := range []string{"HEAD", "main", "master"} {
		trunk := Upstream{Local: followed.Local, Remote: followed.Remote, Branch: branch}
		if trunk.Tip(repo) != "" {
			return trunk
		}
	}
	return followed
}

// named spells out the branch that the remote's HEAD stands for, which costs a process.
func (u Upstream) named(ctx context.Context, repo *git.Repo) Upstream {
	if u.Branch == "HEAD" {
		u.Branch = repo.DefaultBranch(ctx, u.Remote)
	}
	return u
}

// member is a clone on its way into a shared SIS.
type member struct {
	t     *tenant.Tenant
	trunk Upstream
	// rewritten is a commit that the trunk once had, and that the remote has confirmed to be gone from it.
	rewritten string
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
	m := &member{t: t, trunk: trunkOf(ctx, t.Repo)}
	for range attempts {
		store, err := database.Open(ctx)
		if err != nil {
			return err
		}
		var lacking string
		err = operateAndClose(store, func(store *sis.Store) (err error) {
			lacking, err = m.join(ctx, store)
			if err != nil || lacking != "" {
				return err
			}
			return operate(store)
		})
		if err != nil || lacking == "" {
			return err
		}
		if err := m.fetch(ctx, lacking); err != nil {
			return err
		}
	}
	return diag.Errorf(diag.StorageUnavailable, "this clone cannot catch up with the others that share its SIS").
		WithHint("check that all of them have the same remote, then try again")
}

// join brings the SIS's trunk up to this clone's, or returns the commit that the clone has to fetch first.
func (m *member) join(ctx context.Context, store *sis.Store) (lacking string, err error) {
	known, err := store.Cursor(ctx, TrunkCursor)
	if err != nil {
		return "", err
	}
	tip := m.trunk.Tip(m.t.Repo)
	if known != "" && known == tip {
		return "", nil
	}
	continues := known != "" && tip != "" && m.t.Repo.IsAncestor(ctx, known, tip)
	if known != "" && !continues && m.trunk.Remote != "" && known != m.rewritten {
		return known, nil
	}
	own, err := m.identity(ctx, tip)
	if err != nil {
		return "", err
	}
	if !continues {
		held, err := checkIdentity(ctx, store, own)
		if err != nil || held && known == "" && tip == "" {
			return "", err
		}
	}
	if known != "" && tip == "" {
		return "", diag.Errorf(diag.InputMissing, "the others who use %s share a remote, and this clone lacks it", store.Place).
			WithHint("name it with `git remote add origin URL`, and run `git jin sync`")
	}
	own[TrunkCursor] = tip
	return "", store.Apply(ctx, sis.Batch{Cursors: own})
}

// identity is this tenant's cursors as of a commit, or of HEAD for "". A contract with faults gives no name.
func (m *member) identity(ctx context.Context, commit string) (map[string]string, error) {
	rev, err := m.t.Head()
	if commit != "" {
		rev, err = m.t.At(commit)
	}
	if err != nil {
		return nil, err
	}
	line, err := m.t.Repo.Commits(ctx, git.Walk{From: []string{rev.Commit}, FirstParent: true})
	if err != nil {
		return nil, err
	}
	own := map[string]string{rootCursor: line[len(line)-1]}
	if contract, err := afs.Load(rev.Tree); err == nil {
		own[tenantCursor] = contract.Tenant
	}
	return own, nil
}

// checkIdentity refuses a SIS that another tenant holds, and reports whether this one holds it already.
func checkIdentity(ctx context.Context, store *sis.Store, own map[string]string) (held bool, err error) {
	for cursor, value := range own {
		stored, err := store.Cursor(ctx, cursor)
		if err != nil {
			return false, err
		}
		if stored != "" && stored != value {
			return false, diag.Errorf(diag.Conflict, "%s is the SIS of another tenant", store.Place).
				WithHint("give each tenant a database of its own; check JIN_SIS and `git config jin.sis`")
		}
		held = held || stored != ""
	}
	return held, nil
}

// fetch gets a commit of the trunk, or finds that the trunk has been rewritten without it.
func (m *member) fetch(ctx context.Context, commit string) error {
	const patience = 30 * time.Second
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	// A desk's requests all lack the commit at once, and one fetch serves them all.
	if err := os.MkdirAll(m.t.StatePath(), 0o777); err != nil {
		return err
	}
	lock := flock.New(m.t.StatePath("trunk.lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return m.unfetched(err)
	}
	defer lock.Close()
	repo := m.t.Repo.WithoutPrompts()
	has := func() bool {
		m.trunk = trunkOf(ctx, repo)
		return repo.IsAncestor(ctx, commit, m.trunk.Tip(repo))
	}
	if has() {
		return nil
	}
	err := repo.FetchBranches(ctx, m.trunk.Remote)
	if has() {
		return nil
	}
	if err != nil {
		return m.unfetched(err)
	}
	// A slower fetch of another process may have moved our copy of the branch back.
	tip, err := repo.AskTip(ctx, m.trunk.Remote, m.trunk.named(ctx, repo).Branch)
	if err != nil {
		return m.unfetched(err)
	}
	if tip == m.trunk.Tip(repo) && !repo.IsAncestor(ctx, commit, tip) {
		m.rewritten = commit
	}
	return nil
}

func (m *member) unfetched(cause error) error {
	const message = "others who share this SIS have pushed to %s, and that cannot be fetched"
	return diag.Errorf(diag.StorageUnavailable, message, m.trunk.Remote).
		WithDetail("%v", cause).WithHint("run `git fetch`, then this again")
}

// readShared reads the cursors of a shared SIS, and lays the ledger over the trunk where HEAD lacks that.
func (l *ledger) readShared(ctx context.Context) error {
	overtaken, err := l.store.Cursor(ctx, overtakenCursor)
	if err != nil {
		return err
	}
	l.overtaken = strings.Fields(overtaken)
	l.trunk, err = l.store.Cursor(ctx, TrunkCursor)
	if err != nil || l.trunk == "" || l.t.Repo.IsAncestor(ctx, l.trunk, l.head.Commit) {
		return err
	}
	l.behind = true
	l.head, err = l.t.At(l.trunk)
	return err
}

// seesTrunk is false where the ledger lies over commits that the others who share the SIS lack. Whether HEAD agrees
// with an edit then says nothing to them.
func (l *ledger) seesTrunk() bool { return l.trunk == "" || l.trunk == l.head.Commit }

// refuseOffTrunk keeps a shared SIS's edits from a commit that could not go to the trunk as it is.
func (l *ledger) refuseOffTrunk(ctx context.Context) error {
	if l.trunk == "" {
		return nil
	}
	trunk := trunkOf(ctx, l.t.Repo).named(ctx, l.t.Repo)
	if trunk.Local != trunk.Branch {
		return diag.Errorf(diag.PublishFailure, "the edits of a shared SIS are published on the branch %s", trunk.Branch).
			WithHint("run `git switch %s` and `git jin sync`, then publish again", trunk.Branch)
	}
	if l.behind {
		return diag.Errorf(diag.PublishFailure, "%s %w", trunk, ErrBehind).
			WithHint("the edits are safe in the shared SIS; run `git jin sync`, then publish again")
	}
	return nil
}
