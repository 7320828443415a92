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
	"math"
	"slices"
	"strings"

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

	// cursors are those of a shared SIS. behind is true where HEAD lacks its trunk, and head is then the trunk.
	cursors map[string]string
	behind  bool

	// published are in HEAD and not pushed; pending are not in HEAD.
	published, pending []sis.Edit
	// elsewhere names the local branch that holds a pending edit, by the edit's id.
	elsewhere map[int64]string
	// byFile has the places in pending of each file's edits. A file leaves overlays when those change.
	byFile   map[string][]int
	overlays map[string]*overlay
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
	l := &ledger{store: store, t: t, head: head}
	if store.Shared() {
		if err := l.readShared(ctx); err != nil {
			return nil, err
		}
	}
	l.history = newHistory(ctx, t.Repo, l.head.Commit, l.trunk())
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
	l.pending, l.published = edits[:0], nil // pending never overtakes the loop below
	if slices.ContainsFunc(edits, func(e sis.Edit) bool { return e.Marks != "" }) {
		l.published = make([]sis.Edit, 0, len(edits))
	}
	l.elsewhere = map[int64]string{}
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
	l.index()
	if err := l.flush(ctx); err != nil {
		return err
	}
	return l.confirm(ctx)
}

func (l *ledger) index() {
	l.byFile, l.overlays = map[string][]int{}, map[string]*overlay{}
	for i := range l.pending {
		file := l.pending[i].File
		l.byFile[file] = append(l.byFile[file], i)
	}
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

// add makes edits pending. Until the SIS gives them their ids, they have ones that sort after all others.
func (l *ledger) add(edits ...sis.Edit) {
	for _, e := range edits {
		e.ID = math.MaxInt64/2 + int64(len(l.batch.Edits))
		l.batch.Edits = append(l.batch.Edits, e)
		l.byFile[e.File] = append(l.byFile[e.File], len(l.pending))
		l.pending = append(l.pending, e)
		delete(l.overlays, e.File)
	}
}

// addToCursor adds a word to the list that a cursor of the store has now.
func (l *ledger) addToCursor(name, list, word string) string {
	if l.batch.Cursors == nil {
		l.batch.Cursors = map[string]string{}
	}
	l.batch.Cursors[name] = strings.TrimSpace(list + " " + word)
	return l.batch.Cursors[name]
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
	l.index()
}

func ids(edits []sis.Edit) []int64 {
	all := make([]int64, len(edits))
	for i, e := range edits {
		all[i] = e.ID
	}
	return all
}
