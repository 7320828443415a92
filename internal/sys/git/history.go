package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// Order is the order of a Walk. In the zero order, the newest commits come first, whatever their parents.
type Order string

// In each of these orders, a commit comes before its parents.
const (
	ByCommitDate Order = "--date-order"
	ByAuthorDate Order = "--author-date-order"
	ByBranch     Order = "--topo-order"
)

// RefSet names many refs at once.
type RefSet string

// The sets of refs at which a Walk can start. AllRefs leaves out the stash.
const (
	LocalBranches  RefSet = "--branches"
	RemoteBranches RefSet = "--remotes"
	AllRefs        RefSet = "--all"
)

// Walk selects commits.
type Walk struct {
	// From and Refs say where the walk starts. ExceptBranch is a branch, here and on remotes, that Refs leaves out.
	From         []string
	Refs         RefSet
	ExceptBranch string
	// Not and NotRefs leave out commits, with all their history.
	Not     []string
	NotRefs RefSet
	// Paths keeps the commits that changed something there. FullHistory also keeps those whose change a merge dropped.
	Paths       []string
	FullHistory bool

	NoMerges, FirstParent bool
	// IgnoreMissing passes over a name in From that is no commit.
	IgnoreMissing bool

	Order Order
	// Limit keeps only so many of the newest commits, unless it is 0. OldestFirst reverses what is kept.
	Limit       int
	OldestFirst bool
}

func (w Walk) args() []string {
	var args []string
	add := func(wanted bool, more ...string) {
		if wanted {
			args = append(args, more...)
		}
	}
	add(w.FullHistory, "--full-history")
	add(w.NoMerges, "--no-merges")
	add(w.FirstParent, "--first-parent")
	add(w.IgnoreMissing, "--ignore-missing")
	add(w.Order != "", string(w.Order))
	add(w.Limit > 0, fmt.Sprint("--max-count=", w.Limit))
	add(w.OldestFirst, "--reverse")
	add(w.ExceptBranch != "" && w.Refs == LocalBranches, "--exclude="+w.ExceptBranch)
	add(w.ExceptBranch != "" && w.Refs != LocalBranches, "--exclude=*/"+w.ExceptBranch)
	add(w.Refs == AllRefs, "--exclude=refs/stash")
	add(w.Refs != "", string(w.Refs))
	add(w.NotRefs != "", "--not", string(w.NotRefs), "--not")
	args = append(append(args, "--end-of-options"), w.From...)
	for _, commit := range w.Not {
		args = append(args, "^"+commit)
	}
	return append(append(args, "--"), w.Paths...)
}

// Commits lists the ids of the commits that a walk selects.
func (r *Repo) Commits(ctx context.Context, w Walk) ([]string, error) {
	return r.literal("rev-list").with(w.args()...).words(ctx)
}

// Trailed is a commit with the values of one of its trailers.
type Trailed struct {
	ID string
	// Source is the ref or revision by which the walk reached the commit.
	Source string
	// Values are split at white space.
	Values []string
}

// Trailers lists the commits that a walk selects, each with the values of the trailer key.
func (r *Repo) Trailers(ctx context.Context, w Walk, key string) ([]Trailed, error) {
	format := "--format=%S %H %(trailers:key=" + key + ",valueonly,unfold,separator=%x20)"
	out, err := r.literal("log", "--no-show-signature", "--source", format).with(w.args()...).text(ctx)
	var commits []Trailed
	for line := range strings.Lines(out) {
		words := strings.Fields(line)
		if len(words) > 1 {
			commits = append(commits, Trailed{Source: words[0], ID: words[1], Values: words[2:]})
		}
	}
	return commits, err
}

// Root is the commit with which another's history starts, leaving out what was merged into it.
func (r *Repo) Root(ctx context.Context, commit string) (string, error) {
	return r.run(ctx, "rev-list", "--first-parent", "--max-parents=0", "--end-of-options", commit, "--")
}

// AheadBehind counts the commits that only ours has, and those that only theirs has.
func (r *Repo) AheadBehind(ctx context.Context, ours, theirs string) (ahead, behind int, err error) {
	out, err := r.run(ctx, "rev-list", "--left-right", "--count", ours+"..."+theirs, "--")
	if err == nil {
		_, err = fmt.Sscan(out, &ahead, &behind)
	}
	return ahead, behind, err
}

// PathsOfBlob lists where the commits under tip added or removed a blob. An empty tip stands for all refs.
func (r *Repo) PathsOfBlob(ctx context.Context, blob, tip string) ([]string, error) {
	return r.command("-c", "log.diffMerges=separate", "log", cmp.Or(tip, "--all"), "--root", "-m", "--format=",
		"--name-only", "-z", "--no-renames", "--no-show-signature", "--find-object="+blob, "--").fields(ctx)
}

// Change is the commit that gave a file its content.
type Change struct {
	Commit, AuthorEmail string
	AuthoredAt          time.Time
	// Root is true for a commit with no parents here. In a shallow clone the real change may lie before it.
	Root bool
}

// LastChanges finds, for each file, the newest commit of a range that gave it
// this content, and reads no further than it must. under limits the search to some paths.
func (r *Repo) LastChanges(ctx context.Context, revisions string, entries []Entry, under ...string) (map[string]Change, error) {
	wanted, found := map[string]string{}, map[string]Change{}
	for _, e := range entries {
		wanted[e.Path] = e.ID
	}
	if len(wanted) == 0 {
		return found, nil
	}
	log, err := r.command("log", "--format=%H%x1f%P%x1f%aI%x1f%ae", "--raw", "-c", "--root", "-z", "--no-abbrev",
		"--no-renames", "--no-follow", "--no-show-signature", "--no-color", revisions, "--").with(under...).reader(ctx)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	var change Change
	var blob string
	for in := bufio.NewReader(log); len(found) < len(wanted); {
		field, err := in.ReadString(0)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		field = strings.TrimSuffix(field, "\x00")
		if blob != "" { // the path after a ":modes ids status" field
			if _, seen := found[field]; !seen && wanted[field] == blob {
				found[field] = change
			}
			blob = ""
		} else if words := strings.Fields(field); len(words) > 2 && words[0][0] == ':' {
			blob = words[len(words)-2]
		} else if parts := strings.SplitN(strings.TrimSpace(field), "\x1f", 4); len(parts) == 4 {
			at, _ := time.Parse(time.RFC3339, parts[2]) // a date that git cannot spell stays zero
			change = Change{Commit: parts[0], Root: parts[1] == "", AuthoredAt: at.UTC(), AuthorEmail: parts[3]}
		}
	}
	return found, nil
}

// IsAncestor reports whether a commit is another, or in its history. One that is not here is in no history.
func (r *Repo) IsAncestor(ctx context.Context, ancestor, of string) bool {
	if ancestor == of {
		return true
	}
	_, err := r.run(ctx, "merge-base", "--is-ancestor", "--end-of-options", ancestor, of)
	return err == nil
}
