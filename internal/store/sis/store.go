package sis

import (
	"context"
	"time"
)

// SchemaVersion is the one layout that this release reads and writes.
const SchemaVersion = 1

// lockTimeout bounds the wait for a store's lock, which is usually held for milliseconds.
const lockTimeout = 60 * time.Second

// tables are those of both kinds of store.
const tables = `
CREATE SEQUENCE ids;
CREATE TABLE edits (
	id BIGINT DEFAULT nextval('ids'), file TEXT, item TEXT, field TEXT, base TEXT, value TEXT, snapshot TEXT,
	editor_name TEXT, editor_email TEXT, edited_at TIMESTAMP, head TEXT, from_merge BOOLEAN, marks TEXT);
CREATE TABLE settlements (
	id BIGINT DEFAULT nextval('ids'), file TEXT, item TEXT, field TEXT, value TEXT,
	loser TEXT, settled_by TEXT, settled_at TIMESTAMP);
CREATE TABLE notification_journal (
	id BIGINT DEFAULT nextval('ids'), key TEXT, class TEXT, message TEXT, recipient TEXT,
	raised_at TIMESTAMP, resolved BOOLEAN, seen_by TEXT, published BOOLEAN);
CREATE TABLE recents (
	id BIGINT DEFAULT nextval('ids'), visitor TEXT, target TEXT, title TEXT, visited_at TIMESTAMP, published BOOLEAN);
CREATE TABLE writers (file TEXT, item TEXT, email TEXT);
CREATE TABLE cursors (name TEXT, value TEXT);
`

// Store is an open SIS. Nobody else can open it until it is closed, so what was read from it still holds when a
// Batch is applied. It serves one goroutine.
type Store struct {
	// Place is a file's path, or a database's URL without its credentials.
	Place string
	// ID tells a shared store from all others, by whatever address it is reached. A file has none.
	ID string

	db connection
}

// connection is what differs between DuckDB and PostgreSQL. Both understand the same statements.
type connection interface {
	// run runs a statement. For each row of its result it calls next, which says where the columns go.
	run(ctx context.Context, next func() []any, statement string, args ...any) error
	// atomically keeps all that write runs, or none of it.
	atomically(ctx context.Context, write func() error) error
	// editHash is an expression that changes with the row of edits that is named e.
	editHash() string
	size(ctx context.Context) (int64, error)
	close() error
}

// Shared reports whether other clones use this store too.
func (s *Store) Shared() bool { return s.ID != "" }

// Size is the number of bytes that the store takes on disk.
func (s *Store) Size(ctx context.Context) (int64, error) { return s.db.size(ctx) }

// Close lets the next one in. Once it returns nil, all batches that were applied are on disk.
func (s *Store) Close() error { return s.db.close() }

// into is for a statement that gives one row.
func into(columns ...any) func() []any { return func() []any { return columns } }
