package main

import (
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/sys/github/githubtest"
	"github.com/git-jin/git-jin/internal/sys/servertest"
)

func TestCIPublishesTheSharedSISOnSchedule(t *testing.T) {
	database := servertest.NewDatabase(t)
	s := newSite(t)
	s.write("afs/scripts/copy.sh", siteScript)
	s.edit("afs/pipeline.yml", "    purpose: Billing.", "    purpose: Billing.\n    script: copy.sh")
	s.edit("afs/pipeline.yml", "[gold]", "[gold, note_registry]")
	first := s.push()
	shared := []string{"JIN_SIS=" + database.URL()}
	s.exec(0, "afs", shared, "git", "jin", "note", "set", "call", "q1", "--text", "Why is South so cheap?")
	tip := func() string { return s.git(".", "--git-dir", s.remote, "rev-parse", "main") }
	// The runner has no git identity.
	s.write(".home/.gitconfig", "[user]\nuseConfigOnly = true\n")
	run := func(event string, code int, env ...string) *job {
		t.Helper()
		j := s.job(event, "refs/heads/main", tip(), payload{"repository": s.repositoryPayload()})
		j.with(shared...).with("PGPASSWORD=" + servertest.Secret).with(env...).run(code)
		s.lacks("the job's output", j.log+j.summary+j.outputs, servertest.Secret, "Why is South")
		s.holds("the script's environment", s.read(".home/script.env"), "PATH=")
		s.lacks("the script's environment", s.read(".home/script.env"), servertest.Secret, "JIN_SIS")
		return j
	}

	run("push", 0)
	refused := run("schedule", 1, strings.Replace(shared[0], database.Name, "absent", 1))
	s.holds("the log", refused.log, "the shared SIS at", "Released as")
	if tip() != first {
		t.Fatal("a push, or a run that could not reach the SIS, has published")
	}

	s.holds("the summary", run("schedule", 0).summary, "Published 1 edit to notes")
	published := tip()
	s.released(published)
	s.git(".", "jin", "clone", "--no-dlz", s.remote, "reader")
	s.exec(0, "reader/afs", []string{"GITHUB_TOKEN=" + githubtest.Token, "GITHUB_REPOSITORY=" + githubtest.Repository}, "git", "jin", "download")
	s.holds("the release", s.git("reader/afs", "jin", "query", "from note_registry"), "Why is South so cheap?")
	s.holds("the SIS", s.exec(0, "reader/afs", shared, "git", "jin", "sis", "status", "--json"), `"edit_rows": 0`)

	s.lacks("the summary", run("schedule", 0).summary, "Published")
	if tip() != published {
		t.Error("a run with nothing to publish has made a commit")
	}
	s.lacks("the pushed journal", s.git(".", "--git-dir", s.remote, "log", "--patch", "jin-log"), servertest.Secret)
}
