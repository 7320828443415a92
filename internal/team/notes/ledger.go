// Package notes carries what people type through the SIS into the AFS:
// capture, publish, merge and reconcile. It prints nothing, and every
// function is safe to call from several goroutines and processes at once.
//
// No flag in the SIS says that an edit is published. Before a commit, its edits
// are marked with a name that the commit's message will bear; whether they are
// published is then read from git. So a kill, a reset, a rebase and a branch
// switch all leave the answer right.
package notes

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/tenant"
)

// ledger is the SIS's edits compared with git, for the length of one operation. What an operation changes is
// collected in batch, and stored by save.
type ledger struct {
	store   *sis.Store
	batch   sis.Batch
	t       *tenant.Tenant
	head    *tenant.Revision
	history *history

	// trunk and overtaken are the cursors of a shared SIS. behind is true where HEAD lacks the trunk, and head is
	// then the trunk.
	trunk     string
	overtaken []string
	behind    bool

	// published are in HEAD and not pushed; pending are not in HEAD.
	published, pending []sis.Edit
	// elsewhere names the local branch that holds a pending edit, by the edit's id.
	elsewhere map[int64]string
	// parsed and overlays are caches by path. A file leaves overlays when its pending edits change.
	parsed   map[string]func() (notebook.File, error)
	overlays map[string]*overlay
}

// overlay is one file with its pending edits.
type overlay struct {
	notebook.Overlay
	// fault is set if the committed file cannot be read. The edits then lie over an empty one.
	fault error
	// parked is true if another branch holds all of the edits, so that none needs publishing here.
	parked bool
}

// withLedger runs one operation on the ledger, and saves what it changed.
func withLedger(ctx context.Context, t *tenant.Tenant, operate func(*ledger) error) error {
	return withLedgerAt(ctx, t, t.SharedSIS(ctx), operate)
}

// withLedgerAt takes an address as withSISAt does. For the clone's own SIS, it also renews the backlog's file.
func withLedgerAt(ctx context.Context, t *tenant.Tenant, address string, operate func(*ledger) error) error {
	return withSISAt(ctx, t, address, func(store *sis.Store) error {
		l, err := openLedger(ctx, t, store)
		if err != nil {
			return err
		}
		if err := operate(l); err != nil {
			return err
		}
		if err := store.Apply(ctx, l.batch); err != nil || store.Shared() {
			return err
		}
		return l.backlogFile().write(t)
	})
}

func openLedger(ctx context.Context, t *tenant.Tenant, store *sis.Store) (*ledger, error) {
	// HEAD is read only now. An earlier one could lack an edit that the SIS has dropped since, as pushed.
	head, err := t.Head()
	if err != nil {
		return nil, err
	}
	l := &ledger{store: store, t: t, head: head, parsed: map[string]func() (notebook.File, error){}}
	if store.Shared() {
		if err := l.readShared(ctx); err != nil {
			return nil, err
		}
	}
	l.history = newHistory(ctx, t.Repo, l.head.Commit, l.trunk)
	return l, l.load(ctx)
}

// fromLedger is withLedger for an operation that has a result.
func fromLedger[T any](ctx context.Context, t *tenant.Tenant, read func(*ledger) (T, error)) (result T, err error) {
	err = withLedger(ctx, t, func(l *ledger) (err error) {
		result, err = read(l)
		return err
	})
	return result, err
}

// load sorts the edits by where git has them, and drops those that are pushed.
func (l *ledger) load(ctx context.Context) error {
	edits, err := l.store.Edits(ctx)
	if err != nil {
		return err
	}
	l.published, l.pending = edits[:0], nil // published never overtakes the loop below
	l.elsewhere = map[int64]string{}
	l.overlays = map[string]*overlay{}
	var place location
	var marks string
	for _, e := range edits {
		if e.Marks != marks { // one publish gives thousands the same
			marks = e.Marks
			place, err = l.history.find(marks)
			if err == nil && place.pushed {
				err = l.overtakeUnpushed(marks)
			}
		}
		switch {
		case err != nil:
			return err
		case place.pushed:
			l.batch.DropEdits = append(l.batch.DropEdits, e.ID)
		case place.inHead:
			l.published = append(l.published, e)
		default:
			l.pending = append(l.pending, e)
			if place.branch != "" {
				l.elsewhere[e.ID] = place.branch
			}
		}
	}
	if err := l.flush(ctx); err != nil {
		return err
	}
	return l.confirm(ctx)
}

func (l *ledger) flush(ctx context.Context) error {
	err := l.store.Apply(ctx, l.batch)
	l.batch = sis.Batch{}
	return err
}

// save stores the batch now, for an operation that goes on with the result.
func (l *ledger) save(ctx context.Context) error {
	if err := l.flush(ctx); err != nil {
		return err
	}
	return l.load(ctx)
}

