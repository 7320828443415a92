package notes_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git/gittest"
	"github.com/git-jin/git-jin/internal/sys/servertest"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/team/sync"
	"github.com/git-jin/git-jin/internal/tenant"
)

// asChild makes the test binary do one job in the tenant around it, as a process that git can call or a test can kill.
const asChild = "NOTES_TEST_CHILD"

func TestMain(m *testing.M) {
	if os.Getenv(asChild) == "" {
		gittest.Isolate()
		os.Exit(m.Run())
	}
	if err := child(context.Background(), os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func child(ctx context.Context, job string, args []string) error {
	t, err := tenant.Open(ctx, ".", nil)
	if err != nil {
		return err
	}
	defer t.Close()
	switch job {
	case "merge":
		_, err = notes.MergeFiles(ctx, t, args[0], args[1], args[2], args[3])
	case "publish":
		_, err = notes.Publish(ctx, t, notes.PublishOptions{})
	case "set":
		for _, cell := range args {
			if _, err := notes.SetCell(ctx, t, notes.Me(ctx, t), "call", cell, text("about "+cell)); err != nil {
				return err
			}
		}
	}
	return err
}

// user is one person's clone. Its methods fail the test.
type user struct {
	gittest.Repo
	notes.Editor
	tenant *tenant.Tenant
	t      testing.TB
}

func newUser(t testing.TB, name string) *user {
	t.Helper()
	u := &user{Repo: gittest.New(t, filepath.Join(t.TempDir(), "afs")), Editor: notes.Editor{name, name + "@example.org"}, t: t}
	u.Git("config", "core.fsync", "none")
	var err error
	u.tenant, err = tenant.New(t.Context(), u.Repo.Repo, nil)
	u.check(err)
	return u
}

func alone(t testing.TB) *user {
	t.Helper()
	u := newUser(t, "ada")
	u.Write("pipeline.yml", "tenant: wards\nchannels: []\n")
	u.CommitAll("Start")
	return u
}

// team is two clones of one bare remote.
func team(t testing.TB) (ada, ben *user) {
	t.Helper()
	remote := t.TempDir()
	ada, ben = alone(t), newUser(t, "ben")
	ada.Git("init", "--quiet", "--bare", remote)
	ada.Git("remote", "add", "origin", remote)
	ada.Git("push", "--quiet", "origin", "main")
	ben.Git("remote", "add", "origin", remote)
	ben.Git("pull", "--quiet", "origin", "main")
	return ada, ben
}

func (u *user) installDriver() {
	self, err := os.Executable()
	u.check(err)
	u.Git("config", "merge.notes.driver", asChild+"=1 '"+self+"' merge %O %A %B %P")
	u.Write(".git/info/attributes", "notebook/*.yaml merge=notes\ndecisions/*.yaml merge=notes\n")
}

func (u *user) check(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

func text(to string) notes.Value { return notes.Value{Field: notebook.Text, To: to} }

func (u *user) set(cell string, values ...notes.Value) *notes.Saved {
	u.t.Helper()
	saved, err := notes.SetCell(u.t.Context(), u.tenant, u.Editor, "call", cell, values...)
	u.check(err)
	return saved
}

func (u *user) remove(cell string) {
	u.t.Helper()
	_, err := notes.RemoveCell(u.t.Context(), u.tenant, u.Editor, "call", cell, "")
	u.check(err)
}

func (u *user) publish(push bool) *notes.Round {
	u.t.Helper()
	round, err := notes.Publish(u.t.Context(), u.tenant, notes.PublishOptions{Push: push})
	u.check(err)
	return round
}

func (u *user) sync() {
	u.t.Helper()
	_, err := sync.Pull(u.t.Context(), u.tenant)
	u.check(err)
}

func (u *user) view() *notes.View {
	u.t.Helper()
	v, err := notes.Read(u.t.Context(), u.tenant)
	u.check(err)
	u.check(v.Faults.Err())
	return v
}

// sees compares the view, spelt as "cell=text(state) ... | cell: ours vs theirs ...".
func (u *user) sees(want string) {
	u.t.Helper()
	var words []string
	v := u.view()
	for _, note := range v.Notes {
		for _, c := range note.Cells {
			words = append(words, strings.TrimSuffix(fmt.Sprintf("%s=%s(%s)", c.ID, c.Text, c.State), "(published)"))
		}
	}
	for _, c := range v.Conflicts {
		words = append(words, fmt.Sprintf("| %s: %s vs %s", c.Cell, c.Ours.Value, c.Theirs.Value))
	}
	if got := strings.Join(words, " "); got != want {
		u.t.Fatalf("%s sees %q, want %q", u.Name, got, want)
	}
}

// The ways in which a team's clones can keep their SIS.
const (
	inFiles        = "in files"
	inOwnDatabases = "in a database each"
	inOneDatabase  = "in one database"
)

// keepSIS sets where some clones keep their SIS.
func keepSIS(t testing.TB, how string, users ...*user) {
	t.Helper()
	var address string
	for _, u := range users {
		if how == inOwnDatabases || how == inOneDatabase && address == "" {
			address = servertest.NewDatabase(t).URL()
		}
		u.check(u.tenant.Repo.SetConfig(t.Context(), "jin.sis", address))
	}
}

// eachSeed runs a property test for each seed, and for each of some ways to keep the SIS.
func eachSeed(t *testing.T, ways []string, test func(t *testing.T, how string, seed uint64)) {
	t.Parallel()
	for _, how := range ways {
		for seed := range uint64(*seeds) {
			t.Run(fmt.Sprint(how, "/", seed), func(t *testing.T) {
				t.Parallel()
				test(t, how, seed)
			})
		}
	}
}

// checkBeyondConflicts lets pass the faults that a sync or a settlement ends.
func (u *user) checkBeyondConflicts(err error) {
	u.t.Helper()
	u.check(slices.DeleteFunc(diag.All(err), func(e *diag.Error) bool {
		return strings.Contains(e.Hint, "git jin reconcile") || strings.Contains(e.Hint, "git jin sync")
	}).Err())
}
