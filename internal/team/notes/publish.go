package notes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Kind is a kind of thing that can be published.
type Kind string

// The kinds, beside that of each of notebook.Layouts.
const (
	KindBell    Kind = "bell"
	KindRecents Kind = "recents"
	// KindAll is all but KindRecents, which are personal.
	KindAll Kind = "all"
)

// PublishOptions say what to publish. The zero value commits all, and pushes nothing.
type PublishOptions struct {
	Kind         Kind
	DryRun, Push bool
}

func (o PublishOptions) includes(kind Kind) bool {
	return o.Kind == kind || (cmp.Or(o.Kind, KindAll) == KindAll && kind != KindRecents)
}

// Round is what one publish did or, in a dry run, would do. It is the record of the publish log.
type Round struct {
	DryRun  bool     `json:"dry_run"`
	Commits []Commit `json:"commits"`
	// Notices and Recents count the rows that went to the journal.
	Notices int `json:"notices_published"`
	Recents int `json:"recents_published"`
	// Conflicts counts what was held back.
	Conflicts int `json:"conflicts"`
	// PushedTo is the remote's branch, if it was pushed to.
	PushedTo string `json:"pushed_to,omitempty"`
}

// Commit is one commit of a Round. In a dry run it has no ID.
type Commit struct {
	Kind  Kind     `json:"kind"`
	ID    string   `json:"commit,omitempty"`
	Files []string `json:"files"`
	// Edits says what happened to each item: "add call/q1".
	Edits   []string `json:"edits"`
	Editors []string `json:"editors"`
}

// Publish commits the SIS's edits to the AFS, in one commit for each kind of
// file. What cannot be published stays in the SIS and is in the error,
// while the rest goes ahead; so the Round is never nil.
func Publish(ctx context.Context, t *tenant.Tenant, o PublishOptions) (*Round, error) {
	round := &Round{DryRun: o.DryRun, Commits: []Commit{}}
	head, err := t.Head()
	if err != nil {
		return round, err
	}
	c, err := TakeCheckout(ctx, t)
	if err != nil {
		return round, err
	}
	defer c.Release()
	run := journal.Start(t, "publish", head.Commit)
	var faults diag.List
	waiting := slices.DeleteFunc(slices.Clone(notebook.Layouts), func(layout *notebook.Layout) bool {
		return !o.includes(Kind(layout.Kind))
	})
	for len(waiting) > 0 {
		waiting, err = c.publishNext(ctx, waiting, round)
		faults.Add(err)
	}
	if o.Push && !o.DryRun && !errors.Is(faults.Err(), ErrBehind) {
		round.PushedTo, err = c.push(ctx)
		faults.Add(err)
	}
	// Opening the ledger also drops the edits that are pushed now, and renews the backlog's file.
	finishing := context.WithoutCancel(ctx)
	rows, err := fromLedger(finishing, t, func(l *ledger) (journalRows, error) { return l.journalRows(finishing, o) })
	if err != nil && !strings.Contains(faults.Error(), err.Error()) { // a SIS that is down has said so already
		faults.Add(err)
	}
	round.Notices, round.Recents = len(rows.Notices), len(rows.Recents)
	if o.DryRun {
		return round, faults.Err()
	}
	faults.Add(rows.publish(ctx, t, head.Commit))
	run.Add(journal.Publish, round)
	if err = run.Finish(ctx, faults.Err()); round.PushedTo != "" && t.Repo.ConfigBool(ctx, "jin.pushLog", true) {
		if err := journal.Push(ctx, t); err != nil {
			t.UI.Notify("journal", "the journal was not pushed; try `git jin log --push`")
		}
	}
	return round, err
}

// proposal is a commit that is about to be made.
type proposal struct {
	Commit
	parent, mark string
	receipts     []string
	rewrites     []git.File
	edits        []sis.Edit
	// held says why the rest stays behind.
	held      diag.List
	conflicts int
	// later are the other layouts that have pending edits.
	later []*notebook.Layout
}

// publishNext publishes the first of some layouts that has pending edits, and returns the others that have some.
func (c *Checkout) publishNext(ctx context.Context, layouts []*notebook.Layout, round *Round) ([]*notebook.Layout, error) {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		p, err := fromLedger(ctx, c.t, func(l *ledger) (*proposal, error) { return c.propose(ctx, l, layouts, round.DryRun) })
		if err != nil {
			return nil, err
		}
		if len(p.rewrites) > 0 && !round.DryRun {
			editors := editorsOf(p.edits)
			commit := git.NewCommit{Parent: p.parent, Files: p.rewrites, Message: p.message(editors[1:])}
			const hint = "your edits are still in the SIS; fix the cause, and run `git jin publish` again"
			p.ID, err = c.commit(ctx, commit, editors[0], hint)
		}
		if errors.Is(err, git.ErrMoved) && attempt < attempts {
			continue
		}
		if len(p.rewrites) > 0 && err == nil {
			round.Commits = append(round.Commits, p.Commit)
		}
		round.Conflicts += p.conflicts
		return p.later, errors.Join(err, p.held.Err())
	}
}

