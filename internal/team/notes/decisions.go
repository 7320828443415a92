package notes

import (
	"context"
	"maps"
	"slices"

	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Decide captures the decisions that findings.Decide gave, all of them or none.
func Decide(ctx context.Context, t *tenant.Tenant, by Editor, decisions []findings.Decision) (*Saved, error) {
	byFile := map[string][]findings.Decision{}
	for _, decision := range decisions {
		file := findings.DecisionFile(decision.FindingID)
		byFile[file] = append(byFile[file], decision)
	}
	return capture(ctx, t, by, func(d *editing) error {
		for _, file := range slices.Sorted(maps.Keys(byFile)) {
			// The overlay is taken once, since each edit would have it laid again.
			s := d.overlay(file)
			if s.fault != nil {
				return s.fault
			}
			if !s.Shown.Present() {
				d.set(file, "", nil)
			}
			for _, decision := range byFile[file] {
				d.decide(s, decision)
			}
		}
		return nil
	})
}

func (d *editing) decide(s *overlay, decision findings.Decision) {
	before := s.Shown.Item(decision.FindingID)
	after := notebook.DecisionItem(decision)
	unpublished := before.Present() && !before.Same(s.Committed.Item(before.Key))
	// At a shared desk, this replaces a colleague's decision that no commit holds.
	if unpublished && before.ModifiedBy != d.by.Email && !before.Same(after) {
		d.batch.Settlements = append(d.batch.Settlements, sis.Settlement{
			File: s.path(), Item: before.Key, Field: string(notebook.Decision), Value: before.Decided().String(),
			Loser: before.ModifiedBy, SettledBy: d.by.Email, At: d.now,
		})
	}
	d.touched = append(d.touched, subjectOf(s.path(), after.Key))
	d.change(s.path(), before, after)
}

// DecisionsSince returns the decisions that a KLS of a commit lacks, published or not.
// One that has been deleted since has no status.
func DecisionsSince(ctx context.Context, t *tenant.Tenant, commit string) ([]findings.Decision, error) {
	return fromLedger(ctx, t, func(l *ledger) (later []findings.Decision, err error) {
		built, err := t.Repo.TreeAt(commit)
		if err != nil { // the KLS is of a commit that is not here
			built = t.Repo.Tree(git.EmptyTree)
		}
		files, err := differing(built, l.head.Tree)
		for _, s := range l.overlaysOf(files) {
			if notebook.LayoutOf(s.path()) != notebook.Decisions || s.fault != nil {
				continue
			}
			before := s.Committed
			if slices.Contains(files, s.path()) {
				before, _ = notebook.Read(built, s.path()) // no KLS is built from a file with faults
			}
			later = append(later, decisionsBetween(before, s.Shown)...)
		}
		return later, err
	})
}

// DecisionsFor returns the decisions to lay over a KLS. Those are all of them for a subset that lacks their table:
// its findings have a status, but tell neither which dismissals cover all periods nor which findings are resolved.
func DecisionsFor(ctx context.Context, t *tenant.Tenant, built kls.Build) ([]findings.Decision, error) {
	later, err := DecisionsSince(ctx, t, built.AFSCommit)
	if err != nil || !built.HoldsBack(findings.DecisionsTable.String()) {
		return later, err
	}
	const noCommit = "0000000000000000000000000000000000000000"
	all, err := DecisionsSince(ctx, t, noCommit)
	isDeleted := func(d findings.Decision) bool { return d.Status == "" }
	isKept := func(d findings.Decision) bool { return !isDeleted(d) }
	return append(slices.DeleteFunc(all, isDeleted), slices.DeleteFunc(later, isKept)...), err
}

func decisionsBetween(before, after notebook.File) (changed []findings.Decision) {
	for _, key := range notebook.Keys(after, before) {
		was, is := before.Item(key), after.Item(key)
		if key == "" || was == is {
			continue
		}
		decision := is.Decided()
		if !is.Present() {
			decision = was.Decided()
			decision.Status = ""
		}
		changed = append(changed, decision)
	}
	return changed
}

// Decided is one step in a finding's history. One with no status deleted the decision.
type Decided struct {
	findings.Decision
	// Commit is empty for a decision that is not published.
	Commit string `json:"commit,omitempty"`
}

// DecisionHistory lists the decisions on a finding, oldest first.
func DecisionHistory(ctx context.Context, t *tenant.Tenant, id string) ([]Decided, error) {
	view, err := Read(ctx, t)
	if err != nil {
		return nil, err
	}
	return view.DecisionHistory(ctx, t.Repo, id)
}

// DecisionHistory lists the decisions on a finding as they stood when the view was read, oldest first.
func (v *View) DecisionHistory(ctx context.Context, repo *git.Repo, id string) ([]Decided, error) {
	file := findings.DecisionFile(id)
	history := []Decided{}
	if !findings.IsDecisionFile(file) {
		return history, nil
	}
	changes, err := Changes(ctx, repo, file, git.Walk{From: []string{v.head}})
	for _, change := range changes {
		if change.After.Key == id {
			history = append(history, Decided{change.After.Decided(), change.Commit})
		}
	}
	s := v.decided[file]
	if s != nil && !s.Shown.Item(id).Same(s.Committed.Item(id)) {
		history = append(history, Decided{Decision: s.Shown.Item(id).Decided()})
	}
	return history, err
}
