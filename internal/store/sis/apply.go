package sis

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"
)

// Apply stores all of a batch, or else none of it.
func (s *Store) Apply(ctx context.Context, b Batch) error {
	if reflect.ValueOf(b).IsZero() {
		return nil
	}
	t := &transaction{ctx: ctx, db: s.db}
	return s.db.atomically(ctx, func() error {
		t.apply(b)
		return t.err
	})
}

// transaction runs statements until one fails, and keeps that error.
type transaction struct {
	ctx context.Context
	db  connection
	err error
}

func (t *transaction) apply(b Batch) {
	for edits := range slices.Chunk(b.Edits, 5000) {
		t.insertEdits(edits)
	}
	for i, s := range b.Settlements {
		const insert = "INSERT INTO settlements VALUES (DEFAULT, $1, $2, $3, $4, $5, $6, $7) RETURNING id"
		t.run(into(&b.Settlements[i].ID), insert, s.File, s.Item, s.Field, s.Value, s.Loser, s.SettledBy, s.At.UTC())
	}
	for _, n := range b.Notices {
		if n.ID == 0 {
			t.exec("INSERT INTO notification_journal VALUES (DEFAULT, $1, $2, $3, $4, $5, false, '', false)",
				n.Key, n.Class, n.Message, n.Recipient, n.At.UTC())
		} else {
			t.exec("UPDATE notification_journal SET message = $1, resolved = $2, seen_by = $3 WHERE id = $4",
				n.Message, n.Resolved, n.SeenBy, n.ID)
		}
	}
	for _, v := range b.Visits {
		t.exec("DELETE FROM recents WHERE visitor = $1 AND target = $2", v.Visitor, v.Target)
		t.exec("INSERT INTO recents VALUES (DEFAULT, $1, $2, $3, $4, false)", v.Visitor, v.Target, v.Title, v.At.UTC())
	}
	t.insertWriters(b.Writers)
	for name, value := range b.Cursors {
		t.exec("DELETE FROM cursors WHERE name = $1", name)
		t.exec("INSERT INTO cursors VALUES ($1, $2)", name, value)
	}
	t.setMarks(b.Marks)
	t.forIDs(b.Published, "UPDATE notification_journal SET published = true")
	t.forIDs(b.Published, "UPDATE recents SET published = true")
	t.forIDs(b.DropEdits, "DELETE FROM edits")
	t.forIDs(b.DropVisits, "DELETE FROM recents")
	if b.Passes != "" {
		t.exec("UPDATE desk SET passes = $1", b.Passes)
	}
}

// insertEdits stores edits by one statement, and gives them their ids, which ascend.
func (t *transaction) insertEdits(edits []Edit) {
	ids := make([]int64, 0, len(edits))
	t.run(func() []any {
		ids = append(ids, 0)
		return []any{&ids[len(ids)-1]}
	}, "SELECT nextval('ids') AS id FROM generate_series(1, $1::BIGINT) ORDER BY id", len(edits))
	if t.err != nil {
		return
	}
	var texts [10][]string
	var times []time.Time
	var fromMerge []bool
	for i, e := range edits {
		edits[i].ID = ids[i]
		for k, text := range [...]string{
			e.File, e.Item, e.Field, e.Base, e.Value, e.Snapshot, e.EditorName, e.EditorEmail, e.Head, e.Marks,
		} {
			if !utf8.ValidString(text) { // in a list, DuckDB's driver would crash on it
				t.err = errors.New("an edit is not UTF-8")
				return
			}
			texts[k] = append(texts[k], text)
		}
		times = append(times, e.At.UTC())
		fromMerge = append(fromMerge, e.FromMerge)
	}
	columns := []any{ids, times, fromMerge}
	for _, column := range texts {
		columns = append(columns, column)
	}
	t.exec(`INSERT INTO edits (
			id, edited_at, from_merge, file, item, field, base, value, snapshot, editor_name, editor_email, head, marks)
		SELECT unnest($1::BIGINT[]), unnest($2::TIMESTAMP[]), unnest($3::BOOLEAN[]),
			unnest($4::TEXT[]), unnest($5::TEXT[]), unnest($6::TEXT[]), unnest($7::TEXT[]), unnest($8::TEXT[]),
			unnest($9::TEXT[]), unnest($10::TEXT[]), unnest($11::TEXT[]), unnest($12::TEXT[]), unnest($13::TEXT[])`,
		columns...)
}

func (t *transaction) insertWriters(writers []Writer) {
	var files, items, emails []string
	for _, w := range writers {
		files = append(files, w.File)
		items = append(items, w.Item)
		emails = append(emails, w.Email)
	}
	if len(files) > 0 {
		const insert = "INSERT INTO writers SELECT unnest($1::TEXT[]), unnest($2::TEXT[]), unnest($3::TEXT[])"
		t.exec(insert, files, items, emails)
	}
}

func (t *transaction) setMarks(byID map[int64]string) {
	var ids []int64
	var marks []string
	for id, own := range byID {
		ids = append(ids, id)
		marks = append(marks, own)
	}
	if len(ids) > 0 {
		t.exec(`UPDATE edits SET marks = given.marks
			FROM (SELECT unnest($1::BIGINT[]) AS id, unnest($2::TEXT[]) AS marks) AS given
			WHERE edits.id = given.id`, ids, marks)
	}
}

func (t *transaction) run(next func() []any, statement string, args ...any) {
	if t.err == nil {
		t.err = t.db.run(t.ctx, next, statement, args...)
	}
}

func (t *transaction) exec(statement string, args ...any) { t.run(nil, statement, args...) }

// forIDs runs a statement on the rows that have one of the ids.
func (t *transaction) forIDs(ids []int64, statement string) {
	if len(ids) > 0 {
		t.exec(statement+" WHERE id IN (SELECT unnest($1::BIGINT[]))", ids)
	}
}
