package notes

// Until a clone pushes what it has published from a shared SIS, the others still see those edits as waiting. They may
// publish them too, along with later ones, or settle them away. The first clone's commit is then overtaken: merging
// it would set an old value against the one that knowingly replaced it. So its changes are left out of the merge,
// and those of its edits that the SIS still has wait again.

import (
	"context"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/tenant"
)

// overtakenCursor lists the marks of the publishes that are overtaken.
const overtakenCursor = "overtaken"

// overtake notes that a shared SIS no longer stands behind the publishes with these marks.
func (l *ledger) overtake(marks ...string) {
	if !l.store.Shared() {
		return
	}
	for _, mark := range marks {
		if !isReceipt(mark) && !isCommitID(mark) && !l.isOvertaken(mark) {
			l.cursors[overtakenCursor] = l.addToCursor(overtakenCursor, l.cursors[overtakenCursor], mark)
		}
	}
}

func (l *ledger) isOvertaken(mark string) bool {
	return slices.Contains(strings.Fields(l.cursors[overtakenCursor]), mark)
}

// overtakeUnpushed is overtake for those marks of a pushed edit that did not bring it to the trunk.
func (l *ledger) overtakeUnpushed(marks string) error {
	for mark := range strings.FieldsSeq(marks) {
		place, err := l.history.find(mark)
		if err != nil {
			return err
		}
		if !place.pushed {
			l.overtake(mark)
		}
	}
	return nil
}

// takeBack finds which of some files must be merged without the changes that the unpushed commits under ours made to
// them. It returns those as they were before, and lets their edits wait again.
func takeBack(ctx context.Context, t *tenant.Tenant, ours string, files []string) (map[string][]byte, error) {
	if t.SharedSIS(ctx) == "" || len(files) == 0 {
		return nil, nil
	}
	return fromLedger(ctx, t, func(l *ledger) (map[string][]byte, error) {
		if l.trunk() == "" || l.cursors[overtakenCursor] == "" {
			return nil, nil
		}
		edits := slices.Concat(l.published, l.pending)
		marksByFile, err := l.overtakenFiles(ctx, ours, edits)
		if err != nil || len(marksByFile) == 0 {
			return nil, err
		}
		fork, err := t.Repo.MergeBase(ctx, ours, l.trunk())
		if err != nil {
			return nil, err
		}
		before, err := t.Repo.TreeAt(fork)
		if err != nil {
			return nil, err
		}
		contents := map[string][]byte{}
		for _, file := range files {
			marks := marksByFile[file]
			if marks == nil {
				continue
			}
			if contents[file], err = contentIn(before, file); err != nil {
				return nil, err
			}
			l.overtake(marks...)
			l.unmark(slices.DeleteFunc(slices.Clone(edits), func(e sis.Edit) bool { return e.File != file }), marks)
		}
		return contents, nil
	})
}

// overtakenFiles finds the files that an overtaken publish changed, and that no other kind of unpushed commit did.
// For each it gives the marks and ids of the commits that changed it.
func (l *ledger) overtakenFiles(ctx context.Context, ours string, edits []sis.Edit) (map[string][]string, error) {
	walk := git.Walk{From: []string{ours}, Not: []string{l.trunk()}, NoMerges: true}
	commits, err := l.t.Repo.Trailers(ctx, walk, markTrailer)
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	var commitIDs []string
	for _, commit := range commits {
		commitIDs = append(commitIDs, commit.ID)
	}
	changes, err := l.t.Repo.DiffCommits(ctx, commitIDs)
	if err != nil {
		return nil, err
	}
	borne := bearers(edits)
	isBorne := func(mark string) bool { return borne[mark] > 0 }
	marks := map[string][]string{}
	overtaken, byHand := map[string]bool{}, map[string]bool{}
	for _, commit := range commits {
		isOvertaken := slices.ContainsFunc(commit.Values, l.isOvertaken)
		isShared := isOvertaken || slices.ContainsFunc(commit.Values, isBorne)
		// A receipt in the commit's message would go on saying that it holds the edits.
		hasReceipt := slices.ContainsFunc(commit.Values, isReceipt)
		isDisposable := isShared && !hasReceipt && l.isAsPublished(commit, changes[commit.ID])
		for _, change := range changes[commit.ID] {
			file := change.After.Path
			marks[file] = append(append(marks[file], commit.ID), commit.Values...)
			overtaken[file] = overtaken[file] || isOvertaken
			byHand[file] = byHand[file] || !isDisposable
		}
	}
	for file := range marks {
		if !overtaken[file] || byHand[file] {
			delete(marks, file)
		}
	}
	return marks, nil
}

// isAsPublished is false for a commit that has been amended since, and so holds more than its edits.
func (l *ledger) isAsPublished(commit git.Trailed, changes []git.Difference) bool {
	tree, err := l.t.Repo.TreeAt(commit.ID)
	if err != nil {
		return false
	}
	var written []git.File
	for _, change := range changes {
		content, err := contentIn(tree, change.After.Path)
		if err != nil {
			return false
		}
		written = append(written, git.File{Path: change.After.Path, Content: content})
	}
	seal := sealOf(written)
	return slices.ContainsFunc(commit.Values, func(mark string) bool { return strings.HasSuffix(mark, seal) })
}

// mayStillLand reports whether another clone's commit may yet bring the trunk a value that these edits took back.
// They have to stay then, although they change nothing now.
func (l *ledger) mayStillLand(edits []sis.Edit) bool {
	if !l.store.Shared() {
		return false
	}
	for _, field := range notebook.Fields {
		all := slices.DeleteFunc(slices.Clone(edits), func(e sis.Edit) bool { return e.Field != string(field) })
		marked := slices.DeleteFunc(slices.Clone(all), func(e sis.Edit) bool { return e.Marks == "" })
		if len(marked) == 0 {
			continue
		}
		last := all[len(all)-1].Value
		isUndone := last == all[0].Base
		if isUndone || marked[len(marked)-1].Value != last {
			return true
		}
	}
	return false
}
