package git_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/git/gittest"
)

func TestAScratchOfAShallowCloneInAnOddFolder(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, dir := t.Context(), filepath.Join(t.TempDir(), `a "b" #c\d`)
	remote := gittest.New(t, filepath.Join(dir, "remote"))
	remote.Git("config", "receive.denyCurrentBranch", "updateInstead")
	remote.CommitAll("First")
	remote.Write("a.txt", "old")
	remote.CommitAll("Second")
	gittest.Run(t, dir, "clone", "--quiet", "--no-local", "--depth=1", "remote", "own")
	gittest.Run(t, filepath.Join(dir, "own"), "remote", "set-url", "origin", "../remote")
	owner, err := git.OpenOther(ctx, filepath.Join(dir, "own"))
	must(err)
	defer owner.Close()

	s, err := owner.NewScratch(ctx, filepath.Join(dir, "x", "scratch"), false,
		git.Target{Remote: "origin", Branch: "main"})
	must(err)
	defer s.Close()
	if s.MainDir() != owner.Dir {
		t.Errorf("relative paths start at %s", s.MainDir())
	}
	deliver := func(meanwhile func()) error {
		tip, err := s.Tip(ctx)
		must(err)
		must(s.StartAt(ctx, tip))
		must(os.WriteFile(filepath.Join(s.Dir, "a.txt"), []byte("new"), 0o600))
		changes, err := s.Changes(ctx)
		must(err)
		_, err = s.Record(ctx, changes, "Third", "Operator", "operator@example.org")
		must(err)
		meanwhile()
		return s.Deliver(ctx)
	}
	if err := deliver(func() { remote.CommitAll("Between") }); !errors.Is(err, git.ErrMoved) {
		t.Fatalf("after another commit, Deliver gives %v", err)
	}
	must(deliver(func() {}))
	if got := remote.Git("log", "--format=%an %s", "-2"); got != "Operator Third\nAnalyst Between" {
		t.Errorf("the remote has %q", got)
	}
}
