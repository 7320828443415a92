package main

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"gopkg.in/yaml.v3"

	"github.com/git-jin/git-jin/internal/sys/github/githubtest"
	"github.com/git-jin/git-jin/internal/sys/servertest"
)

// TestScriptWithABucket runs the story that needs an S3 server. It has an empty bucket at $STORE.
func TestScriptWithABucket(t *testing.T) {
	t.Parallel()
	bucket := servertest.NewBucket(t)
	testscript.Run(t, testscript.Params{
		Files: []string{"../../testdata/script/bucket/release.txt"},
		Cmds:  scriptCommands,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, bucket.Env()...)
			env.Setenv("STORE", bucket.URL())
			env.Setenv("SERVER", bucket.Address)
			return setUpScript(env)
		},
	})
}

func TestCIReleasesToAStoreAndKeepsItsKeys(t *testing.T) {
	bucket := servertest.NewBucket(t)
	s := newSite(t)
	s.write("afs/scripts/copy.sh", siteScript)
	s.edit("afs/pipeline.yml", "    purpose: Billing.", "    purpose: Billing.\n    script: copy.sh")
	s.With(func(state *githubtest.State) { state.Public = true })
	env := append(bucket.Env(), "JIN_STORE="+bucket.URL(), "COPY=key "+servertest.Secret)
	run := func(j *job, code int, more ...string) *job {
		t.Helper()
		j.with(env...).with(more...).run(code)
		s.lacks("the job's output", j.log+j.summary+j.outputs, servertest.Secret)
		s.lacks("the script's environment", s.read(".home/script.env"), servertest.Secret, "AWS_")
		return j
	}
	first := s.push()
	for _, mistake := range []string{
		"JIN_STORE=s3://me:" + servertest.Secret + "@" + bucket.Name,
		"AWS_ENDPOINT_URL=http://me:" + servertest.Secret + "@" + bucket.Address,
	} {
		s.holds("the log", run(s.pushJob(first), 1, mistake).log, "has a user or a password")
	}
	j := run(s.pushJob(first), 0)
	s.holds("the script's environment", s.read(".home/script.env"), "PATH=")
	s.holds("the outputs", j.outputs, "release-url="+bucket.URL()+"/clinic/kls-"+first[:12]+"/\n")

	// The store is private and the repository is not, so the summary has no totals.
	s.edit("afs/models/gold/costs.sql", "sum(cost)", "sum(cost) + 1")
	j = run(s.pushJob(s.push()), 0)
	s.holds("the summary", j.summary, "Since kls-"+first[:12])
	s.lacks("the summary", j.summary, "8042")
	s.lacks("a pull request's summary", run(s.pullJob("ada", githubtest.Repository), 0).summary, "Nothing will be")
	s.lacks("the pushed journal", s.git(".", "--git-dir", s.remote, "log", "--patch", "jin-log"), servertest.Secret)
	if len(s.state().Releases) > 0 {
		t.Error("the KLS went to GitHub too")
	}

	s.git(".", "jin", "clone", "--no-dlz", s.remote, "reader")
	s.exec(0, "reader/afs", env, "git", "jin", "sync")
	s.holds("the query", s.git("reader/afs", "jin", "query", "--format", "csv", "select sum(cost) from costs"), "8042.00")
}

func TestCIInitGivesTheStoresKeysToNoPullRequest(t *testing.T) {
	s := newSite(t)
	s.git("afs", "config", "jin.store", "s3://acme/kls")
	s.holds("what is left to do", s.git("afs", "jin", "ci", "init", "--uses", "./ghaction"), "AWS_SECRET_ACCESS_KEY")
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct{ With, Env map[string]string }
		}
	}
	s.must(yaml.Unmarshal([]byte(s.read("afs/.github/workflows/jin.yml")), &workflow))
	review, release := workflow.Jobs["review"].Steps[1], workflow.Jobs["release"].Steps[1]
	if release.With["store"] != "s3://acme/kls" || release.Env["AWS_SECRET_ACCESS_KEY"] == "" || review.Env != nil {
		t.Errorf("the steps are %+v and %+v", review, release)
	}
	for address, code := range map[string]int{"s3://me:" + servertest.Secret + "@acme": 1, "../kls": 2, "/${{ x }}": 2} {
		said := s.exec(code, "afs", nil, "git", "jin", "ci", "init", "--uses", "./ghaction", "--force", "--store", address)
		s.lacks("the refusal", said, servertest.Secret)
	}
}

func TestReleaseReachesGitHubOnlyWhenAskedAndGuarded(t *testing.T) {
	s := newSite(t)
	commit := s.push()
	release := func(code int, store string) string {
		t.Helper()
		return s.exec(code, "afs", []string{"GH_TOKEN=" + githubtest.Token, "JIN_STORE=" + store}, "git", "jin", "release")
	}
	s.holds("a release with no store", release(2, ""), "--out", "jin.store")
	s.With(func(state *githubtest.State) { state.Public = true })
	s.holds("a release in public", release(1, "github"), "this repository is public")
	s.With(func(state *githubtest.State) { state.Public = false })
	s.holds("the release", release(0, "github"), "Released 1 table", "Held back")
	if !strings.HasSuffix(s.state().Latest, commit[:12]) || len(s.released(commit).Assets) != 3 {
		t.Errorf("the latest is %q", s.state().Latest)
	}
	s.holds("a store in the work tree", release(1, "./share/kls"), "inside the AFS")

	// A withdrawal says where each release is.
	release(0, "../share")
	s.holds("the withdrawal", s.git("afs", "jin", "withdraw", "stays.csv", "--reason", "Sent in error"),
		s.released(commit).Tag+"\n", s.path("share/clinic/kls-"+commit[:12])+"/\n")
}