// propose works out a commit, and marks its edits. The SIS is free again before any hook runs.
func (c *Checkout) propose(ctx context.Context, l *ledger, layouts []*notebook.Layout, dryRun bool) (*proposal, error) {
	edited := slices.DeleteFunc(slices.Clone(layouts), func(layout *notebook.Layout) bool {
		return !slices.ContainsFunc(l.pending, func(e sis.Edit) bool { return notebook.LayoutOf(e.File) == layout })
	})
	p := &proposal{parent: l.head.Commit}
	if len(edited) == 0 {
		return p, nil
	}
	if !dryRun && slices.ContainsFunc(l.edited(), func(s *overlay) bool { return len(l.unpublished(s)) > 0 }) {
		if err := l.refuseOffTrunk(ctx); err != nil {
			return nil, err
		}
	}
	layout := edited[0]
	p.Kind = Kind(layout.Kind)
	p.later = edited[1:]
	for _, s := range l.edited() {
		if notebook.LayoutOf(s.path()) == layout && len(l.unpublished(s)) > 0 {
			p.held.Add(c.include(ctx, p, l, s))
		}
	}
	conflicts, err := l.conflicts(ctx)
	for _, conflict := range conflicts {
		if notebook.LayoutOf(conflict.File) == layout {
			p.held = append(p.held, conflict.fault())
			p.conflicts++
		}
	}
	p.mark = newMark() + sealOf(p.rewrites)
	p.receipts = l.receiptsFor(p.edits)
	if !dryRun {
		l.mark(p.edits, p.mark)
	}
	for _, editor := range editorsOf(p.edits) {
		p.Editors = append(p.Editors, editor.Email)
	}
	return p, err
}

func (c *Checkout) include(ctx context.Context, p *proposal, l *ledger, s *overlay) error {
	if s.fault != nil {
		return s.fault
	}
	committed, err := contentIn(l.head.Tree, s.path())
	if err != nil {
		return err
	}
	r := git.File{Path: s.path()}
	if r.Content, err = notebook.Render(committed, s.Accepted); err != nil {
		return err
	}
	if err := c.refuseEdited(ctx, r, committed); err != nil {
		return err
	}
	p.rewrites = append(p.rewrites, r)
	p.Files = append(p.Files, r.Path)
	for _, outcome := range s.Outcomes {
		if outcome.Changed {
			p.edits = append(p.edits, outcome.Clear...)
		}
	}
	for _, change := range s.changes() {
		verb := "edit"
		if !s.Committed.Item(change.Key).Present() {
			verb = "add"
		} else if !s.Accepted.Item(change.Key).Present() {
			verb = "delete"
		}
		p.Edits = append(p.Edits, verb+" "+notebook.Name(r.Path, change.Key))
	}
	return nil
}

func editorsOf(edits []sis.Edit) []Editor {
	var editors []Editor
	for _, e := range edits {
		if !slices.ContainsFunc(editors, func(known Editor) bool { return known.Email == e.EditorEmail }) {
			editors = append(editors, Editor{cmp.Or(e.EditorName, e.EditorEmail), e.EditorEmail})
		}
	}
	return editors
}

func (p *proposal) message(coAuthors []Editor) string {
	var b strings.Builder
	b.WriteString("Publish " + string(p.Kind))
	if notebook.NoteID(p.Files[0]) != "" {
		var notes []string
		for _, file := range p.Files {
			notes = append(notes, notebook.NoteID(file))
		}
		b.WriteString(": " + ui.Some(notes, 3))
	}
	b.WriteString("\n\n- " + strings.Join(p.Edits, "\n- ") + "\n\n")
	for _, editor := range coAuthors {
		fmt.Fprintf(&b, "Co-authored-by: %s <%s>\n", editor.Name, editor.Email)
	}
	for receipts := range slices.Chunk(p.receipts, 4) {
		fmt.Fprintf(&b, "%s: %s\n", markTrailer, strings.Join(receipts, " "))
	}
	fmt.Fprintf(&b, "%s: %s\n", markTrailer, p.mark)
	return b.String()
}
