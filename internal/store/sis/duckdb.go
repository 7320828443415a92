package sis

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/files"
)

// file is a store in one DuckDB file.
type file struct {
	path string
	db   *duck.DB
	lock *flock.Flock
	// tx is the transaction that is under way, if one is.
	tx *sql.Tx
}

// idle keeps a DuckDB with no file attached for the next Open, because starting one costs more than all the rest.
var idle = make(chan *duck.DB, 1)

// Open waits its turn for the store at path, and creates it if need be.
func Open(ctx context.Context, path string) (*Store, error) {
	lock, err := takeLock(ctx, path)
	if err != nil {
		return nil, err
	}
	db, err := openFile(ctx, path)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Store{Place: path, db: &file{path: path, db: db, lock: lock}}, nil
}

func (f *file) run(ctx context.Context, next func() []any, statement string, args ...any) error {
	query := f.db.QueryContext
	if f.tx != nil {
		query = f.tx.QueryContext
	}
	rows, err := query(ctx, statement, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for next != nil && rows.Next() {
		if err := rows.Scan(next()...); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (f *file) atomically(ctx context.Context, write func() error) (err error) {
	// A cancelled context would roll back in the background, after the lock is gone.
	f.tx, err = f.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	defer func() {
		_ = f.tx.Rollback() // fails once committed
		f.tx = nil
	}()
	if err := write(); err != nil {
		return err
	}
	return f.tx.Commit()
}

// A row's hash is hashed again, because its last column enters it unmixed, and two changes could cancel.
func (f *file) editHash() string { return "hash(hash(e))" }

func (f *file) size(context.Context) (int64, error) {
	info, err := os.Stat(f.path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (f *file) close() error { return errors.Join(detach(f.db), f.lock.Close()) }

func takeLock(ctx context.Context, path string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	waiting, stop := context.WithTimeout(ctx, lockTimeout)
	defer stop()
	lock := flock.New(path + ".lock")
	_, err := lock.TryLockContext(waiting, 5*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = diag.Errorf(diag.StorageUnavailable, "another process has held %s for a minute", lock.Path()).
			WithHint("end it, and run this again")
	}
	return lock, err
}

func openFile(ctx context.Context, path string) (*duck.DB, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := create(ctx, path); err != nil {
			return nil, fmt.Errorf("create the SIS: %w", err)
		}
	}
	db, err := attach(ctx, path)
	if err != nil {
		return nil, err
	}
	var version int
	switch err := db.QueryRowContext(ctx, "SELECT schema_version FROM meta").Scan(&version); {
	case err != nil:
		return nil, errors.Join(unreadable(path, err), db.Close())
	case version != SchemaVersion:
		return nil, errors.Join(diag.UnsupportedVersion(path, version, SchemaVersion), db.Close())
	}
	return db, nil
}

// create builds the store under another name, because DuckDB cannot open a file whose creation was cut short.
func create(ctx context.Context, path string) error {
	staged := path + ".new"
	if err := errors.Join(os.RemoveAll(staged), os.RemoveAll(staged+".wal")); err != nil {
		return err
	}
	db, err := attach(ctx, staged)
	if err != nil {
		return err
	}
	const schema = "BEGIN; CREATE TABLE meta (schema_version INTEGER NOT NULL); INSERT INTO meta VALUES (%d); %s COMMIT"
	if err := db.Exec(ctx, fmt.Sprintf(schema, SchemaVersion, tables)); err != nil {
		return errors.Join(err, db.Close())
	}
	if err := detach(db); err != nil {
		return err
	}
	if _, err := os.Stat(staged + ".wal"); err == nil {
		return errors.New("DuckDB could not finish writing it")
	}
	// The log of a store that was moved aside must not be replayed into this one.
	if err := os.Rename(path+".wal", path+".wal.old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return files.Install(staged, path)
}

// attach returns a DuckDB whose default catalog is the file at path.
func attach(ctx context.Context, path string) (db *duck.DB, err error) {
	select {
	case db = <-idle:
	default:
		if db, err = duck.Open(ctx, duck.Config{}); err != nil {
			return nil, err
		}
		db.SetMaxOpenConns(1) // USE holds for one connection only
	}
	if err := db.AttachWritable(ctx, path, "sis"); err != nil {
		return nil, errors.Join(unreadable(path, err), db.Close())
	}
	if err := db.Exec(ctx, "USE sis"); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// detach closes the file. A DuckDB that fails at it is closed too, which leaves what was committed in the file's log.
func detach(db *duck.DB) error {
	if db.Exec(context.Background(), "USE memory; DETACH sis") != nil {
		return db.Close()
	}
	select {
	case idle <- db:
		return nil
	default:
		return db.Close()
	}
}

func unreadable(path string, cause error) error {
	hint := "it may hold unpublished notes, so keep it: restore it from a backup, or move it aside to start an empty one"
	if strings.Contains(cause.Error(), "lock") {
		hint = "close the program that has it open, and run this again"
	}
	return diag.Errorf(diag.StorageUnavailable, "the SIS cannot be opened: %w", cause).At(path, 0).WithHint("%s", hint)
}
