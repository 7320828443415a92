package release

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git/gittest"
	"github.com/git-jin/git-jin/internal/sys/github"
	"github.com/git-jin/git-jin/internal/sys/github/githubtest"
	"github.com/git-jin/git-jin/internal/tenant"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(m.Run())
}

func TestNearestAmongManyReleases(t *testing.T) {
	repo := gittest.New(t, t.TempDir())
	var commits []string
	for i := range 5 {
		commits = append(commits, repo.CommitAll(fmt.Sprint(i)))
	}
	server := githubtest.Start()
	defer server.Close()
	server.With(func(s *githubtest.State) {
		s.AddRelease(&githubtest.Release{Tag: Tag(commits[1])})
		for i := range 1100 {
			s.AddRelease(&githubtest.Release{Tag: fmt.Sprint(i)})
		}
		s.AddRelease(&githubtest.Release{Tag: Tag(commits[3])})
		s.AddRelease(&githubtest.Release{Tag: Tag(commits[4]), Draft: true})
	})
	client, err := github.New(server.URL, githubtest.Repository, githubtest.Token)
	if err != nil {
		t.Fatal(err)
	}
	for from, want := range []struct{ nearest, calls int }{{-1, 11}, {1, 1}, {1, 12}, {3, 1}, {3, 2}} {
		found, err := Nearest(t.Context(), repo.Repo, &GitHub{Client: client}, commits[from])
		commit := cmp.Or(found, &Release{}).Commit
		server.With(func(s *githubtest.State) {
			if got := slices.Index(commits, commit); err != nil || got != want.nearest || len(s.Calls) != want.calls {
				t.Errorf("from commit %d: commit %d after %d calls, %v", from, got, len(s.Calls), err)
			}
			s.Calls = nil
		})
	}
}

func TestRemoteOfFollowsInsteadOf(t *testing.T) {
	for _, test := range []struct{ written, prefix, replacement, site string }{
		{"work:acme/afs", "work:", "https://git.example.org/", "https://git.example.org"},
		{"https://old.example.org/acme/afs", "https://old.example.org/", "git@new.example.org:", "https://new.example.org"},
		{"https://git.example.org/acme/afs", "https://git.example.org/", "/srv/mirror/", "https://git.example.org"},
		{"git@git.example.org:acme/afs", "git@git.example.org:", "git@alias:", "https://git.example.org"},
	} {
		repo := gittest.New(t, t.TempDir())
		repo.Git("remote", "add", "origin", test.written)
		repo.Git("config", "url."+test.replacement+".insteadOf", test.prefix)
		if got := RemoteOf(t.Context(), repo.Repo, "origin"); got != (github.Remote{Site: test.site, Repository: "acme/afs"}) {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

func TestARemoteAloneEarnsNoToken(t *testing.T) {
	server := githubtest.Start()
	defer server.Close()
	site := strings.TrimSuffix(server.URL, "/api/v3")
	repo := gittest.New(t, t.TempDir())
	repo.Git("remote", "add", "origin", site+"/"+githubtest.Repository)
	t.Setenv("GITHUB_API_URL", "")
	t.Setenv("GH_TOKEN", githubtest.Token)
	t.Setenv("GH_ENTERPRISE_TOKEN", githubtest.Token)
	readAs := func(host string) error {
		t.Setenv("GH_HOST", host)
		client, err := connect(t.Context(), &tenant.Tenant{Repo: repo.Repo})
		if err == nil {
			_, err = client.Describe(t.Context())
		}
		return err
	}
	// The server shows its private repository to any request that has the token.
	if err := readAs(""); !github.IsNotFound(err) || !strings.Contains(diag.All(err)[0].Hint, "GH_HOST") {
		t.Error("with no GH_HOST:", err)
	}
	if err := readAs(strings.TrimPrefix(site, "http://")); err != nil {
		t.Error("with GH_HOST:", err)
	}
}
