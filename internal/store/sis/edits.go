package sis

import (
	"context"
	"slices"
	"sync/atomic"
)

// keptEdits are all the edits of a store up to an id. They are never changed.
type keptEdits struct {
	lastID int64
	digest string
	edits  []Edit
}

// lastEdits spares a desk from reading thousands of edits again for each page, since they stay until they are pushed.
// It is used only if the open store has the same rows. So it does not matter which process wrote
// last, whether a write was cut short, or whether this is the same store.
var lastEdits atomic.Pointer[keptEdits]

// Edits returns all edits, oldest first.
func (s *Store) Edits(ctx context.Context) ([]Edit, error) {
	const worthKeeping = 1000
	kept := lastEdits.Load()
	if kept == nil {
		kept = &keptEdits{}
	}
	// OFFSET keeps PostgreSQL from working out each hash twice.
	digests := `SELECT
		concat(count(*) FILTER (WHERE id <= $1), ' ', bit_xor(h) FILTER (WHERE id <= $1)),
		concat(count(*), ' ', bit_xor(h))
		FROM (SELECT id, ` + s.db.editHash() + ` AS h FROM edits AS e OFFSET 0) AS hashes`
	var ofKept, ofAll string
	if err := s.db.run(ctx, into(&ofKept, &ofAll), digests, kept.lastID); err != nil {
		return nil, err
	}
	if ofAll == kept.digest {
		return slices.Clone(kept.edits), nil
	}
	if ofKept != kept.digest {
		kept = &keptEdits{}
	}
	added, err := s.editsAfter(ctx, kept.lastID)
	if err != nil {
		return nil, err
	}
	edits := slices.Concat(kept.edits, added)
	if len(edits) >= worthKeeping {
		lastEdits.Store(&keptEdits{edits[len(edits)-1].ID, ofAll, slices.Clone(edits)})
	}
	return edits, nil
}

func (s *Store) editsAfter(ctx context.Context, id int64) ([]Edit, error) {
	return query(ctx, s, "SELECT * FROM edits WHERE id > $1 ORDER BY id", func(e *Edit) []any {
		return []any{
			&e.ID, &e.File, &e.Item, &e.Field, &e.Base, &e.Value, &e.Snapshot,
			&e.EditorName, &e.EditorEmail, &e.At, &e.Head, &e.FromMerge, &e.Marks,
		}
	}, id)
}
