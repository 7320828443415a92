package sync

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/git/gittest"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant"
)

var editor = notes.Editor{Name: "Controlling", Email: "controlling@example.org"}

// followed is a follower's clone, and the colleague's AFS that is its remote.
type followed struct {
	*Follower
	*testing.T
	theirs, ours gittest.Repo
}

func follow(t *testing.T) followed {
	t.Parallel()
	theirs, ours, opened := clones(t)
	theirs.Git("config", "receive.denyCurrentBranch", "updateInstead")
	follower, err := Follow(t.Context(), opened)
	must(t, err)
	return followed{follower, t, theirs, ours}
}

func (f followed) isLevel() {
	f.Helper()
	ours, theirs := f.ours.Git("rev-parse", "HEAD"), f.theirs.Git("rev-parse", "HEAD")
	status := f.ours.Git("status", "--porcelain")
	if ours != theirs || status != "" {
		f.Fatalf("the follower is at %s with %q, and the remote at %s", ours, status, theirs)
	}
}

func (f followed) commitModel() error {
	file := git.File{Path: "models/cots.sql", Content: []byte("select 2 as cots")}
	_, err := notes.CommitFile(f.Context(), f.t, editor, f.ours.Git("rev-parse", "HEAD"), file, "Add cots\n")
	return err
}

func TestAFollowerTakesANewOrRewrittenHistoryAndBuildsIt(t *testing.T) {
	f := follow(t)
	data := &Data{Tenant: f.t}
	for _, args := range [][]string{{"--allow-empty", "--message", "Next"}, {"--amend", "--all", "--message", "Other"}} {
		f.theirs.Write("models/beds.sql", "select '"+args[0]+"' as beds")
		f.theirs.Git(append([]string{"commit", "--quiet"}, args...)...)
		must(t, f.Pull(t.Context()))
		f.isLevel()
		must(t, data.Refresh(t.Context()))
		status, err := build.StatusOf(f.t)
		must(t, err)
		if !status.Current {
			t.Errorf("after %v: %s", args, status.Behind())
		}
	}
	records := f.ours.Git("rev-parse", "refs/jin-log")
	must(t, f.Pull(t.Context()))
	must(t, data.Refresh(t.Context()))
	if f.ours.Git("rev-parse", "refs/jin-log") != records {
		t.Error("a poll that found nothing left a record")
	}
}

func TestACommitThatLosesARaceIsMadeAgain(t *testing.T) {
	f := follow(t)
	tries := 0
	must(t, f.Send(t.Context(), func() error {
		tries++
		if tries == 1 {
			f.theirs.Write("models/first.sql", "select 1")
			f.theirs.CommitAll("Come first")
		}
		return f.commitModel()
	}))
	f.isLevel()
	subjects := f.theirs.Git("log", "--format=%s")
	if subjects != "Add cots\nCome first\nStart" {
		t.Errorf("the remote has:\n%s", subjects)
	}
}

func TestARefusedPushIsTakenBackAndItsEditsWait(t *testing.T) {
	f := follow(t)
	f.theirs.Write(".git/hooks/pre-receive", "#!/bin/sh\necho protected >&2\nexit 1\n")
	hook := filepath.Join(f.theirs.GitDir, "hooks", "pre-receive")
	must(t, os.Chmod(hook, 0o755))
	_, err := notes.SetCell(t.Context(), f.t, editor, "call", "q", notes.Value{Field: notebook.Text, To: "Why?"})
	must(t, err)
	round, err := f.Publish(t.Context())
	faults := diag.All(err)
	if len(round.Commits) > 0 || len(faults) != 1 || !strings.Contains(faults[0].Hint, "nothing is lost") {
		t.Fatalf("published %+v, with %v", round, err)
	}
	f.isLevel()
	must(t, os.Remove(hook))
	round, err = f.Publish(t.Context())
	must(t, err)
	f.isLevel()
	if len(round.Commits) != 1 || !strings.Contains(f.theirs.Git("show", "HEAD:notebook/call.yaml"), "Why?") {
		t.Errorf("published %+v", round)
	}
}

