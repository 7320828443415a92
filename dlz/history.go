package dlz

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/git-jin/git-jin/internal/sys/git"
)

// version is what one commit has at a path. The entry has no ID where it has nothing.
type version struct {
	commit *git.Commit
	entry  git.Entry
}

func (v version) id() string { return git.Short(v.commit.Hash.String()) }

// String names the commit, its author and its day.
func (v version) String() string {
	return fmt.Sprintf("%s by %s, %s", v.id(), v.commit.Author.Email, v.commit.Author.When.Format(time.DateOnly))
}

func (z *Zone) versionAt(rev, name string) (version, error) {
	commit, err := z.repo.Commit(rev)
	if err != nil {
		return version{}, err
	}
	entry, err := entryAt(z.repo.Tree(commit.TreeHash.String()), name)
	return version{commit, entry}, err
}

// versions lists the commits under tip that touched a path, children first.
// withDropped includes those whose change a merge dropped.
func (z *Zone) versions(ctx context.Context, tip, name string, withDropped bool) ([]version, error) {
	if tip == "" {
		return nil, nil
	}
	walk := git.Walk{From: []string{tip}, Paths: []string{name}, Order: git.ByBranch, FullHistory: withDropped}
	ids, err := z.repo.Commits(ctx, walk)
	if err != nil {
		return nil, err
	}
	var all []version
	for _, id := range ids {
		v, err := z.versionAt(id, name)
		if err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, nil
}

// entryWith is HEAD's entry for a pin, unless only an earlier commit has the wanted bytes.
func (z *Zone) entryWith(ctx context.Context, want Want, atHead git.Entry) (git.Entry, error) {
	found, err := z.holds(ctx, atHead, want.SHA256)
	if found || err != nil {
		return atHead, err
	}
	if want.Commit != "" {
		entry, err := z.entryIn(want.Commit, want.Path)
		if err == nil {
			found, err = z.holds(ctx, entry, want.SHA256)
		}
		if found || err != nil {
			return entry, err
		}
	}
	held, err := z.holder(ctx, want, z.Head())
	if held == nil || err != nil {
		return atHead, err
	}
	return held.entry, nil
}

func (z *Zone) entryIn(commit, name string) (git.Entry, error) {
	tree, err := z.repo.TreeAt(commit)
	if err != nil {
		return git.Entry{}, err
	}
	known, _ := z.earlier.LoadOrStore(commit, tree) // a tree remembers the folders that it has read
	return entryAt(known.(*git.Tree), name)
}

// holder finds a commit at or under tip that has the wanted bytes at their path, or returns nil.
func (z *Zone) holder(ctx context.Context, want Want, tip string) (*version, error) {
	if tip == "" {
		return nil, nil
	}
	newest, err := z.versionAt(tip, want.Path)
	if err != nil {
		return nil, err
	}
	if found, err := z.holds(ctx, newest.entry, want.SHA256); found || err != nil {
		return &newest, err
	}
	earlier, err := z.versions(ctx, tip, want.Path, true)
	for _, v := range earlier {
		if found, err := z.holds(ctx, v.entry, want.SHA256); found || err != nil {
			return &v, err
		}
	}
	return nil, err
}

func (z *Zone) holds(ctx context.Context, entry git.Entry, sum string) (bool, error) {
	if !entry.IsRegular() {
		return false, nil
	}
	found, err := z.identify(ctx, entry)
	return err == nil && found.SHA256 == sum, err
}

// Arrivals lists the deliveries that the commit to has and the commit from lacks.
// An empty from stands for the time before the first commit.
func (z *Zone) Arrivals(ctx context.Context, from, to string) ([]string, error) {
	all, err := z.repo.Diff(ctx, cmp.Or(from, git.EmptyTree), to)
	var names []string
	for _, c := range all {
		if c.Before.ID == "" && isDelivery(c.After) {
			names = append(names, c.After.Path)
		}
	}
	return names, err
}
