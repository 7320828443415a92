package tenants

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/ingest/inventory"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant"
	"github.com/git-jin/git-jin/internal/tenant/packfile"
)

// How a KLS stands to HEAD.
const (
	Current = "current"
	Behind  = "behind"
	Altered = "altered"
	Missing = "missing"
)

// State is one tenant at a glance.
type State struct {
	// Pack is HEAD's, or nil. Pending is the work tree's, where an update waits to be committed.
	Pack    *Pack `json:"pack"`
	Pending *Pack `json:"pending_pack,omitempty"`
	// KLS is Current, Behind, Altered or Missing.
	KLS     string    `json:"kls"`
	BuiltAt time.Time `json:"built_at,omitzero"`
	// Waiting counts the deliveries that are not pinned yet, and Overdue the channels whose next one is late.
	Waiting int `json:"waiting_deliveries"`
	Overdue int `json:"overdue_channels"`
	// Open and OpenHigh count findings, after unpublished decisions. They are nil if no KLS can tell.
	Open     *int64 `json:"open_findings"`
	OpenHigh *int64 `json:"open_high_findings"`
}

// Pack is the version of a pack that a tenant has taken.
type Pack struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Commit  string `json:"commit"`
}

// States looks at each tenant. It fetches and builds nothing.
func (g *Group) States(ctx context.Context) []Outcome[State] {
	return eachOpen(ctx, g, func(t *tenant.Tenant) (*State, error) {
		head, err := t.Head()
		if err != nil {
			return nil, err
		}
		status, err := build.StatusOf(t)
		if err != nil {
			return nil, err
		}
		s := &State{KLS: freshness(status)}
		return s, errors.Join(
			s.readPack(t, head), s.countDeliveries(ctx, t, head), s.countFindings(ctx, t, status, g.memoryLimit(1)))
	})
}

func freshness(status *build.Status) string {
	switch {
	case status.Current:
		return Current
	case !status.Built:
		return Missing
	case status.Manifest == nil:
		return Altered
	}
	return Behind
}

func packIn(fsys fs.FS) (*Pack, error) {
	lock, err := packfile.LoadLock(fsys)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &Pack{Name: lock.Name, Version: cmp.Or(lock.Version, lock.Rev), Commit: lock.Commit}, nil
}

func (s *State) readPack(t *tenant.Tenant, head *tenant.Revision) (err error) {
	if s.Pack, err = packIn(head.Tree); err != nil {
		return err
	}
	onDisk, err := packIn(os.DirFS(t.Repo.Dir))
	if onDisk != nil && (s.Pack == nil || *onDisk != *s.Pack) {
		s.Pending = onDisk
	}
	return err
}

func (s *State) countDeliveries(ctx context.Context, t *tenant.Tenant, head *tenant.Revision) error {
	contract, err := afs.Load(head.Tree)
	if err != nil {
		return err
	}
	taken, err := inventory.Take(ctx, t, contract, inventory.Options{})
	if err != nil {
		return err
	}
	s.Waiting = len(taken.Waiting)
	for _, channel := range taken.Channels {
		if channel.Overdue {
			s.Overdue++
		}
	}
	return nil
}

func (s *State) countFindings(ctx context.Context, t *tenant.Tenant, status *build.Status, memoryLimit string) error {
	if status.Manifest == nil {
		return nil
	}
	s.BuiltAt = status.Manifest.BuiltAt
	table := status.Manifest.Table(findings.Table)
	if table == nil {
		return nil
	}
	var open, high int64
	if table.Rows > 0 {
		reader, err := kls.Open(ctx, status.Path, memoryLimit)
		if err != nil {
			return err
		}
		defer reader.Close()
		filter := findings.Filter{Status: findings.Open}
		if filter.Later, err = notes.DecisionsFor(ctx, t, reader.Build); err != nil {
			return err
		}
		if open, err = findings.Count(ctx, reader.Conn, filter); err != nil {
			return err
		}
		filter.Severity = "high"
		if high, err = findings.Count(ctx, reader.Conn, filter); err != nil {
			return err
		}
	}
	s.Open, s.OpenHigh = &open, &high
	return nil
}
