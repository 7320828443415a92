// Command runtest starts PostgreSQL and MinIO on loopback, runs the command that its arguments spell, and removes both.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/git-jin/git-jin/internal/sys/servertest"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: runtest COMMAND [ARGUMENT...]")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(program string, args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	postgres, err := servertest.StartPostgres()
	if err != nil {
		return err
	}
	defer postgres.Remove()
	s3, err := servertest.StartS3()
	if err != nil {
		return err
	}
	defer s3.Remove()
	fmt.Fprintf(os.Stderr, "PostgreSQL is at %s, and MinIO at %s.\n", postgres.Address, s3.Address)
	command := exec.CommandContext(ctx, program, args...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	// JIN_TEST_DATABASE is for a command that needs just one.
	command.Env = append(os.Environ(), "JIN_TEST_DATABASE="+servertest.Database{Address: postgres.Address, Name: "postgres"}.URL(),
		servertest.PostgresVariable+"="+postgres.Address, servertest.S3Variable+"="+s3.Address)
	return command.Run()
}
