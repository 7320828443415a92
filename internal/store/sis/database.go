package sis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/git-jin/git-jin/internal/sys/diag"
)

// Database is the PostgreSQL database of a shared SIS. It is safe for concurrent use.
type Database struct {
	// place is its URL without the credentials.
	place string
	pool  *pgxpool.Pool
	// turn is held while a Store is open, so that a desk's many requests wait here, and not on a connection each.
	turn chan struct{}
}

// databases has each *Database by its URL, so that connections last from one operation to the next.
var databases sync.Map

// Connect returns the database at a URL. It connects only when it is used. No error of it quotes a password.
func Connect(address string) (*Database, error) {
	known, found := databases.Load(address)
	if found {
		return known.(*Database), nil
	}
	config, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	config.MaxConns = 4 // one for the Store, and the others for Passes
	config.MaxConnIdleTime = time.Minute
	to := config.ConnConfig
	to.ConnectTimeout = cmp.Or(to.ConnectTimeout, 10*time.Second)
	to.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // a pooler may not keep prepared statements
	to.RuntimeParams["application_name"] = "git-jin"
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	place := "postgres://" + net.JoinHostPort(to.Host, strconv.Itoa(int(to.Port))) + "/" + cmp.Or(to.Database, to.User)
	known, found = databases.LoadOrStore(address, &Database{place, pool, make(chan struct{}, 1)})
	if found {
		pool.Close()
	}
	return known.(*Database), nil
}

// parseAddress drops the parsers' own errors, which quote the URL.
func parseAddress(address string) (*pgxpool.Config, error) {
	u, err := url.Parse(address)
	hasScheme := strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
	// Where a password has an @, a / or a ? in it, a part of it would be taken for the host, and be shown.
	if err != nil || !hasScheme || strings.Count(address, "@") > 1 || u.User == nil && strings.Contains(address, "@") {
		return nil, diag.Errorf(diag.Usage, "the address of the shared SIS is no PostgreSQL URL").
			WithHint("write postgres://USER@HOST/DATABASE, with the password in PGPASSWORD or ~/.pgpass; " +
				"inside the URL, it needs %%40 for @, %%2F for /, %%3F for ?, %%23 for # and %%25 for %%")
	}
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		return nil, diag.Errorf(diag.Usage, "PostgreSQL's client does not accept the settings of the shared SIS").
			WithHint("check what follows ? in its URL, such as sslmode, the files that it names, and the PG* variables")
	}
	return config, nil
}

// Passes returns who may open the desks, as the last Batch.Passes had it, or "". It does not wait for an open Store.
func (d *Database) Passes(ctx context.Context) (passes string, err error) {
	bounded, stop := context.WithTimeout(ctx, answerTimeout)
	defer stop()
	err = d.pool.QueryRow(bounded, "SELECT passes FROM jin.desk").Scan(&passes)
	if isUncreated(err) {
		return "", nil
	}
	return unescape.Replace(passes), d.explain(ctx, err)
}

// MustExist fails where no SIS has been created, and creates none.
func (d *Database) MustExist(ctx context.Context) error {
	bounded, stop := context.WithTimeout(ctx, answerTimeout)
	defer stop()
	_, err := d.pool.Exec(bounded, "SELECT FROM jin.meta")
	if isUncreated(err) {
		return diag.Errorf(diag.InputMissing, "%s holds no SIS", d.place).
			WithHint("check the database's name against the desk's JIN_SIS")
	}
	return d.explain(ctx, err)
}

// The codes of PostgreSQL's errors that have a next step of their own.
const (
	wrongPassword   = "28P01"
	unknownUser     = "28000"
	unknownDatabase = "3D000"
	unknownSchema   = "3F000"
	notAllowed      = "42501"
	unknownTable    = "42P01"
	lockNotGranted  = "55P03"
)

func codeOf(err error) string {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	if !refused {
		return ""
	}
	return refusal.Code
}

func isUncreated(err error) bool { return codeOf(err) == unknownSchema || codeOf(err) == unknownTable }

// explain words a failure of the database, unless the caller has given up.
func (d *Database) explain(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return err
	}
	d.pool.Reset() // after a restart of the server, each idle connection would fail one more operation
	hint := "check that the server runs and can be reached, then try again; what was saved before is safe"
	switch codeOf(err) {
	case wrongPassword, unknownUser:
		hint = "check the user in the URL, and the password there, in PGPASSWORD or in ~/.pgpass"
	case unknownDatabase:
		hint = "check its name, or create it with `createdb`; each tenant needs one of its own"
	case notAllowed:
		hint = "connect as the database's owner, or as a user who may create and use the schema jin"
	case lockNotGranted:
		hint = "another desk or clone is holding it; try again"
	}
	return diag.Errorf(diag.StorageUnavailable, "the shared SIS at %s cannot be used: %s", d.place, causeOf(err)).
		WithHint("%s", hint)
}

// causeOf is the telling part of an error, which for a connection repeats the address for each attempt.
func causeOf(err error) string {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	failure, failed := errors.AsType[*net.OpError](err)
	switch {
	case refused:
		return refusal.Message
	case pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded):
		return "it does not answer"
	case failed:
		return fmt.Sprint(failure.Err)
	}
	return strings.Join(strings.Fields(err.Error()), " ")
}
