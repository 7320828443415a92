package notes_test

import (
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/servertest"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/team/notes"
)

// sharing is two clones of one remote, with one SIS.
func sharing(t *testing.T) (ada, ben *user) {
	t.Parallel()
	ada, ben = team(t)
	keepSIS(t, inOneDatabase, ada, ben)
	return ada, ben
}

func (u *user) isRefused(err error, because string) {
	u.t.Helper()
	for _, fault := range diag.All(err) {
		if strings.Contains(fault.Message+" "+fault.Hint, because) {
			return
		}
	}
	u.t.Fatalf("%s is not refused with %q, but gets %v", u.Name, because, err)
}

func (u *user) tryPublish() error {
	_, err := notes.Publish(u.t.Context(), u.tenant, notes.PublishOptions{Push: true})
	return err
}

func (u *user) tryRead() error {
	_, err := notes.Read(u.t.Context(), u.tenant)
	return err
}

// holdsRows checks how many edits the SIS has.
func (u *user) holdsRows(want int) {
	u.t.Helper()
	held, err := notes.Inspect(u.t.Context(), u.tenant)
	u.check(err)
	if held.Edits != want {
		u.t.Fatalf("the SIS of %s has %d edits, want %d", u.Name, held.Edits, want)
	}
}

func TestACloneThatIsBehindSeesAndUndoesWhatWasPushed(t *testing.T) {
	ada, ben := sharing(t)
	ada.set("q", text("old"))
	ben.sees("q=old(unpublished)")
	ben.publish(true)
	ada.sync()
	ada.set("q", text("new"))
	ada.publish(true)
	ada.holdsRows(0)
	ben.sees("q=new")
	// Ben's HEAD has this very value, which must not pass for the edit having landed.
	ben.set("q", typed(notebook.Text, "new", "old"))
	ada.sees("q=old(unpublished)")
	ben.isRefused(ben.tryPublish(), "git jin sync")
	ben.sync()
	ben.publish(true)
	ada.sees("q=old")
	ada.holdsRows(0)
}

func TestAPublishThatAnotherCloneOvertakesIsNotMergedAgain(t *testing.T) {
	for _, merge := range []string{"sync", "--no-rebase", "--rebase"} {
		t.Run(merge, func(t *testing.T) {
			ada, ben := sharing(t)
			ada.installDriver()
			ada.set("kept", text("K"))
			ada.publish(true)
			ben.sync()
			ada.set("q", text("first"))
			ada.set("gone", text("G"))
			ada.publish(false)
			ben.set("q", text("second"))
			ben.remove("gone")
			ben.publish(true)
			ben.set("late", text("L"))
			if merge == "sync" {
				ada.sync()
			} else {
				ada.Git("pull", "--quiet", "--no-edit", merge, "origin", "main")
			}
			ada.sees("kept=K q=second late=L(unpublished)")
			ada.publish(true)
			ben.sees("kept=K q=second late=L")
		})
	}
}

func TestADeletionOutlastsAnotherClonesUnpushedCommit(t *testing.T) {
	ada, ben := sharing(t)
	ada.set("q", text("Q"))
	ada.publish(false)
	ben.remove("q")
	ben.sees("")
	ada.Git("push", "--quiet", "origin", "main")
	ada.sees("")
	ada.publish(true)
	ben.sees("")
	ben.holdsRows(0)
}

func TestEditsGoOnlyToTheTrunk(t *testing.T) {
	ada, ben := sharing(t)
	ada.set("q", text("Q"))
	ada.publish(false)
	ada.Git("push", "--quiet", "origin", "main:draft")
	ada.view()
	ben.sees("q=Q(unpublished)")
	ben.Git("switch", "--quiet", "--create", "trial")
	ben.isRefused(ben.tryPublish(), "git switch main")
}

func TestASharedSISGoesOnAfterTheTrunkIsRewritten(t *testing.T) {
	ada, ben := sharing(t)
	ada.set("q", text("Q"))
	ada.publish(true)
	ada.set("r", text("R"))
	ada.Git("commit", "--quiet", "--amend", "--message", "Reworded")
	ada.Git("push", "--quiet", "--force", "origin", "main")
	ben.sees("q=Q r=R(unpublished)")
	ada.sees("q=Q r=R(unpublished)")
}

