package upload

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/ingest/pin"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/git/gittest"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(m.Run())
}

const (
	january  = "id,amount\n1,10.50\n2,20.25\n"
	february = "id,amount\n3,1.25\n4,2.50\n5,4.00\n"
)

var operator = notes.Editor{Name: "Operator", Email: "operator@example.org"}

// fixture is a tenant with one month of a series, a model that adds it up, and a test against negative amounts.
type fixture struct {
	*testing.T
	dir      string
	afs, dlz gittest.Repo
	tenant   *tenant.Tenant
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t, dir: t.TempDir()}
	f.afs, f.dlz = gittest.New(t, f.path("afs")), gittest.New(t, f.path("dlz"))
	f.dlz.CommitAll("Start")
	f.afs.Write("pipeline.yml", "tenant: t\nchannels: []\n")
	f.afs.Write("models/bronze/bronze_sum.sql", "select sum(amount) as amount from erp.billing\n")
	f.afs.Write("tests/no_refund.sql", "select * from erp.billing where amount < 0\n")
	var err error
	f.tenant, err = tenant.New(t.Context(), f.afs.Repo, nil)
	f.must(err)
	first := filepath.Join(t.TempDir(), "billing_2026-01.csv")
	f.must(os.WriteFile(first, []byte(january), 0o600))
	_, err = pin.Run(t.Context(), f.tenant, pin.Request{Paths: []string{first}, Channel: "erp", Series: "all"})
	f.must(err)
	f.afs.CommitAll("Start")
	return f
}

// withRemotes gives both repositories a remote, by a relative path.
func (f *fixture) withRemotes() *fixture {
	for name, repo := range map[string]gittest.Repo{"afs.git": f.afs, "dlz.git": f.dlz} {
		gittest.Run(f, f.dir, "init", "--quiet", "--bare", "--initial-branch=main", name)
		repo.Git("remote", "add", "origin", "../"+name)
		repo.Git("push", "--quiet", "--set-upstream", "origin", "main")
	}
	return f.reopen()
}

// reopen reads git's configuration anew.
func (f *fixture) reopen() *fixture {
	var err error
	f.tenant, err = tenant.Open(f.Context(), f.afs.Dir, nil)
	f.must(err)
	f.Cleanup(f.tenant.Close)
	return f
}

func (f *fixture) path(parts ...string) string { return filepath.Join(f.dir, filepath.Join(parts...)) }

func (f *fixture) git(dir string, args ...string) string {
	f.Helper()
	return gittest.Run(f, f.path(dir), args...)
}

// colleague pushes a file to the AFS's remote from a clone of their own.
func (f *fixture) colleague(name, content string) {
	dir := f.TempDir()
	gittest.Run(f, dir, "clone", "--quiet", f.path("afs.git"), ".")
	f.must(files.Write(filepath.Join(dir, name), []byte(content)))
	gittest.Run(f, dir, "add", "--all")
	gittest.Run(f, dir, "commit", "--quiet", "--message", "Change "+name)
	gittest.Run(f, dir, "push", "--quiet")
}

// hook gives a remote a script that runs before it takes a push.
func (f *fixture) hook(remote, script string) {
	f.must(os.MkdirAll(f.path(remote, "hooks"), 0o700))
	f.must(os.WriteFile(f.path(remote, "hooks", "pre-receive"), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
}

func (f *fixture) make() {
	f.Helper()
	_, err := build.Make(f.Context(), f.tenant, build.Options{})
	f.must(err)
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func (f *fixture) holds(text any, want string) {
	f.Helper()
	if !strings.Contains(fmt.Sprint(text), want) {
		f.Fatalf("no %q in:\n%v", want, text)
	}
}

// state has the hash of every file of the repositories and their remotes, but for the slots' locks.
func (f *fixture) state() (lines []string) {
	f.must(filepath.WalkDir(f.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Base(filepath.Dir(path)) == "uploads" {
			return err
		}
		sum, _, err := files.SHA256(path)
		lines = append(lines, path+" "+sum)
		return err
	}))
	return lines
}

// unchangedBy fails if work changes, adds or removes any file.
func (f *fixture) unchangedBy(work func()) {
	f.Helper()
	before := f.state()
	work()
	after := f.state()
	for _, line := range slices.Concat(before, after) {
		if !slices.Contains(before, line) || !slices.Contains(after, line) {
			f.Errorf("changed: %s", line)
		}
	}
}

// sending is what a browser holds: names and contents in turn, and the answers so far.
type sending struct {
	*fixture
	files   []string
	answers []pin.Answer
}

func (f *fixture) send(files ...string) *sending { return &sending{fixture: f, files: files} }

func (s *sending) begin() *Upload {
	s.Helper()
	u, err := Begin(s.Context(), s.tenant, operator)
	s.must(err)
	for file := range slices.Chunk(s.files, 2) {
		s.must(u.Add(file[0], strings.NewReader(file[1])))
	}
	u.Answers = s.answers
	return u
}

func (s *sending) try() (*Preview, error) {
	u := s.begin()
	defer u.Close()
	return u.Preview(s.Context())
}

// preview must be one that can be confirmed.
func (s *sending) preview() *Preview {
	s.Helper()
	p, err := s.try()
	s.must(err)
	if p.Seen == "" {
		s.Fatalf("nothing to confirm: %v%v", p.Faults, p.Failures)
	}
	return p
}

func (s *sending) confirm(seen string) (*Outcome, error) {
	u := s.begin()
	defer u.Close()
	return u.Confirm(s.Context(), seen)
}

// land confirms a preview that must go through.
func (s *sending) land(seen string) *Outcome {
	s.Helper()
	outcome, err := s.confirm(seen)
	s.must(err)
	if outcome.Commit == "" {
		s.Fatalf("it has not landed: %+v", outcome.Preview)
	}
	return outcome
}

// stopped must meet an obstacle with want in its words, and change nothing.
func (s *sending) stopped(kind diag.Type, want string) {
	s.Helper()
	s.unchangedBy(func() {
		_, err := s.try()
		s.equal("the fault is "+string(kind), diag.Is(err, kind), true)
		s.holds(err, want)
	})
}
