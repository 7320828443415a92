package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/git/gittest"
	"github.com/git-jin/git-jin/internal/sys/objects"
)

// swapping is a store whose conditional writes the test can come between.
type swapping struct {
	objects.Store
	around func(key string, swap func() (bool, error)) (bool, error)
}

func (s swapping) Swap(ctx context.Context, key, version string, content []byte) (bool, error) {
	return s.around(key, func() (bool, error) { return s.Store.Swap(ctx, key, version, content) })
}

func (f *fixture) through(at objects.Store) *fixture {
	other := *f
	other.Place = InStore(at, "clinic")
	return &other
}

// checkout is the fixture as a CI job has it, with nothing but one commit.
func (f *fixture) checkout(commit string) *fixture {
	dir := f.TempDir()
	gittest.Run(f, dir, "init", "--quiet")
	gittest.Run(f, dir, "remote", "add", "origin", f.remote)
	gittest.Run(f, dir, "fetch", "--quiet", "--depth=1", "origin", commit)
	gittest.Run(f, dir, "checkout", "--quiet", commit)
	repo, err := git.OpenOther(f.Context(), dir)
	check(f.T, err)
	f.Cleanup(repo.Close)
	other := *f
	other.repo = gittest.Repo{Repo: repo}
	return &other
}

func (f *fixture) wantFault(err error, kind diag.Type, text string) {
	f.Helper()
	if !diag.Is(err, kind) || !strings.Contains(err.Error()+diag.All(err)[0].Hint, text) {
		f.Fatalf("got %v, want %s with %q", err, kind, text)
	}
}

func TestALostAnswerOrAKillAtEitherPointerIsMended(t *testing.T) {
	eachStore(t, func(f *fixture) {
		lost := errors.New("the line broke")
		for _, name := range []string{"release.json", "latest.json"} {
			for _, fault := range []struct {
				arrives bool
				answer  error
			}{{false, lost}, {true, lost}, {true, nil}} { // the last is a retry that meets its own first try
				commit := f.push(fmt.Sprint(name, fault))
				broken := f.through(swapping{f.objects, func(key string, swap func() (bool, error)) (bool, error) {
					if !strings.HasSuffix(key, name) {
						return swap()
					}
					if fault.arrives {
						_, err := swap()
						check(f.T, err)
					}
					return false, fault.answer
				}})
				if broken.try(commit) != nil {
					f.release(commit)
				}
				f.wantLatest(commit, fmt.Sprint("after ", name, fault))
				if got := f.texts("clinic", commit); got != commit+commit {
					f.Errorf("after %s %v the release has %q", name, fault, got)
				}
			}
		}
	})
}

func TestARunThatIsOvertakenLeavesTheLatest(t *testing.T) {
	eachStore(t, func(f *fixture) {
		for _, when := range []string{"with no latest before", "with one before"} {
			var newer string
			f.through(swapping{f.objects, func(key string, swap func() (bool, error)) (bool, error) {
				if strings.HasSuffix(key, "latest.json") && newer == "" {
					newer = f.push("newer")
					f.release(newer)
				}
				return swap()
			}}).release(f.push("older"))
			f.wantLatest(newer, when)
		}
	})
}

func TestShallowCheckoutsOnlyMoveTheLatestForward(t *testing.T) {
	f := inFolder(t)
	first := f.push("first")
	f.checkout(first).release(first)
	f.repo.Git("checkout", "--quiet", "-b", "side")
	side := f.push("side")
	f.repo.Git("checkout", "--quiet", "trunk")
	second, third := f.push("second"), f.push("third")
	f.repo.Git("merge", "--quiet", "--no-ff", "--no-edit", "side")
	tip := f.push("tip")
	for _, step := range []struct{ released, latest string }{{side, first}, {third, third}, {second, third}, {tip, tip}} {
		f.checkout(step.released).release(step.released)
		f.wantLatest(step.latest, "after "+step.released)
	}

	f.repo.Git("reset", "--quiet", "--hard", second)
	rewritten := f.push("rewritten")
	f.checkout(rewritten).release(rewritten)
	f.wantLatest(rewritten, "after a forced push")
}

func TestWithoutTheRemoteTheLatestOnlyMovesForward(t *testing.T) {
	f := inFolder(t)
	first, second, third := f.push("first"), f.push("second"), f.push("third")
	shallow := f.checkout(second)
	check(t, os.Rename(f.remote, filepath.Join(t.TempDir(), "away")))
	f.release(third)
	f.release(first)
	f.wantFault(shallow.try(second), diag.PublishFailure, "only origin can say")
	f.release(f.repo.CommitAll("not pushed"))
	f.wantLatest(third, "while the remote does not answer")
}

