package notes

// A pulled edit is in two stores, and bears the same receipt in both: a mark that one pull gives to one item's edits.
// Whichever side publishes them writes the receipt into its commit's message. So each store learns from git alone
// that they are pushed, and the two need not meet again.

import (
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

// holdings is what one of the two stores tells the other.
type holdings struct {
	edits       []sis.Edit
	settlements []sis.Settlement
}

// PullSIS copies the edits that wait in a shared SIS into this clone's own, but for those that it has taken before.
// They stay in the shared one until they are pushed.
func PullSIS(ctx context.Context, t *tenant.Tenant, address string) (*Taken, error) {
	if t.SharedSIS(ctx) != "" {
		return nil, diag.Errorf(diag.Usage, "this clone uses a shared SIS itself, so it has none of its own to pull into").
			WithHint("run `git jin publish --push`, or unset JIN_SIS and jin.sis first")
	}
	if _, err := sis.Connect(address); err != nil {
		return nil, err
	}
	c, err := TakeCheckout(ctx, t)
	if err != nil {
		return nil, err
	}
	defer c.Release()
	p := &pull{name: newMark()[:10]}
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
	name, from string
	earlier    []string
	own        holdings
	// shared leaves out the fresh edits.
	shared holdings
	fresh  []sis.Edit
}

func (p *pull) prepare(ctx context.Context, own *ledger) error {
	earlier, err := own.store.Cursor(ctx, pullsCursor)
	if err != nil {
		return err
	}
	p.earlier = strings.Fields(earlier)
	p.own.edits = slices.Concat(own.published, own.pending)
	p.own.settlements, err = own.store.Settlements(ctx)
	return err
}

// wasTaken reports whether an earlier pull has brought an edit here.
func (p *pull) wasTaken(e sis.Edit) bool {
	return slices.ContainsFunc(strings.Fields(e.Marks), func(mark string) bool {
		name, _, _ := strings.Cut(mark, ".")
		return slices.Contains(p.earlier, name)
	})
}

// collect gives receipts to the fresh edits. If the pull is cut short after this, the next gives them others.
func (p *pull) collect(ctx context.Context, shared *ledger) (err error) {
	p.from = shared.store.Place
	if shared.behind {
		return diag.Errorf(diag.Conflict, "the edits in %s follow on commits that this clone lacks", p.from).
			WithHint("run `git jin sync`, then this again")
	}
	p.dropSettled(shared, p.own)
	p.shared.edits = slices.Clone(shared.published)
	receipts := map[[2]string]string{}
	for _, e := range shared.pending {
		if p.wasTaken(e) {
			p.shared.edits = append(p.shared.edits, e)
			continue
		}
		item := [2]string{e.File, e.Item}
		if receipts[item] == "" {
			receipts[item] = fmt.Sprintf("%s.%d", p.name, len(receipts))
		}
		shared.mark([]sis.Edit{e}, receipts[item])
		e.Marks = shared.batch.Marks[e.ID]
		p.fresh = append(p.fresh, e)
	}
	p.shared.settlements, err = shared.store.Settlements(ctx)
	return err
}

func (p *pull) take(ctx context.Context, own *ledger) (*Taken, error) {
	p.dropSettled(own, p.shared)
	taken := &Taken{From: p.from, Items: []string{}, Editors: []string{}}
	if len(p.fresh) > 0 {
		own.add(p.fresh...)
		own.batch.Cursors = map[string]string{pullsCursor: strings.Join(append(p.earlier, p.name), " ")}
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

// dropSettled ends the conflicts among pulled edits that were settled in the other store, once all that the settlement
// brought about is pushed or on its way here. The value that goes is kept on record.
func (p *pull) dropSettled(l *ledger, other holdings) {
	for _, s := range l.edited() {
		for _, clash := range s.clashes() {
			settlement, settled := other.settlementOf(s.path(), clash)
			if !settled || slices.ContainsFunc(clash.Edits, func(e sis.Edit) bool { return !p.wasTaken(e) }) {
				continue
			}
			ours := describe(s.path(), clash, nil).Ours
			settlement.Value, settlement.Loser = ours.Value, ours.Editor
			l.batch.Settlements = append(l.batch.Settlements, settlement)
			l.drop(ids(clash.Edits))
		}
	}
}

func (h holdings) settlementOf(file string, clash notebook.Clash) (sis.Settlement, bool) {
	for _, s := range slices.Backward(h.settlements) {
		if s.File != file || s.Item != clash.Ours.Key || s.Field != string(clash.Field) {
			continue
		}
		waits := slices.ContainsFunc(editsOf(h.edits, s.File, s.Item), func(e sis.Edit) bool {
			isCopy := func(c sis.Edit) bool { return c.Field == e.Field && c.Value == e.Value && c.At.Equal(e.At) }
			return !e.At.Before(s.At) || slices.ContainsFunc(clash.Edits, isCopy)
		})
		isLater := !slices.ContainsFunc(clash.Edits, func(e sis.Edit) bool { return e.At.After(s.At) })
		return s, isLater && !waits
	}
	return sis.Settlement{}, false
}
