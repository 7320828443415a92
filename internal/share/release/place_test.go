package release

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/git/gittest"
	"github.com/git-jin/git-jin/internal/sys/github"
	"github.com/git-jin/git-jin/internal/sys/github/githubtest"
	"github.com/git-jin/git-jin/internal/sys/objects"
	"github.com/git-jin/git-jin/internal/sys/servertest"
)

// fixture is a place, and a clone of the tenant clinic that releases to it.
type fixture struct {
	*testing.T
	Place
	repo   gittest.Repo
	remote string
	// One of these holds the releases.
	server  *githubtest.Server
	objects objects.Store
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, repo: gittest.New(t, t.TempDir()), remote: t.TempDir()}
	gittest.Run(t, f.remote, "init", "--quiet", "--bare", "--initial-branch=trunk")
	f.repo.Git("checkout", "--quiet", "-b", "trunk")
	f.repo.Git("remote", "add", "origin", f.remote)
	return f
}

func onGitHub(t *testing.T) *fixture {
	f := newFixture(t)
	f.server = githubtest.Start()
	t.Cleanup(func() {
		f.server.Close()
		f.server.With(func(s *githubtest.State) {
			if len(s.Breaches) > 0 {
				t.Error(s.Breaches)
			}
		})
	})
	client, err := github.New(f.server.URL, githubtest.Repository, githubtest.Token)
	check(t, err)
	f.Place = &GitHub{Client: client}
	return f
}

func inStore(t *testing.T, at objects.Store) *fixture {
	f := newFixture(t)
	f.objects, f.Place = at, InStore(at, "clinic")
	return f
}

func inFolder(t *testing.T) *fixture { return inStore(t, objects.Folder(t.TempDir())) }

func inBucket(t *testing.T) *fixture {
	at := servertest.NewBucket(t)
	at.Setenv(t)
	bucket, err := objects.OpenBucket(t.Context(), objects.Location{Bucket: at.Name, Prefix: "releases"})
	check(t, err)
	return inStore(t, bucket)
}

func eachStore(t *testing.T, test func(*fixture)) {
	t.Run("bucket", func(t *testing.T) { test(inBucket(t)) })
	t.Run("folder", func(t *testing.T) { test(inFolder(t)) })
}

func eachPlace(t *testing.T, test func(*fixture)) {
	t.Run("github", func(t *testing.T) { test(onGitHub(t)) })
	eachStore(t, test)
}

// push commits on the current branch, and sends it.
func (f *fixture) push(message string) string {
	commit := f.repo.CommitAll(message)
	f.repo.Git("push", "--quiet", "--force", "origin", "HEAD")
	return commit
}

// publication has a KLS and a manifest that both hold a text.
func (f *fixture) publication(tenant, commit, text string) *Publication {
	dir := f.TempDir()
	p := &Publication{Tenant: tenant, Commit: commit, Trunk: TrunkOf(f.Context(), f.repo.Repo), Record: &Record{}}
	p.Assemble = func(int64) (*Bundle, error) {
		b := &Bundle{Manifest: &kls.Manifest{Build: kls.Build{Tenant: tenant, AFSCommit: commit}}, dir: dir}
		for _, name := range []string{FileName(tenant), kls.ManifestPath(FileName(tenant))} {
			writeErr := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666)
			_, err := b.add(filepath.Join(dir, name))
			if err := errors.Join(writeErr, err); err != nil {
				return nil, err
			}
		}
		return b, b.addSums()
	}
	return p
}

func (f *fixture) try(commit string) error {
	_, err := f.Publish(f.Context(), f.publication("clinic", commit, commit))
	return err
}

func (f *fixture) release(commit string) {
	f.Helper()
	check(f.T, f.try(commit))
}

// texts are the contents of the KLS and of the manifest of a commit's release.
func (f *fixture) texts(tenant, commit string) string {
	f.Helper()
	r, err := f.Find(f.Context(), commit)
	check(f.T, err)
	if r == nil {
		return ""
	}
	file, err := os.Create(filepath.Join(f.TempDir(), "joined"))
	check(f.T, err)
	defer file.Close()
	check(f.T, r.fetch(f.Context(), FileName(tenant), file))
	check(f.T, r.fetch(f.Context(), kls.ManifestPath(FileName(tenant)), file))
	content, err := os.ReadFile(file.Name())
	check(f.T, err)
	return string(content)
}

// wantLatest takes "" for none.
func (f *fixture) wantLatest(commit, when string) {
	f.Helper()
	var got, want string
	if f.server != nil {
		f.server.With(func(s *githubtest.State) { got = s.Latest })
	} else {
		latest, _, err := (&store{f.objects, "clinic"}).read(f.Context(), "clinic/latest.json")
		check(f.T, err)
		if latest != nil {
			got = Tag(latest.Commit)
		}
	}
	if commit != "" {
		want = Tag(commit)
	}
	if got != want {
		f.Fatalf("%s, the latest is %q, want %q", when, got, want)
	}
}

