package notes

import (
	"cmp"
	"context"
	"strings"

	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Inventory is what the SIS holds.
type Inventory struct {
	// Path is a file's, or the URL of a shared SIS without its credentials.
	Path      string  `json:"path"`
	Shared    bool    `json:"shared"`
	SizeBytes int64   `json:"size_bytes"`
	Backlog   Backlog `json:"backlog"`
	// Edits counts rows, one for each change to a field. Redundant are those that PruneRedundant would drop.
	Edits       int `json:"edit_rows"`
	Redundant   int `json:"redundant_rows"`
	Settlements int `json:"settlement_rows"`
	Notices     int `json:"notice_rows"`
	Recents     int `json:"recent_rows"`
}

// Inspect counts what the SIS holds.
func Inspect(ctx context.Context, t *tenant.Tenant) (*Inventory, error) {
	return fromLedger(ctx, t, func(l *ledger) (*Inventory, error) {
		settlements, settlementsErr := l.store.Settlements(ctx)
		notices, noticesErr := l.store.Notices(ctx)
		visits, visitsErr := l.store.Visits(ctx)
		size, sizeErr := l.store.Size(ctx)
		if err := cmp.Or(settlementsErr, noticesErr, visitsErr, sizeErr); err != nil {
			return nil, err
		}
		return &Inventory{
			Path: l.store.Place, Shared: l.store.Shared(), SizeBytes: size, Backlog: l.backlog(),
			Edits: len(l.published) + len(l.pending), Redundant: len(l.redundant(ctx)),
			Settlements: len(settlements), Notices: len(notices), Recents: len(visits),
		}, nil
	})
}

// PruneRedundant drops the edits that HEAD already has, and counts them. Those that still wait for a push stay.
func PruneRedundant(ctx context.Context, t *tenant.Tenant) (int, error) {
	if err := RefuseUnfinished(t.Repo); err != nil {
		return 0, err
	}
	return fromLedger(ctx, t, func(l *ledger) (int, error) {
		l.drop(l.redundant(ctx))
		return len(l.batch.DropEdits), nil
	})
}

func (l *ledger) redundant(ctx context.Context) []int64 {
	if !l.seesTrunk() {
		return nil
	}
	var redundant []int64
	awaitsPush := l.store.Shared() || UpstreamOf(ctx, l.t.Repo).Remote != ""
	for _, e := range l.published {
		// One that a publish committed is the only copy that a reset would leave.
		if !awaitsPush || lastMarkIsCommit(e) {
			redundant = append(redundant, e.ID)
		}
	}
	for _, s := range l.edited() {
		for _, outcome := range s.Outcomes {
			if !outcome.Changed && s.fault == nil && !s.parked && !l.mayStillLand(outcome.Clear) {
				redundant = append(redundant, ids(outcome.Clear)...)
			}
		}
	}
	return redundant
}

func lastMarkIsCommit(e sis.Edit) bool {
	marks := strings.Fields(e.Marks)
	return isCommitID(marks[len(marks)-1])
}
