package notes

// A pulled edit is in two stores, and bears the same receipt in both: a mark that one pull gives to one item's edits.
// Whichever side publishes them writes the receipt into its commit's message. So each store learns from git alone
// that they are pushed, and the two need not meet again.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/tenant"
)

// pullsCursor lists the pulls whose edits this SIS has taken. It is stored with them, so a kill cannot part the two.
const pullsCursor = "pulls"

// A receipt is the name of its pull, a full stop and a number.
func isReceipt(mark string) bool { return strings.Contains(mark, ".") }

// receiptsFor lists the receipts that a commit of some edits may bear: those of which it leaves no edit behind.
func (l *ledger) receiptsFor(edits []sis.Edit) (receipts []string) {
	all := bearers(slices.Concat(l.published, l.pending))
	for mark, count := range bearers(edits) {
		if isReceipt(mark) && count == all[mark] {
			receipts = append(receipts, mark)
		}
	}
	slices.Sort(receipts)
	return receipts
}

// Taken is what one pull from a shared SIS brought.
type Taken struct {
	From string `json:"from"`
	// Items names each cell, title, bookmark or decision with edits that came now.
	Items   []string `json:"items"`
	Editors []string `json:"editors"`
	// Backlog is this clone's, with what came.
	Backlog Backlog `json:"backlog"`
}

// PullSIS copies the edits that wait in a shared SIS into this clone's own, but for those that it has taken before.
// They stay in the shared one until they are pushed.
func PullSIS(ctx context.Context, t *tenant.Tenant, address string) (*Taken, error) {
	if t.SharedSIS(ctx) != "" {
		return nil, diag.Errorf(diag.Usage, "this clone uses a shared SIS itself, so it has none of its own to pull into").
			WithHint("run `git jin publish --push`, or unset JIN_SIS and jin.sis first")
	}
	database, err := sis.Connect(address)
	if err == nil {
		err = database.MustExist(ctx)
	}
	if err != nil {
		return nil, err
	}
	c, err := TakeCheckout(ctx, t)
	if err != nil {
		return nil, err
	}
	defer c.Release()
	p := &pull{by: Me(ctx, t)}
	if err := withLedger(ctx, t, func(l *ledger) error { return p.prepare(ctx, l) }); err != nil {
		return nil, err
	}
	if err := withLedgerAt(ctx, t, address, func(l *ledger) error { return p.collect(ctx, l) }); err != nil {
		return nil, err
	}
	return fromLedger(ctx, t, func(l *ledger) (*Taken, error) { return p.take(ctx, l) })
}

// pull is one run of PullSIS. Its three steps each have one store open.
type pull struct {
	by Editor
	// name starts with source, a part of the shared store's ID. earlier has the names of all pulls before it.
	name, source, earlier string
	from                  string
	// own are the edits of the clone's SIS. kept are those of the shared one that came by an earlier pull.
	own, kept []sis.Edit
	fresh     []sis.Edit
}

func (p *pull) prepare(ctx context.Context, own *ledger) error {
	cursors, err := own.store.Cursors(ctx)
	p.earlier = cursors[pullsCursor]
	p.own = slices.Concat(own.published, own.pending)
	return err
}

// wasTaken reports whether an earlier pull has brought an edit from this shared SIS.
func (p *pull) wasTaken(e sis.Edit) bool {
	return slices.ContainsFunc(strings.Fields(e.Marks), func(mark string) bool {
		name, _, _ := strings.Cut(mark, ".")
		return isReceipt(mark) && strings.HasPrefix(name, p.source) && strings.Contains(p.earlier, name)
	})
}

