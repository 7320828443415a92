package notes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/team/notebook"
)

// Merge merges a commit into the AFS, with notes and bookmarks merged by field. It does not rely on the merge
// driver, which may not be installed, and which git does not call for a file that one side deleted.
//
// gitMerge makes the merge commit, and calls amend before it commits.
func (c *Checkout) Merge(ctx context.Context, ancestor, tip string, gitMerge func(amend func() error) error) error {
	rewrites, lost, err := c.mergeNotes(ctx, ancestor, tip)
	if err != nil {
		return err
	}
	// Before the merge, so that no kill can fall between its commit and the keeping of what lost.
	added, err := keepLost(ctx, c.t, lost)
	if err != nil {
		return err
	}
	err = gitMerge(func() error { return c.stage(ctx, rewrites) })
	if err == nil || len(added) == 0 {
		return err
	}
	return errors.Join(err, withLedger(context.WithoutCancel(ctx), c.t, func(l *ledger) error {
		l.drop(added)
		return nil
	}))
}

// UnmergedError is a file that both sides changed, and that cannot be merged by field.
type UnmergedError struct {
	File  string
	Cause error
}

func (e *UnmergedError) Error() string { return e.Cause.Error() }

// mergeNotes works out each note and file of bookmarks that the two sides do not have alike.
func (c *Checkout) mergeNotes(ctx context.Context, ancestor, tip string) (rewrites []git.File, lost []sis.Edit, err error) {
	repo := c.t.Repo
	base, baseErr := repo.TreeAt(ancestor)
	ours, oursErr := repo.TreeAt("HEAD")
	theirs, theirsErr := repo.TreeAt(tip)
	if err := cmp.Or(baseErr, oursErr, theirsErr); err != nil {
		return nil, nil, err
	}
	files, err := differing(ours, theirs)
	if err != nil {
		return nil, nil, err
	}
	takenBack, err := takeBack(ctx, c.t, "HEAD", files)
	if err != nil {
		return nil, nil, err
	}
	for _, file := range files {
		v := versions{file: file}
		v.base, baseErr = contentIn(base, file)
		v.ours, oursErr = contentIn(ours, file)
		v.theirs, theirsErr = contentIn(theirs, file)
		if err := cmp.Or(baseErr, oursErr, theirsErr); err != nil {
			return nil, nil, err
		}
		before, isTakenBack := takenBack[file]
		if isTakenBack {
			v.ours = before
		}
		switch {
		case identical(v.base, v.ours):
			rewrites = append(rewrites, git.File{Path: file, Content: v.theirs})
		case identical(v.base, v.theirs):
			rewrites = append(rewrites, git.File{Path: file, Content: v.ours})
		default:
			content, more, err := v.merge(ctx, repo)
			if err != nil {
				return nil, nil, &UnmergedError{file, err}
			}
			rewrites = append(rewrites, git.File{Path: file, Content: content})
			lost = append(lost, more...)
		}
	}
	return rewrites, lost, nil
}

func identical(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// stage puts right each file that git merged otherwise, such as one that it took for a renamed note.
func (c *Checkout) stage(ctx context.Context, rewrites []git.File) error {
	index, err := c.t.Repo.Staged(ctx, notebook.Dirs()...)
	if err != nil {
		return err
	}
	wrong := slices.DeleteFunc(rewrites, func(want git.File) bool {
		entry, staged := index[want.Path]
		if !staged || entry.Conflicted || want.Content == nil {
			return !staged && want.Content == nil
		}
		content, err := c.t.Repo.ReadBlob(entry.ID, int64(len(want.Content)))
		return err == nil && bytes.Equal(content, want.Content)
	})
	if len(wrong) == 0 {
		return nil
	}
	return c.writer.Stage(ctx, wrong...)
}