func TestAnotherTenantIsKeptOutOfASharedSIS(t *testing.T) {
	t.Parallel()
	database := servertest.NewDatabase(t)
	join := func(u *user) error {
		u.check(u.tenant.Repo.SetConfig(t.Context(), "jin.sis", database.URL()))
		return u.tryRead()
	}
	ada, _ := team(t)
	ada.check(join(ada))
	ada.set("q", text("secret"))
	namesake := newUser(t, "cy")
	namesake.Write("pipeline.yml", "tenant: wards\nchannels: []\n")
	namesake.CommitAll("Another start")
	namesake.isRefused(join(namesake), "another tenant")
	offshoot := newUser(t, "dee")
	offshoot.Git("pull", "--quiet", ada.Dir, "main")
	offshoot.isRefused(join(offshoot), "git remote add")
	offshoot.Write("pipeline.yml", "tenant: clinics\nchannels: []\n")
	offshoot.CommitAll("Start a second client from the first")
	offshoot.isRefused(offshoot.tryRead(), "another tenant")

	ada.Write("pipeline.yml", "tenant: renamed\nchannels: []\n")
	ada.CommitAll("Rename the tenant")
	const forget = "DELETE FROM jin.cursors WHERE name IN ('tenant', 'root', 'branch')"
	ada.isRefused(ada.tryPublish(), forget)
	ada.check(database.Exec(t.Context(), forget))
	ada.publish(true)
	ada.sees("q=secret")
}

func TestEditsInTheClonesOwnSISAreNotForgotten(t *testing.T) {
	t.Parallel()
	ada := alone(t)
	ada.set("q", text("Q"))
	keepSIS(t, inOneDatabase, ada)
	ada.sees("")
	reminder := notes.Reminder(t.Context(), ada.tenant)
	if !strings.Contains(reminder, "own SIS still has 1 edit") {
		t.Errorf("the reminder is %q", reminder)
	}
}

// joining is one more clone of a user's remote and SIS, which fetches only some branches.
func (u *user) joining(name, branches, branch string) *user {
	other := newUser(u.t, name)
	other.Git("remote", "add", "-t", branches, "origin", u.Git("remote", "get-url", "origin"))
	other.Git("fetch", "--quiet", "origin")
	other.Git("checkout", "--quiet", "-B", branch, "--track", "origin/"+branch)
	u.check(other.tenant.Repo.SetConfig(u.t.Context(), "jin.sis", u.tenant.SharedSIS(u.t.Context())))
	return other
}

func TestAStaleCloneDoesNotBringARemovedTrunkBack(t *testing.T) {
	ada, ben := sharing(t)
	ada.set("q", text("Q"))
	ada.set("wrong", text("W"))
	ada.publish(true)
	ben.sync()
	ada.Git("reset", "--quiet", "--hard", "HEAD^")
	ada.Git("push", "--quiet", "--force", "origin", "main")
	ada.set("q", text("Q"))
	ada.sees("q=Q(unpublished)")
	ben.view()
	ada.sees("q=Q(unpublished)")
}

func TestASingleBranchCloneDoesNotTakeItsBranchForTheTrunk(t *testing.T) {
	ada, _ := sharing(t)
	ada.set("q", text("Q"))
	ada.Git("push", "--quiet", "origin", "main:draft")
	cy := ada.joining("cy", "draft", "draft")
	cy.isRefused(cy.tryPublish(), "git switch main")
	ada.sees("q=Q(unpublished)")
}

func TestAnOffshootWithItsOwnRemoteIsKeptOut(t *testing.T) {
	ada, _ := sharing(t)
	ada.set("q", text("secret"))
	dee, remote := newUser(t, "dee"), t.TempDir()
	dee.Git("pull", "--quiet", ada.Dir, "main")
	dee.Write("pipeline.yml", "tenant: clinics\nchannels: []\n")
	dee.CommitAll("Start a second client from the first")
	dee.Git("init", "--quiet", "--bare", remote)
	dee.Git("remote", "add", "origin", remote)
	dee.Git("push", "--quiet", "origin", "main")
	dee.check(dee.tenant.Repo.SetConfig(t.Context(), "jin.sis", ada.tenant.SharedSIS(t.Context())))
	dee.isRefused(dee.tryPublish(), "another tenant")
	ada.sees("q=secret(unpublished)")
}

func TestAnAmendedPublishKeepsWhatWasWrittenByHand(t *testing.T) {
	ada, ben := sharing(t)
	ada.set("q", text("Q"))
	ada.set("r", text("tpyo"))
	ada.publish(false)
	ada.Write("notebook/call.yaml", strings.Replace(ada.Git("show", "HEAD:notebook/call.yaml"), "tpyo", "by hand", 1)+"\n")
	ada.Git("commit", "--quiet", "--all", "--amend", "--no-edit")
	ben.publish(true)
	ada.sync()
	ada.sees("q=Q r=by hand(conflict) | r: by hand vs tpyo")
}
