package servertest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Database is an empty database on a PostgreSQL server.
type Database struct {
	// Address is the server's, or that of a Proxy to it.
	Address, Name string
}

// URL is what jin.sis is set to.
func (d Database) URL() string {
	return fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", User, Secret, d.Address, d.Name)
}

// Exec runs SQL in the database.
func (d Database) Exec(ctx context.Context, statement string) error {
	conn, err := pgx.Connect(ctx, d.URL())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// NewDatabase creates a database on the shared server.
func NewDatabase(t testing.TB) Database {
	t.Helper()
	first := Database{shared(t, PostgresVariable), "postgres"}
	name := "test_" + strings.ToLower(rand.Text())
	if err := first.Exec(t.Context(), "CREATE DATABASE "+name); err != nil {
		t.Fatal(err)
	}
	return Database{first.Address, name}
}

// OwnPostgres starts a server that the test may kill.
func OwnPostgres(t testing.TB) (*Server, Database) {
	t.Helper()
	server := own(t, PostgresVariable, StartPostgres)
	return server, Database{server.Address, "postgres"}
}

// StartPostgres starts a new PostgreSQL.
func StartPostgres() (*Server, error) {
	programs, err := postgresPrograms()
	if err != nil {
		return nil, err
	}
	s, err := newServer("postgres")
	if err != nil {
		return nil, err
	}
	run := func(program string, args ...string) *exec.Cmd {
		command := exec.Command(filepath.Join(programs, program), append(args, "-D", "data")...)
		command.Dir = s.dir
		command.SysProcAttr = &syscall.SysProcAttr{Credential: unprivileged()}
		return command
	}
	host, port, _ := net.SplitHostPort(s.Address)
	// Without fsync, a commit still survives the death of the server, though not that of the machine.
	s.command = func() *exec.Cmd { return run("postgres", "-h", host, "-p", port, "-k", "", "-F", "-N", "300") }
	s.answers = func(ctx context.Context) error { return Database{s.Address, "postgres"}.Exec(ctx, "SELECT 1") }
	s.crash = syscall.SIGQUIT
	err = s.initdb(run("initdb", "-U", User, "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "-N"))
	if err == nil {
		err = s.Start()
	}
	if err != nil {
		s.Remove()
		return nil, err
	}
	return s, nil
}

func (s *Server) initdb(command *exec.Cmd) error {
	if user := unprivileged(); user != nil {
		if err := os.Chown(s.dir, int(user.Uid), int(user.Gid)); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(s.dir, "password"), []byte(Secret), 0o644); err != nil {
		return err
	}
	if said, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, said)
	}
	return nil
}

// unprivileged is the user whom root runs PostgreSQL as, since it refuses to run as root. For others it is nil.
func unprivileged() *syscall.Credential {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	return &syscall.Credential{Uid: nobody, Gid: nobody}
}

// postgresPrograms finds the folder of initdb, which Debian keeps off the PATH.
func postgresPrograms() (string, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is valid
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	if len(found) == 0 {
		return "", errors.New("PostgreSQL's initdb is not installed")
	}
	return filepath.Dir(found[len(found)-1]), nil
}
