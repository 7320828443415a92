// Package servertest gives tests a real PostgreSQL and a real S3 server on loopback, and ways to make them fail.
//
// Most tests take a database or a bucket of their own on the two servers that `make test-servers` runs. They are
// skipped where those are absent.
package servertest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// The variables that say where the shared servers are, as HOST:PORT.
const (
	PostgresVariable = "JIN_TEST_POSTGRES"
	S3Variable       = "JIN_TEST_S3"
)

// The dummy credentials of both servers. A test can look for Secret in what a command has written.
const (
	User   = "tester"
	Secret = "dummy-secret-0451"
)

// Server is a process of ours, with its data in a folder of its own.
type Server struct {
	// Address is HOST:PORT, and stays the same over a restart.
	Address string

	dir     string
	command func() *exec.Cmd
	// answers fails until the server takes requests.
	answers func(context.Context) error
	// crash ends the server and its children, with no time to save anything.
	crash syscall.Signal

	process *os.Process
	exited  chan struct{}
}

func newServer(name string) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	// Not TMPDIR, which the user that PostgreSQL runs as may be unable to enter.
	dir, err := os.MkdirTemp("/tmp", "git-jin-"+name+"-")
	return &Server{Address: listener.Addr().String(), dir: dir}, err
}

// Start starts the server on the data that it had, and waits until it answers.
func (s *Server) Start() error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	command := s.command()
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = command.Process, exited
	go func() {
		_ = command.Wait() // it only ever ends by a signal, or with the cause in its log
		close(exited)
	}()
	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	defer stop()
	for s.answers(ctx) != nil {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-ctx.Done():
			s.Kill()
		}
		said, err := os.ReadFile(log.Name())
		return errors.Join(fmt.Errorf("%s did not start:\n%s", command.Path, said), err)
	}
	return nil
}

// Kill ends the server as a crash would.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Signal(s.crash) // it may have ended
		<-s.exited
	}
}

// Remove kills the server, and deletes its data.
func (s *Server) Remove() {
	s.Kill()
	_ = os.RemoveAll(s.dir) // it is a temporary folder
}

// shared is the address of a server that all tests use. Without one, the test is skipped.
func shared(t testing.TB, variable string) string {
	t.Helper()
	address := os.Getenv(variable)
	if address == "" {
		t.Skipf("%s names no server; `make test-servers` runs this test", variable)
	}
	return address
}

// own starts a server that only this test uses, where the shared ones run too.
func own(t testing.TB, variable string, start func() (*Server, error)) *Server {
	t.Helper()
	shared(t, variable)
	server, err := start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Remove)
	return server
}
