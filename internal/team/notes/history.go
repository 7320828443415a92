package notes

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync"

	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/team/notebook"
)

// markTrailer is the key under which a commit's message holds the mark of its edits. Unlike the commit's id, the mark
// survives a rebase.
const markTrailer = "Jin-Publish"

// history tells which commits bear a mark. It asks git only when it must, and once.
type history struct {
	head, remotes, branches func() (map[string]string, error)
}

// location is where git has an edit.
type location struct {
	inHead, pushed bool
	// branch is another local branch that has it.
	branch string
}

// newHistory counts as pushed what the trunk of a shared SIS has or, with none, what any remote's branch has.
func newHistory(ctx context.Context, repo *git.Repo, head, trunk string) *history {
	pushed := git.Walk{Refs: git.RemoteBranches, ExceptBranch: journal.Branch}
	if trunk != "" {
		pushed = git.Walk{From: []string{trunk}}
	}
	scan := func(walk git.Walk) func() (map[string]string, error) {
		return sync.OnceValues(func() (map[string]string, error) { return marksIn(ctx, repo, walk) })
	}
	return &history{
		head:     scan(git.Walk{From: []string{head}}),
		remotes:  scan(pushed),
		branches: scan(git.Walk{Refs: git.LocalBranches, ExceptBranch: journal.Branch, Not: []string{head}}),
	}
}

// marksIn maps each commit's id and marks to the revision by which it was reached.
func marksIn(ctx context.Context, repo *git.Repo, walk git.Walk) (map[string]string, error) {
	commits, err := repo.Trailers(ctx, walk, markTrailer)
	marks := map[string]string{}
	for _, commit := range commits {
		for _, mark := range append(commit.Values, commit.ID) {
			marks[mark] = commit.Source
		}
	}
	return marks, err
}

func (h *history) find(marks string) (location, error) {
	if marks == "" {
		return location{}, nil
	}
	head, headErr := sourceOf(h.head, marks)
	remote, remoteErr := sourceOf(h.remotes, marks)
	if err := errors.Join(headErr, remoteErr); err != nil || head != "" || remote != "" {
		return location{inHead: head != "", pushed: remote != ""}, err
	}
	branch, err := sourceOf(h.branches, marks)
	return location{branch: branch}, err
}

// sourceOf returns the revision by which a scan reached one of the marks, or "".
func sourceOf(scan func() (map[string]string, error), marks string) (string, error) {
	found, err := scan()
	for mark := range strings.FieldsSeq(marks) {
		if source := found[mark]; source != "" {
			return source, err
		}
	}
	return "", err
}

// filesIn maps each file of a tree that has a layout to the id of its blob.
func filesIn(tree *git.Tree) (map[string]string, error) {
	files := map[string]string{}
	for _, dir := range notebook.Dirs() {
		entries, err := tree.List(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if notebook.LayoutOf(entry.Path) != nil && !entry.IsDir() {
				files[entry.Path] = entry.ID
			}
		}
	}
	return files, nil
}

// contentIn is a file's content, which is nil only if the tree has no such file.
func contentIn(tree *git.Tree, file string) ([]byte, error) {
	content, err := tree.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return append([]byte{}, content...), err
}
