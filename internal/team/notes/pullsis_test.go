package notes_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/sys/servertest"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/team/notes"
)

// hosting is an owner with a SIS of their own, and a desk with a shared one.
func hosting(t *testing.T) (owner, desk *user) {
	t.Parallel()
	owner, desk = team(t)
	keepSIS(t, inOneDatabase, desk)
	return owner, desk
}

// pulls takes the edits of another's shared SIS, and checks which items came.
func (u *user) pulls(from *user, want string) {
	u.t.Helper()
	taken, err := notes.PullSIS(u.t.Context(), u.tenant, from.tenant.SharedSIS(u.t.Context()))
	u.check(err)
	got := strings.Join(taken.Items, " ")
	if got != want {
		u.t.Fatalf("%s pulls %q, want %q", u.Name, got, want)
	}
}

func TestPulledEditsComeOnceAndLeaveWhenPushed(t *testing.T) {
	owner, desk := hosting(t)
	desk.set("q", text("Q"))
	owner.pulls(desk, "call/q")
	owner.pulls(desk, "")
	desk.set("r", text("R"))
	owner.pulls(desk, "call/r")
	// With the owner's correction on top, only the receipt tells the desk that its edit has landed.
	owner.set("q", text("Q, corrected"))
	owner.publish(false)
	owner.pulls(desk, "")
	desk.sees("q=Q(unpublished) r=R(unpublished)")
	owner.publish(true)
	desk.sync()
	desk.sees("q=Q, corrected r=R")
	desk.holdsRows(0)
	owner.holdsRows(0)
	owner.pulls(desk, "")
	if author := owner.Git("log", "-1", "--format=%ae"); author != desk.Email {
		t.Errorf("the commit is by %s", author)
	}
}

func TestAPulledEditThatTheDeskPublishesIsNotPublishedAgain(t *testing.T) {
	owner, desk := hosting(t)
	desk.set("q", text("first"))
	owner.pulls(desk, "call/q")
	desk.set("q", text("second"))
	desk.publish(true)
	_, err := notes.PullSIS(t.Context(), owner.tenant, desk.tenant.SharedSIS(t.Context()))
	owner.isRefused(err, "git jin sync")
	owner.sync()
	owner.sees("q=second")
	owner.holdsRows(0)
}

func TestAnEditInConflictStaysHostedWhileTheRestOfItsCellIsPushed(t *testing.T) {
	for _, settler := range []string{"ada", "ben"} {
		t.Run(settler, func(t *testing.T) {
			owner, desk := hosting(t)
			owner.set("q", text("Q"))
			owner.publish(true)
			desk.sync()
			owner.set("q", text("the owner's"))
			desk.set("q", text("the desk's"), notes.Value{Field: notebook.Result, To: "Yes"})
			owner.pulls(desk, "call/q")
			owner.isRefused(owner.tryPublish(), "git jin reconcile")
			desk.sync()
			const conflict = "q=the desk's(conflict) | q: the desk's vs the owner's"
			desk.sees(conflict)
			owner.sees(conflict)
			map[string]*user{"ada": owner, "ben": desk}[settler].settle(notes.KeepTheirs)
			owner.pulls(desk, "")
			for _, u := range []*user{owner, desk} {
				u.sees("q=the owner's")
				if !strings.Contains(u.onRecord(), "the desk's") {
					t.Errorf("%s has on record %s", u.Name, u.onRecord())
				}
			}
		})
	}
}

func TestAPullThatIsCutOffLosesAndDoublesNothing(t *testing.T) {
	owner, desk := hosting(t)
	direct := desk.tenant.SharedSIS(t.Context())
	_, server, _ := strings.Cut(direct, "@")
	server, _, _ = strings.Cut(server, "/")
	line := servertest.NewProxy(t, server)
	address := strings.Replace(direct, server, line.Address, 1)
	random := rand.New(rand.NewPCG(1, 25))
	var cells []string
	var span int64
	failures := 0
	for i := range 2 * *kills {
		cells = append(cells, fmt.Sprint("c", i))
		desk.set(cells[i], text("about "+cells[i]))
		if span > 0 {
			line.CutAfter(random.Int64N(span))
		}
		if _, err := notes.PullSIS(t.Context(), owner.tenant, address); err != nil {
			failures++
		}
		line.Mend()
		if span == 0 {
			span = line.Passed()
		}
	}
	_, err := notes.PullSIS(t.Context(), owner.tenant, direct)
	owner.check(err)
	if failures == 0 {
		t.Error("no pull was cut off")
	}
	owner.holdsRows(1 + 2*len(cells)) // the note, and each cell with its text
	owner.hasOnce(cells)
}

func TestAPulledCellThatTheOwnerDeletesLeavesTheDesk(t *testing.T) {
	owner, desk := hosting(t)
	desk.set("q", text("Q"))
	desk.set("wrong", text("W"))
	owner.pulls(desk, "call/q call/wrong")
	owner.remove("wrong")
	owner.publish(true)
	desk.sync()
	owner.pulls(desk, "")
	owner.sees("q=Q")
	desk.sees("q=Q")
	if !strings.Contains(desk.onRecord(), " W ") {
		t.Errorf("the desk has on record %s", desk.onRecord())
	}
}

func TestAPulledEditOnASideBranchStaysHosted(t *testing.T) {
	owner, desk := hosting(t)
	desk.set("q", text("Q"))
	owner.pulls(desk, "call/q")
	owner.Git("switch", "--quiet", "--create", "review")
	owner.publish(true)
	owner.Git("switch", "--quiet", "main")
	owner.pulls(desk, "")
	desk.sees("q=Q(unpublished)")
}

func TestADeletionStaysHostedUntilItIsPushed(t *testing.T) {
	owner, desk := hosting(t)
	desk.set("q", text("Q"))
	owner.pulls(desk, "call/q")
	owner.publish(false)
	desk.remove("q")
	owner.pulls(desk, "call/q")
	desk.sees("")
	owner.Git("push", "--quiet", "origin", "main")
	desk.sync()
	desk.sees("")
}

func TestADeletionOutlastsAKilledPull(t *testing.T) {
	owner, desk := hosting(t)
	desk.set("q", text("Q"))
	owner.pulls(desk, "call/q")
	desk.remove("q")
	// A kill between collect and take leaves the owner's file as it was.
	before, err := os.ReadFile(notes.SISPath(owner.tenant))
	owner.check(err)
	owner.pulls(desk, "call/q")
	owner.check(os.WriteFile(notes.SISPath(owner.tenant), before, 0o666))
	owner.sees("q=Q(unpublished)")
	_, err = notes.PullSIS(t.Context(), owner.tenant, desk.tenant.SharedSIS(t.Context()))
	owner.check(err)
	owner.publish(true)
	desk.sync()
	desk.sees("")
}

func TestPruningKeepsADeletionThatIsStillNeeded(t *testing.T) {
	owner, desk := hosting(t)
	desk.set("q", text("Q"))
	owner.pulls(desk, "call/q")
	desk.remove("q")
	_, err := notes.PruneRedundant(t.Context(), desk.tenant)
	desk.check(err)
	_, err = notes.PullSIS(t.Context(), owner.tenant, desk.tenant.SharedSIS(t.Context()))
	owner.check(err)
	owner.publish(true)
	desk.sync()
	desk.sees("")
}