func TestARepositoryWithNoRemoteFollowsItsOwnBranch(t *testing.T) {
	f := inFolder(t)
	first := f.push("first")
	behind := f.checkout(first)
	gittest.Run(t, behind.repo.Dir, "remote", "remove", "origin")
	gittest.Run(t, behind.repo.Dir, "checkout", "--quiet", "-b", "main")
	f.repo.Git("remote", "remove", "origin")
	f.repo.Git("branch", "--move", "main")
	f.release(first)
	second := f.repo.CommitAll("second")
	f.release(second)
	f.repo.Git("checkout", "--quiet", "-b", "side")
	f.release(f.repo.CommitAll("side"))
	f.repo.Git("checkout", "--quiet", "-B", "main", first)
	f.release(first)
	f.wantFault(behind.try(first), diag.Conflict, "this repository lacks")
	f.wantLatest(second, "after a side branch and an old commit")
}

func TestTenantsShareAPrefix(t *testing.T) {
	eachStore(t, func(f *fixture) {
		commit := f.push("first")
		f.release(commit)
		other := *f
		other.Place = InStore(f.objects, "clinic_b")
		other.wantNearest(commit, "")
		_, err := other.Publish(f.Context(), f.publication("clinic_b", commit, "b"))
		check(f.T, err)
		if f.texts("clinic", commit) != commit+commit || other.texts("clinic_b", commit) != "bb" {
			f.Error("the tenants' files have met")
		}

		namesake := inStore(f.T, f.objects)
		unrelated := namesake.push("another start")
		f.wantFault(namesake.try(unrelated), diag.Conflict, "another prefix")
		namesake.wantNearest(unrelated, "")
		f.wantLatest(commit, "after a tenant of the same name")
	})
}

// unlisted answers as Amazon does to keys that may not list the bucket. With blind, they may not read either.
type unlisted struct {
	objects.Store
	blind bool
}

func (u unlisted) Read(ctx context.Context, key string) ([]byte, string, error) {
	content, version, err := u.Store.Read(ctx, key)
	if u.blind || errors.Is(err, fs.ErrNotExist) {
		return nil, "", objects.ErrHidden
	}
	return content, version, err
}

func (unlisted) Folders(context.Context, string) ([]string, error) { return nil, objects.ErrHidden }

func TestKeysNeedNotListTheBucket(t *testing.T) {
	f := inFolder(t)
	f = f.through(unlisted{Store: f.objects})
	first := f.push("first")
	f.release(first)
	second := f.repo.CommitAll("second")
	f.wantNearest(second, first)
	last := second
	for i := range mostLookups {
		last = f.repo.Git("commit-tree", "-p", last, "-m", fmt.Sprint(i), "HEAD^{tree}")
	}
	f.wantNearest(last, first)
	_, err := Nearest(t.Context(), f.repo.Repo, InStore(unlisted{f.objects, true}, "clinic"), first)
	if !errors.Is(err, objects.ErrHidden) {
		t.Error("keys that may not read:", err)
	}
}

func TestADeletedReleaseIsGoneAndCanBeMadeAgain(t *testing.T) {
	eachStore(t, func(f *fixture) {
		first := f.push("first")
		f.release(first)
		second := f.push("second")
		f.release(second)
		check(f.T, f.objects.RemoveAll(f.Context(), "clinic/"+Tag(second)))
		f.wantNearest(second, first)
		f.release(second)
		own, _, err := f.objects.Read(f.Context(), "clinic/"+Tag(second)+"/release.json")
		check(f.T, err)
		latest, _, err := f.objects.Read(f.Context(), "clinic/latest.json")
		if err != nil || string(latest) != string(own) {
			f.Errorf("latest.json is %s, %v", latest, err)
		}
	})
}

func TestAPointerThatWasEditedIsRefused(t *testing.T) {
	f := inFolder(t)
	commit := f.push("first")
	f.release(commit)
	path := f.objects.Address("clinic/" + Tag(commit) + "/release.json")
	sound, err := os.ReadFile(path)
	check(t, err)
	for _, edit := range []struct {
		from, to string
		want     diag.Type
	}{
		{`"schema_version": 1`, `"schema_version": 2`, diag.SchemaVersionUnsupported},
		{`{`, ``, diag.IntegrityMismatch},
		{`"tenant": "clinic"`, `"tenant": "other"`, diag.IntegrityMismatch},
		{commit, commit[:12] + strings.Repeat("0", 28), diag.IntegrityMismatch},
		{`"folder": "`, `"folder": "../other/`, diag.IntegrityMismatch},
		{`"name": "`, `"name": "../`, diag.IntegrityMismatch},
	} {
		check(t, os.WriteFile(path, []byte(strings.Replace(string(sound), edit.from, edit.to, 1)), 0o666))
		_, err := f.Find(t.Context(), commit)
		f.wantFault(err, edit.want, path)
	}
}
