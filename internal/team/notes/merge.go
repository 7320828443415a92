package notes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/tenant"
)

// versions are three contents of one file. Nil is a side that lacks it.
type versions struct {
	file               string
	base, ours, theirs []byte
}

// merge merges by cell. Where a field has two values, content has theirs and lost has ours.
func (v versions) merge(ctx context.Context, repo *git.Repo) (content []byte, lost []sis.Edit, err error) {
	ours, oursErr := notebook.Parse(v.file, v.ours)
	theirs, theirsErr := notebook.Parse(v.file, v.theirs)
	if err := cmp.Or(oursErr, theirsErr); err != nil {
		return nil, nil, err
	}
	base, _ := notebook.Parse(v.file, v.base) // without one, every difference is a conflict, which loses nothing
	merged, lost := notebook.Merge(base, ours, theirs)
	// Git's merge by line brings along both sides' comments and order. What it gets wrong, Render corrects.
	if notebook.LayoutOf(v.file).Write == nil && len(v.base) > 0 && v.ours != nil && v.theirs != nil {
		byLine, _, err := repo.MergeText(ctx, git.TextMerge{Ours: v.ours, Base: v.base, Theirs: v.theirs, TheirsWin: true})
		if err != nil {
			return nil, nil, err
		}
		if content, err := notebook.Render(byLine, merged); err == nil {
			return content, lost, nil
		}
	}
	start := v.theirs
	if start == nil {
		start = v.ours
	}
	content, err = notebook.Render(start, merged)
	return content, lost, err
}

// keepLost stores the values that are about to lose a merge, and returns the
// ids of those that are new. They count as conflicts once HEAD has the other value.
func keepLost(ctx context.Context, t *tenant.Tenant, lost []sis.Edit) ([]int64, error) {
	if len(lost) == 0 {
		return nil, nil
	}
	me := Me(ctx, t)
	return fromLedger(ctx, t, func(l *ledger) ([]int64, error) {
		known := len(l.pending)
		for _, e := range lost {
			if slices.ContainsFunc(l.pending[:known], func(p sis.Edit) bool {
				sameField := p.File == e.File && p.Item == e.Item && p.Field == e.Field
				return p.FromMerge && sameField && p.Base == e.Base && p.Value == e.Value
			}) {
				continue
			}
			if e.EditorEmail == "" || e.EditorEmail == me.Email {
				e.EditorName, e.EditorEmail = me.Name, me.Email
			}
			e.At, e.Head, e.FromMerge = t.Now(), l.head.Commit, true
			l.add(e)
		}
		added := l.batch.Edits
		err := l.save(ctx)
		return ids(added), err
	})
}

// MergeFiles is git's merge driver. It merges three versions of the AFS's file
// into oursPath, and names the items of which a value went to the SIS. If it
// cannot merge by cell, it leaves git's merge by line, with its markers, and fails.
func MergeFiles(ctx context.Context, t *tenant.Tenant, basePath, oursPath, theirsPath, file string) (conflicts []string, err error) {
	base, baseErr := os.ReadFile(basePath)
	ours, oursErr := os.ReadFile(oursPath)
	theirs, theirsErr := os.ReadFile(theirsPath)
	if err := cmp.Or(baseErr, oursErr, theirsErr); err != nil {
		return nil, err
	}
	content, lost, err := versions{file, base, ours, theirs}.mergeForDriver(ctx, t)
	if err != nil {
		byLine, clean, lineErr := t.Repo.MergeText(ctx, git.TextMerge{Ours: ours, Base: base, Theirs: theirs})
		if lineErr == nil {
			lineErr = os.WriteFile(oursPath, byLine, 0o666)
		}
		if clean && notebook.LayoutOf(file) == nil {
			return nil, lineErr
		}
		return nil, errors.Join(err, lineErr)
	}
	for _, e := range lost {
		conflicts = append(conflicts, notebook.Name(e.File, e.Item))
	}
	return slices.Compact(conflicts), os.WriteFile(oursPath, content, 0o666)
}

func (v versions) mergeForDriver(ctx context.Context, t *tenant.Tenant) ([]byte, []sis.Edit, error) {
	if notebook.LayoutOf(v.file) == nil {
		return nil, nil, diag.Errorf(diag.Conflict, "this is no note and no file of bookmarks, so it was merged by line").At(v.file, 0).WithHint("settle the marked lines by hand")
	}
	if len(bytes.TrimSpace(v.base)) == 0 { // both sides added the file
		v.base = nil
	}
	rebasing := t.Repo.UnderWay() == "rebase"
	ours := "HEAD"
	if rebasing { // which calls the remote's side ours
		v.ours, v.theirs = v.theirs, v.ours
		ours = cmp.Or(t.Repo.RebaseStart(), ours)
	}
	takenBack, err := takeBack(ctx, t, ours, []string{v.file})
	if err != nil {
		return nil, nil, err
	}
	before, isTakenBack := takenBack[v.file]
	switch {
	case isTakenBack && rebasing: // each commit is replayed by itself
		return v.theirs, nil, nil
	case isTakenBack:
		v.ours = before
	}
	content, lost, err := v.merge(ctx, t.Repo)
	if err == nil {
		_, err = keepLost(ctx, t, lost)
	}
	return content, lost, err
}
