// Package pulse looks at all of a tenant's stores, and tells what needs attention.
package pulse

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/git-jin/git-jin/internal/ingest/inventory"
	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant"
)

// The classes of notices.
const (
	Inhale  = "inhale"
	Exhale  = "exhale"
	Echo    = "echo"
	Stale   = "stale"
	Failed  = "failed"
	Drift   = "drift"
	Arrival = "arrival"
	Overdue = "overdue"
	Gap     = "gap"
	// Offline says that a remote did not answer. It alone needs no attention.
	Offline = "offline"
)

var classes = []string{Exhale, Inhale, Echo, Drift, Failed, Stale, Arrival, Gap, Overdue, Offline}

// Options say whether to fetch. The zero value does so at most once in two minutes.
type Options struct {
	ForceFetch, Offline bool
}

// Pulse is the state of a tenant.
type Pulse struct {
	// Tenant is empty if the contract cannot be read.
	Tenant string `json:"tenant"`
	Commit string `json:"commit"`
	// Beats are extract, build, capture, publish, sync and reconcile.
	Beats     []Beat           `json:"beats"`
	Pins      []*inventory.Pin `json:"pins"`
	Gaps      []inventory.Gap  `json:"gaps"`
	Backlog   notes.Backlog    `json:"backlog"`
	FetchedAt time.Time        `json:"fetched_at,omitzero"`
	// Notices are all that hold now, seen or not, and the reader's unread echoes.
	Notices []sis.Notice `json:"-"`
	// Bell are the notices that the reader has not seen, oldest first. Unread counts them.
	Bell      []sis.Notice `json:"-"`
	Unread    int          `json:"unread"`
	Attention bool         `json:"needs_attention"`
	// OpenHigh counts the open findings of high severity. They are work to do and no fault, so Attention leaves them out.
	OpenHigh int64 `json:"open_high_findings"`
}

// Beat is the state of one step of the work, such as build or publish.
type Beat struct {
	Name string `json:"name"`
	// Last is when it last ran for this user on this machine, if the journal or the SIS knows.
	Last    time.Time `json:"last,omitzero"`
	State   string    `json:"state"`
	Healthy bool      `json:"healthy"`
	// Unchecked is true where no trouble is known, but nothing could be compared.
	Unchecked bool `json:"unchecked,omitempty"`
}

// reading is a Pulse being taken.
type reading struct {
	Pulse
	t    *tenant.Tenant
	head *tenant.Revision
	// found are the conditions that hold now.
	found []sis.Notice
}

// Take takes the pulse for a reader, and brings the SIS's notices up to date.
func Take(ctx context.Context, t *tenant.Tenant, reader notes.Editor, o Options) (*Pulse, error) {
	r := &reading{t: t, Pulse: Pulse{Pins: []*inventory.Pin{}, Gaps: []inventory.Gap{}}}
	var err error
	// This comes first, since it refuses a repository that is no AFS.
	if r.Backlog, err = notes.ReadBacklog(ctx, t); err != nil {
		return nil, err
	}
	if r.head, err = t.Head(); err != nil {
		return nil, err
	}
	r.Commit = r.head.Commit
	remotes, err := openRemotes(ctx, t)
	if err != nil {
		return nil, err
	}
	defer remotes.close()
	for _, step := range []func() error{
		func() error { return r.fetch(ctx, remotes, o) },
		func() error { return r.deliveries(ctx, remotes) },
		func() error { return r.build(ctx) },
		func() error { return r.countFindings(ctx) },
		func() error { return r.exhale(ctx, remotes) },
		func() error { return r.inhale(ctx, remotes) },
		func() error { return r.reconcile(ctx) },
		func() error { return r.record(ctx, reader, remotes[0]) },
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return &r.Pulse, nil
}

// notice notes a condition. A notice that someone has seen counts as unread again only if its key changes.
func (r *reading) notice(class, key, format string, args ...any) {
	r.found = append(r.found, sis.Notice{Key: class + ":" + key, Class: class, Message: fmt.Sprintf(format, args...), At: r.t.Now()})
}

// record stores the notices, and reads back those that concern the reader.
func (r *reading) record(ctx context.Context, reader notes.Editor, afs remote) error {
	echoes, err := readEchoes(ctx, r.t, r.head.Commit, afs.Tip(afs.repo))
	if err != nil {
		return err
	}
	var all []sis.Notice
	err = notes.WithSIS(ctx, r.t, func(store *sis.Store) error {
		stored, err := store.Notices(ctx)
		if err != nil {
			return err
		}
		var last conditions
		if store.Shared() {
			last = lastConditions(r.t)
		}
		batch := sis.Batch{Notices: r.changedNotices(stored, func(n sis.Notice) bool {
			if store.Shared() {
				return last[n.Key] != ""
			}
			return n.Class != Echo || !echoes.wanted
		})}
		if err := echoes.addTo(ctx, &batch, store, stored); err != nil {
			return err
		}
		if err := store.Apply(ctx, batch); err != nil {
			return err
		}
		if store.Shared() {
			if err := r.rememberConditions(last); err != nil {
				return err
			}
		}
		all, err = noticesOf(ctx, r.t, store)
		return err
	})
	r.Bell = unreadOf(all, reader)
	r.Unread = len(r.Bell)
	for _, n := range all {
		if isUnread(n, reader) || (!n.Resolved && n.Class != Echo) {
			r.Notices = append(r.Notices, n)
			r.Attention = r.Attention || n.Class != Offline
		}
	}
	slices.SortStableFunc(r.Notices, func(a, b sis.Notice) int {
		return slices.Index(classes, a.Class) - slices.Index(classes, b.Class)
	})
	return err
}

// changedNotices returns the conditions that are new, and this clone's stored notices that are reworded or over.
func (r *reading) changedNotices(stored []sis.Notice, isOwn func(sis.Notice) bool) (changed []sis.Notice) {
	fresh := slices.Clone(r.found)
	for _, old := range stored {
		if old.Resolved {
			continue
		}
		n := old
		i := slices.IndexFunc(fresh, func(f sis.Notice) bool { return f.Key == n.Key })
		if i >= 0 {
			n.Message = fresh[i].Message
			fresh = slices.Delete(fresh, i, i+1)
		} else {
			n.Resolved = true
		}
		if n != old && isOwn(old) {
			changed = append(changed, n)
		}
	}
	return append(changed, fresh...)
}
