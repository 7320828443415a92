package pulse

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant"
)

// isUnread reports whether a notice still waits for a reader.
func isUnread(n sis.Notice, reader notes.Editor) bool {
	isForReader := n.Recipient == "" || strings.EqualFold(n.Recipient, reader.Email)
	return isForReader && !n.Resolved && !strings.Contains("\n"+n.SeenBy, "\n"+reader.Email+"\n")
}

func unreadOf(notices []sis.Notice, reader notes.Editor) []sis.Notice {
	return slices.DeleteFunc(slices.Clone(notices), func(n sis.Notice) bool { return !isUnread(n, reader) })
}

// MarkSeen clears notices for one reader. It takes their ids, so that one which arrived meanwhile stays unread.
func MarkSeen(ctx context.Context, t *tenant.Tenant, reader notes.Editor, ids []int64) error {
	return notes.WithSIS(ctx, t, func(store *sis.Store) error {
		notices, err := store.Notices(ctx)
		if err != nil {
			return err
		}
		var seen sis.Batch
		for _, n := range unreadOf(notices, reader) {
			if slices.Contains(ids, n.ID) {
				n.SeenBy += reader.Email + "\n"
				seen.Notices = append(seen.Notices, n)
			}
		}
		return store.Apply(ctx, seen)
	})
}

// Visit records that someone looked at a page, a table or a note.
func Visit(ctx context.Context, t *tenant.Tenant, by notes.Editor, target, title string) error {
	return notes.WithSIS(ctx, t, func(store *sis.Store) error {
		return store.Apply(ctx, sis.Batch{Visits: []sis.Visit{{
			Visitor: by.Email, Target: strings.ToValidUTF8(target, "?"), Title: strings.ToValidUTF8(title, "?"), At: t.Now(),
		}}})
	})
}

// PruneRecents drops the visits that are older than age, and counts them.
func PruneRecents(ctx context.Context, t *tenant.Tenant, age time.Duration) (int, error) {
	var old sis.Batch
	err := notes.WithSIS(ctx, t, func(store *sis.Store) error {
		visits, err := store.Visits(ctx)
		if err != nil {
			return err
		}
		for _, v := range visits {
			if v.At.Before(t.Now().Add(-age)) {
				old.DropVisits = append(old.DropVisits, v.ID)
			}
		}
		return store.Apply(ctx, old)
	})
	return len(old.DropVisits), err
}

// Overview is the notebook, with one reader's unread notices as of the last pulse, and their newest visits.
type Overview struct {
	View    *notes.View
	Unread  []sis.Notice
	Recents []sis.Visit
}

// ReadOverview reads all of an Overview with one opening of the SIS.
func ReadOverview(ctx context.Context, t *tenant.Tenant, reader notes.Editor, mostRecents int) (o Overview, err error) {
	o.View, err = notes.Read(ctx, t, func(store *sis.Store) error {
		notices, noticesErr := noticesOf(ctx, t, store)
		visits, visitsErr := store.Visits(ctx)
		visits = slices.DeleteFunc(visits, func(v sis.Visit) bool { return v.Visitor != reader.Email })
		slices.Reverse(visits)
		o.Unread = unreadOf(notices, reader)
		o.Recents = visits[:min(mostRecents, len(visits))]
		return cmp.Or(noticesErr, visitsErr)
	})
	return o, err
}