// collect gives receipts to the fresh edits. If the pull is cut short after this, the next gives them others.
func (p *pull) collect(ctx context.Context, shared *ledger) error {
	p.from, p.source = shared.store.Place, shared.store.ID[:4]
	p.name = p.source + newMark()[:8]
	if shared.behind {
		return diag.Errorf(diag.Conflict, "the edits in %s follow on commits that this clone lacks", p.from).
			WithHint("run `git jin sync`, then this again")
	}
	if err := cmp.Or(shared.refuseOffshoot(ctx), p.dropDiscarded(ctx, shared)); err != nil {
		return err
	}
	p.kept = slices.Clone(shared.published)
	receipts := map[item]string{}
	for _, e := range shared.pending {
		if p.wasTaken(e) {
			p.kept = append(p.kept, e)
			continue
		}
		if receipts[itemOf(e)] == "" {
			receipts[itemOf(e)] = fmt.Sprintf("%s.%d", p.name, len(receipts))
		}
		shared.mark([]sis.Edit{e}, receipts[itemOf(e)])
		e.Marks = shared.batch.Marks[e.ID]
		p.fresh = append(p.fresh, e)
	}
	return nil
}

type item struct{ file, key string }

func itemOf(e sis.Edit) item { return item{e.File, e.Item} }

// dropDiscarded drops the edits that the owner took and has done with, and that no commit will ever name: they were
// undone or settled away, and all else that the owner did to their item is pushed.
func (p *pull) dropDiscarded(ctx context.Context, shared *ledger) error {
	inHand := map[item]bool{}
	for _, e := range p.own {
		inHand[itemOf(e)] = true
	}
	anyBranch := newHistory(ctx, shared.t.Repo, shared.head.Commit, "")
	var discarded []sis.Edit
	for _, e := range shared.pending {
		if !p.wasTaken(e) || inHand[itemOf(e)] {
			continue
		}
		place, err := anyBranch.find(e.Marks)
		if err != nil {
			return err
		}
		if place == (location{}) {
			discarded = append(discarded, e)
		}
	}
	shared.discard(discarded, p.by.Email)
	return nil
}

func (p *pull) take(ctx context.Context, own *ledger) (*Taken, error) {
	p.dropSettled(own)
	taken := &Taken{From: p.from, Items: []string{}, Editors: []string{}}
	if len(p.fresh) > 0 {
		own.add(p.fresh...)
		own.addToCursor(pullsCursor, p.earlier, p.name)
	}
	for _, e := range p.fresh {
		if e.Item != "" || e.Field == string(notebook.Title) {
			taken.Items = append(taken.Items, notebook.Name(e.File, e.Item))
		}
	}
	slices.Sort(taken.Items)
	taken.Items = slices.Compact(taken.Items)
	for _, editor := range editorsOf(p.fresh) {
		taken.Editors = append(taken.Editors, editor.Email)
	}
	err := own.save(ctx)
	taken.Backlog = own.backlog()
	return taken, err
}

// dropSettled ends the conflicts whose pulled edits the shared SIS no longer has, since they were settled there.
func (p *pull) dropSettled(own *ledger) {
	isOpen := func(e sis.Edit) bool {
		return !p.wasTaken(e) || slices.ContainsFunc(editsOf(p.kept, e.File, e.Item), func(kept sis.Edit) bool {
			return kept.Field == e.Field && kept.Value == e.Value
		})
	}
	var settled []sis.Edit
	for _, s := range own.edited() {
		for _, clash := range s.clashes() {
			if !slices.ContainsFunc(clash.Edits, isOpen) {
				settled = append(settled, clash.Edits...)
			}
		}
	}
	own.discard(settled, p.from)
}

// discard drops edits, and keeps on record each value that they ended on and that no commit has.
func (l *ledger) discard(edits []sis.Edit, by string) {
	type field struct {
		item
		name string
	}
	replaced := map[field][]string{}
	for _, e := range slices.Backward(edits) {
		at, name := field{itemOf(e), e.Field}, notebook.Field(e.Field)
		isLast := !slices.Contains(replaced[at], e.Value)
		replaced[at] = append(replaced[at], e.Base)
		committed := l.overlay(e.File).Committed.Item(e.Item).Get(name)
		if !isLast || name == notebook.Exists || e.Value == "" || e.Value == committed {
			continue
		}
		written, _ := notebook.LastWritten([]sis.Edit{e})
		l.batch.Settlements = append(l.batch.Settlements, sis.Settlement{
			File: e.File, Item: e.Item, Field: e.Field, Value: notebook.Spelt(e.File, written, name),
			Loser: e.EditorEmail, SettledBy: by, At: l.t.Now(),
		})
	}
	l.drop(ids(edits))
}
