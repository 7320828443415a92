package sis

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/git-jin/git-jin/internal/sys/diag"
)

// answerTimeout bounds the wait for the answer to one statement. The server waits as long for a client that holds
// the lock and has gone silent.
const answerTimeout = 30 * time.Second

// begin takes the store's lock. It is a transaction's and not a session's, so that it holds behind a pooler too, and
// so that a client which has lost it can commit nothing.
var begin = fmt.Sprintf(`BEGIN ISOLATION LEVEL READ COMMITTED;
	SET LOCAL search_path = jin; SET LOCAL synchronous_commit = on;
	SET LOCAL lock_timeout = %d; SET LOCAL idle_in_transaction_session_timeout = %d;
	LOCK TABLE meta IN EXCLUSIVE MODE`, lockTimeout.Milliseconds(), answerTimeout.Milliseconds())

// PostgreSQL's text cannot hold U+0000, so that is stored as U+FFFF and a 0. U+FFFF itself is followed by a 1.
var (
	escape   = strings.NewReplacer("\x00", "\uffff0", "\uffff", "\uffff1")
	unescape = strings.NewReplacer("\uffff0", "\x00", "\uffff1", "\uffff")
)

// session is an open store in PostgreSQL: one transaction, from Open to Close.
type session struct {
	*Database
	tx    pgx.Tx
	wrote bool
}

// Open waits its turn for the store, and creates its tables if need be.
func (d *Database) Open(ctx context.Context) (*Store, error) {
	waiting, stop := context.WithTimeout(ctx, lockTimeout+answerTimeout)
	defer stop()
	select {
	case d.turn <- struct{}{}:
	case <-waiting.Done():
		return nil, d.explain(ctx, waiting.Err())
	}
	tx, err := d.lock(waiting)
	if err != nil {
		<-d.turn
		return nil, d.explain(ctx, err)
	}
	s := &Store{Place: d.place, db: &session{Database: d, tx: tx}}
	var version int
	err = s.db.run(ctx, into(&version, &s.ID), "SELECT schema_version, id FROM meta")
	if err == nil && version != SchemaVersion {
		err = diag.UnsupportedVersion(d.place, version, SchemaVersion)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (d *Database) lock(ctx context.Context) (pgx.Tx, error) {
	tx, err := d.pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: begin})
	if !isUncreated(err) {
		return tx, err
	}
	if err := pgx.BeginFunc(ctx, d.pool, func(tx pgx.Tx) error { return createTables(ctx, tx) }); err != nil {
		return nil, err
	}
	return d.pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: begin})
}

// createTables does nothing if another client has been quicker.
func createTables(ctx context.Context, tx pgx.Tx) error {
	const oneAtATime = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(hashtext('git-jin'))"
	if _, err := tx.Exec(ctx, oneAtATime); err != nil {
		return err
	}
	var hasSchema, hasTables bool
	const look = `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'jin'),
		EXISTS (SELECT FROM pg_tables WHERE schemaname = 'jin' AND tablename = 'meta')`
	if err := tx.QueryRow(ctx, look).Scan(&hasSchema, &hasTables); err != nil || hasTables {
		return err
	}
	statements := "SET LOCAL search_path = jin;" + tables + `
		ALTER TABLE edits ADD PRIMARY KEY (id);
		CREATE TABLE meta (schema_version INTEGER NOT NULL, id TEXT NOT NULL);
		CREATE TABLE desk (passes TEXT NOT NULL);
		INSERT INTO desk VALUES ('')`
	if !hasSchema { // IF NOT EXISTS would need the right to create one even then
		statements = "CREATE SCHEMA jin;" + statements
	}
	if _, err := tx.Exec(ctx, statements); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, "INSERT INTO jin.meta VALUES ($1, $2)", SchemaVersion, strings.ToLower(rand.Text()))
	return err
}

func (s *session) run(ctx context.Context, next func() []any, statement string, args ...any) error {
	bounded, stop := context.WithTimeout(ctx, answerTimeout)
	defer stop()
	rows, err := s.tx.Query(bounded, statement, escaped(args)...)
	if err != nil {
		return s.explain(ctx, err)
	}
	defer rows.Close()
	for rows.Next() {
		columns := next()
		if err := rows.Scan(columns...); err != nil {
			return s.explain(ctx, err)
		}
		for _, column := range columns {
			text, isText := column.(*string)
			if isText && strings.ContainsRune(*text, '\uffff') {
				*text = unescape.Replace(*text)
			}
		}
	}
	return s.explain(ctx, rows.Err())
}

func escaped(args []any) []any {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			safe[i] = escape.Replace(arg)
		case []string:
			texts := make([]string, len(arg))
			for k, text := range arg {
				texts[k] = escape.Replace(text)
			}
			safe[i] = texts
		default:
			safe[i] = arg
		}
	}
	return safe
}

func (s *session) atomically(ctx context.Context, write func() error) error {
	if err := s.run(ctx, nil, "SAVEPOINT batch"); err != nil {
		return err
	}
	if err := write(); err != nil {
		// If this fails too, the connection is gone, and the whole transaction with it.
		_ = s.run(context.WithoutCancel(ctx), nil, "ROLLBACK TO batch")
		return err
	}
	s.wrote = true
	return nil
}

// Each batch is a subtransaction, and gives a row that it changes a new xmin. So no text need be read.
func (s *session) editHash() string {
	return "timestamp_hash_extended(e.edited_at, hashint8extended(e.id, e.xmin::TEXT::BIGINT))"
}

func (s *session) size(ctx context.Context) (bytes int64, err error) {
	const sum = `SELECT sum(pg_total_relation_size(oid))::BIGINT FROM pg_class
		WHERE relnamespace = 'jin'::regnamespace AND relkind = 'r'`
	err = s.run(ctx, into(&bytes), sum)
	return bytes, err
}

func (s *session) close() error {
	defer func() { <-s.turn }()
	ctx, stop := context.WithTimeout(context.Background(), answerTimeout)
	defer stop()
	if !s.wrote {
		_ = s.tx.Rollback(ctx) // a broken connection frees the lock as well
		return nil
	}
	return s.explain(context.Background(), s.tx.Commit(ctx))
}