func TestAFollowerDropsWhatAKillLeftAndNobodysOwnWork(t *testing.T) {
	f := follow(t)
	killed := func() {
		must(t, os.WriteFile(f.sendingPath(), []byte(f.ours.Git("rev-parse", "HEAD")), 0o666))
		must(t, f.commitModel())
	}
	killed()
	// The file's time then differs from the index's, as it does when a kill comes early.
	must(t, os.Chtimes(filepath.Join(f.ours.Dir, "models/cots.sql"), time.Time{}, time.Unix(1, 0)))
	_, err := Follow(t.Context(), f.t)
	must(t, err)
	f.isLevel()

	killed()
	f.ours.Write("models/mine.sql", "select 3")
	own := f.ours.CommitAll("Work in the server's clone")
	f.theirs.Write("models/first.sql", "select 1")
	f.theirs.CommitAll("Move on")
	_, err = Follow(t.Context(), f.t)
	_, publishErr := f.Publish(t.Context())
	for _, err := range []error{err, f.Pull(t.Context()), publishErr} {
		if !diag.Is(err, diag.Conflict) || f.ours.Git("rev-parse", "HEAD") != own {
			t.Errorf("with a commit of someone's own: %v", err)
		}
	}
}

func TestAFollowerGoesOnAfterARewriteThatSomethingElseHasFetched(t *testing.T) {
	f := follow(t)
	must(t, f.Send(t.Context(), f.commitModel))
	f.theirs.Git("commit", "--quiet", "--amend", "--message", "Reworded")
	f.ours.Git("fetch", "--quiet", "origin") // as the pulse or the shared SIS does
	restarted, err := Follow(t.Context(), f.t)
	must(t, err)
	must(t, restarted.Pull(t.Context()))
	f.isLevel()
}

func TestACommitByHandDuringAFetchIsKept(t *testing.T) {
	f := follow(t)
	f.theirs.Write("models/first.sql", "select 1")
	f.theirs.CommitAll("Move on")
	f.ours.Write("models/beds.sql", "select 3")
	commit := "(unset GIT_DIR; git -C '" + f.ours.Dir + "' commit -qam Mine) >&2 </dev/null"
	f.ours.Git("config", "remote.origin.uploadpack", commit+"; git upload-pack")
	err := f.Pull(t.Context())
	if !diag.Is(err, diag.Conflict) || f.ours.Git("log", "-1", "--format=%s") != "Mine" {
		t.Errorf("%v, after:\n%s", err, f.ours.Git("reflog"))
	}
}

func TestABranchWithAnotherNameIsNotFollowed(t *testing.T) {
	f := follow(t)
	f.ours.Git("switch", "--quiet", "--create", "desk", "--track", "origin/main")
	reopened, err := tenant.Open(t.Context(), f.ours.Dir, nil)
	must(t, err)
	defer reopened.Close()
	if _, err := Follow(t.Context(), reopened); !diag.Is(err, diag.InputMissing) {
		t.Errorf("got %v", err)
	}
}

func TestARestartWaitsForTheCommitOfAKilledFollower(t *testing.T) {
	f := follow(t)
	must(t, os.WriteFile(f.sendingPath(), []byte(f.ours.Git("rev-parse", "HEAD")), 0o666))
	lingering, err := notes.TakeCheckout(t.Context(), f.t)
	must(t, err)
	restarted := make(chan error, 1)
	go func() {
		_, err := Follow(t.Context(), f.t)
		restarted <- err
	}()
	f.ours.Write("models/cots.sql", "select 2 as cots")
	f.ours.CommitAll("Add cots\n\nJin-Edit: late")
	lingering.Release()
	must(t, <-restarted)
	f.isLevel()
}