// wantNearest takes "" for none.
func (f *fixture) wantNearest(from, want string) {
	f.Helper()
	found, err := Nearest(f.Context(), f.repo.Repo, f.Place, from)
	if err != nil || found == nil && want != "" || found != nil && found.Commit != want {
		f.Fatalf("the nearest to %s is %+v, %v; want %q", from, found, err, want)
	}
}

// tries counts the runs of which the place keeps files for a commit.
func (f *fixture) tries(commit string) (count int) {
	if f.server != nil {
		f.server.With(func(s *githubtest.State) { count = len(s.Releases) })
		return count
	}
	runs, err := f.objects.Folders(f.Context(), "clinic/"+Tag(commit))
	check(f.T, err)
	return len(runs)
}

func TestACommitIsReleasedOnce(t *testing.T) {
	eachPlace(t, func(f *fixture) {
		commit := f.push("first")
		f.wantNearest(commit, "")
		for i, text := range []string{"one", "two"} {
			p := f.publication("clinic", commit, text)
			r, err := f.Publish(f.Context(), p)
			check(f.T, err)
			if p.Record.Unchanged != (i > 0) || p.Record.URL != r.URL || !strings.Contains(r.URL, Tag(commit)) {
				f.Errorf("run %d has the record %+v", i, p.Record)
			}
			if got := f.texts("clinic", commit); got != "oneone" {
				f.Errorf("after run %d the release has %q", i, got)
			}
		}
		f.wantLatest(commit, "after the first release")
	})
}

func TestTheNearestReleaseIsInTheCommitsOwnHistory(t *testing.T) {
	eachPlace(t, func(f *fixture) {
		var commits []string
		for i := range 5 {
			commits = append(commits, f.push(fmt.Sprint(i)))
		}
		f.release(commits[1])
		f.release(commits[4])
		for i, want := range []string{"", commits[1], commits[1], commits[1], commits[4]} {
			f.wantNearest(commits[i], want)
		}
	})
}

func TestOnlyTheDefaultBranchMovesTheLatest(t *testing.T) {
	eachPlace(t, func(f *fixture) {
		oldest, old, newest := f.push("oldest"), f.push("old"), f.push("newest")
		f.release(oldest)
		f.wantLatest("", "after an old commit alone")
		f.release(newest)
		f.release(old)
		f.release(oldest)
		f.wantLatest(newest, "after old commits")

		f.repo.Git("checkout", "--quiet", "-b", "main")
		side := f.push("side")
		f.release(side)
		f.wantLatest(newest, "after a side branch")

		f.repo.Git("checkout", "--quiet", "trunk")
		f.release(f.repo.CommitAll("not pushed"))
		f.wantLatest(newest, "after a commit that is not pushed")

		f.repo.Git("reset", "--quiet", "--hard", old)
		rewritten := f.push("rewritten")
		f.release(rewritten)
		f.release(newest)
		f.wantLatest(rewritten, "after a forced push")
	})
}

func TestRacingRunsDoNotMixTheirFiles(t *testing.T) {
	eachPlace(t, func(f *fixture) {
		commit := f.push("first")
		texts := []string{"a", "b", "c", "d"}
		var assembled, runs sync.WaitGroup
		assembled.Add(len(texts))
		for _, text := range texts {
			p := f.publication("clinic", commit, text)
			assemble := p.Assemble
			p.Assemble = func(partSize int64) (*Bundle, error) {
				assembled.Done()
				assembled.Wait() // by now each run has found that there is no release
				return assemble(partSize)
			}
			runs.Go(func() {
				r, err := f.Publish(f.Context(), p)
				if err != nil {
					f.Error(err)
					return
				}
				_ = f.Sweep(f.Context(), r) // it may meet a run that is still writing
			})
		}
		runs.Wait()
		r, err := f.Find(f.Context(), commit)
		check(f.T, err)
		check(f.T, f.Sweep(f.Context(), r))
		got := f.texts("clinic", commit)
		if !slices.Contains([]string{"aa", "bb", "cc", "dd"}, got) || f.tries(commit) != 1 {
			f.Errorf("the release has %q, and %d tries are kept", got, f.tries(commit))
		}
		f.wantLatest(commit, "after the race")
	})
}

func TestARunThatBreaksOffShowsNothing(t *testing.T) {
	eachPlace(t, func(f *fixture) {
		first := f.push("first")
		f.release(first)
		second := f.push("second")
		p := f.publication("clinic", second, "broken")
		assemble := p.Assemble
		p.Assemble = func(partSize int64) (*Bundle, error) {
			b, err := assemble(partSize)
			return b, errors.Join(err, os.Remove(b.Files[2].Path))
		}
		if _, err := f.Publish(f.Context(), p); err == nil {
			f.Fatal("it was released without a file")
		}
		f.wantNearest(second, first)
		f.wantLatest(first, "after the failure")
		f.release(second)
		f.wantLatest(second, "after the second run")
		if got := f.texts("clinic", second); got != second+second {
			f.Errorf("the release has %q", got)
		}
	})
}