// confirm marks the edits that HEAD has although no publish put them there.
// Left pending, they would come back when someone next changed that field.
func (l *ledger) confirm(ctx context.Context) error {
	if !l.seesTrunk() {
		return nil
	}
	for _, s := range l.edited() {
		for _, outcome := range s.Outcomes {
			if outcome.Changed || outcome.AwaitsMerge() || s.fault != nil || l.mayStillLand(outcome.Clear) {
				continue
			}
			applied, err := l.wereApplied(outcome.Clear)
			if err != nil {
				return err
			}
			if applied {
				l.mark(outcome.Clear, l.head.Commit)
			}
		}
	}
	if len(l.batch.Marks) == 0 {
		return nil
	}
	return l.save(ctx)
}

// wereApplied reports whether HEAD agrees with edits because they were applied to it. It could also agree by
// chance, as an old branch lacks a cell that was added and deleted later.
func (l *ledger) wereApplied(edits []sis.Edit) (bool, error) {
	for _, e := range edits {
		if startsNote := e.Item == "" && e.Field == string(notebook.Exists) && e.Value != ""; startsNote || e.FromMerge {
			continue
		}
		if place, err := l.history.find(e.Head); err != nil || !place.inHead || l.elsewhere[e.ID] != "" {
			return false, err
		}
	}
	return true, nil
}

// overlay lays a file's pending edits over HEAD.
func (l *ledger) overlay(file string) *overlay {
	if s := l.overlays[file]; s != nil {
		return s
	}
	edits := editsIn(l.pending, file)
	if l.parsed[file] == nil {
		l.parsed[file] = sync.OnceValues(func() (notebook.File, error) { return readCommitted(l.head.Tree, file) })
	}
	committed, fault := l.parsed[file]()
	s := &overlay{Overlay: notebook.Lay(committed, edits), fault: fault}
	s.parked = len(edits) > 0 && !slices.ContainsFunc(edits, func(e sis.Edit) bool { return l.elsewhere[e.ID] == "" })
	l.overlays[file] = s
	return s
}

// edited returns the files that have pending edits, by path.
func (l *ledger) edited() []*overlay { return l.overlaysOf(nil) }

// all returns the files of every layout, by path. Of the many files of decisions, it has only those with edits.
func (l *ledger) all() ([]*overlay, error) {
	files, err := filesIn(l.head.Tree)
	maps.DeleteFunc(files, func(file, _ string) bool { return notebook.LayoutOf(file) == notebook.Decisions })
	return l.overlaysOf(slices.Collect(maps.Keys(files))), err
}

func (l *ledger) overlaysOf(files []string) []*overlay {
	for _, e := range l.pending {
		files = append(files, e.File)
	}
	slices.Sort(files)
	var overlays []*overlay
	for _, file := range slices.Compact(files) {
		overlays = append(overlays, l.overlay(file))
	}
	return overlays
}

// add makes edits pending. Until the SIS gives them their ids, they have ones that sort after all others.
func (l *ledger) add(edits ...sis.Edit) {
	for _, e := range edits {
		e.ID = math.MaxInt64/2 + int64(len(l.batch.Edits))
		l.batch.Edits = append(l.batch.Edits, e)
		l.pending = append(l.pending, e)
		delete(l.overlays, e.File)
	}
}

// drop removes stored edits.
func (l *ledger) drop(ids []int64) {
	l.batch.DropEdits = append(l.batch.DropEdits, ids...)
	dropped := map[int64]bool{}
	for _, id := range ids {
		dropped[id] = true
	}
	isDropped := func(e sis.Edit) bool { return dropped[e.ID] }
	for _, e := range slices.Concat(l.published, l.pending) {
		if isDropped(e) {
			l.overtake(strings.Fields(e.Marks)...)
		}
	}
	l.published = slices.DeleteFunc(l.published, isDropped)
	l.pending = slices.DeleteFunc(l.pending, isDropped)
	clear(l.overlays)
}

func (s *overlay) path() string { return s.Committed.Path }

// clashes are the conflicts that someone must settle.
func (s *overlay) clashes() []notebook.Clash {
	if s.fault != nil || s.parked {
		return nil
	}
	var clashes []notebook.Clash
	for _, outcome := range s.Outcomes {
		clashes = append(clashes, outcome.Conflicts...)
	}
	return clashes
}

// changes are the items that a publish would change, as people count them:
// starting or deleting a note is no edit of its own beside those of its cells.
func (s *overlay) changes() []notebook.Outcome {
	var changes []notebook.Outcome
	for _, outcome := range s.Outcomes {
		if s.fault != nil {
			for _, clash := range outcome.Conflicts {
				outcome.Clear = slices.Concat(outcome.Clear, clash.Edits)
			}
		}
		if outcome.Changed || s.fault != nil {
			changes = append(changes, outcome)
		}
	}
	if len(changes) > 1 && s.Accepted.Item("").Title == "" && s.Committed.Present() != s.Accepted.Present() {
		changes = slices.DeleteFunc(changes, func(o notebook.Outcome) bool { return o.Key == "" })
	}
	return changes
}

func ids(edits []sis.Edit) []int64 {
	all := make([]int64, len(edits))
	for i, e := range edits {
		all[i] = e.ID
	}
	return all
}

func editsIn(all []sis.Edit, file string) (edits []sis.Edit) {
	for i := range all {
		if all[i].File == file {
			edits = append(edits, all[i])
		}
	}
	return edits
}
