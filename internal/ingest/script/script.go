// Package script runs a tenant's own programs: extractors, generators and fetch
// scripts. They are not sandboxed, so it also keeps which of them are trusted.
package script

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Folder is where an AFS keeps its scripts.
const Folder = "scripts"

// Call is one run of a script.
type Call struct {
	Tenant *tenant.Tenant
	// Rev holds the script and all that it imports.
	Rev     *tenant.Revision
	Channel *afs.Channel
	// Name is relative to Folder.
	Name string
	Args []string
	// Env adds NAME=value entries.
	Env []string
}

// Ending is the last lines that a script wrote to stderr.
type Ending []string

// Explain adds the lines to a fault's details, and never to its message: they may quote data.
func (lines Ending) Explain(fault *diag.Error) *diag.Error {
	for _, line := range lines {
		fault.WithDetail("| %s", line)
	}
	return fault
}

// Path is the script's path in the AFS.
func (c Call) Path() string { return path.Join(Folder, c.Name) }

// Run runs the script, in a temporary folder that holds the revision's scripts/
// and nothing else. When it returns, no process of the script is left. The caller
// has asked a Policy, and places the fault.
func (c Call) Run(ctx context.Context) (Ending, error) {
	words, err := c.Command()
	if err != nil {
		return nil, err
	}
	// It is outside the work tree, since some interpreters load code from the folders above a script.
	dir, err := os.MkdirTemp("", "git-jin-script-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := c.materialise(ctx, dir); err != nil {
		return nil, err
	}
	limit, _ := time.ParseDuration(c.Channel.Timeout) // a loaded contract has a sound one
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	c.Tenant.UI.Step("Running %s for %s", c.Path(), c.Channel.ID)
	stderr := &tail{}
	err = supervise(limited, dir, words, append(environment(ctx, c.Tenant, dir), c.Env...), stderr)
	ending := stderr.lines(dir + string(filepath.Separator))
	switch {
	case ctx.Err() != nil:
		return ending, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		return ending, ending.Explain(diag.Errorf(diag.LimitExceeded, "%s was stopped at its timeout of %s", c.Path(), c.Channel.Timeout)).
			WithHint("if it needs longer, raise the channel's `timeout`")
	case errors.Is(err, errNotStarted):
		return ending, diag.Errorf(diag.ScriptFailure, "%s %v", c.Path(), err).WithHint("install %s, or correct the script's #! line", words[0])
	case err != nil:
		return ending, ending.Explain(diag.Errorf(diag.ScriptFailure, "%s failed: %v", c.Path(), err)).WithHint("mend the script or what it reads, commit, and run this again")
	}
	return ending, nil
}

// Command is the program and its arguments. The #! line is read here, so that a
// script needs no executable bit and may have been saved on Windows.
func (c Call) Command() ([]string, error) {
	content, err := c.Rev.Tree.ReadFile(c.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, diag.Errorf(diag.InputMissing, "%s is not in %s, and a script runs from the commit", c.Path(), c.Rev.Name).
			WithHint("run `git add %s`, and commit", ui.Shell(c.Path()))
	} else if err != nil {
		return nil, err
	}
	first, _, _ := bytes.Cut(bytes.TrimPrefix(content, []byte("\ufeff")), []byte("\n"))
	var interpreter []string
	if line, ok := bytes.CutPrefix(first, []byte("#!")); ok {
		interpreter = strings.Fields(string(line))
	}
	if len(interpreter) == 0 && strings.EqualFold(path.Ext(c.Name), ".py") {
		interpreter = []string{"python3"}
	}
	if len(interpreter) == 0 {
		return nil, diag.Errorf(diag.ScriptFailure, "%s does not say what runs it", c.Path()).WithHint("start it with a line such as `#!/bin/sh` or `#!/usr/bin/env Rscript`")
	}
	return slices.Concat(interpreter, []string{c.Path()}, c.Args), nil
}

func (c Call) materialise(ctx context.Context, dir string) error {
	entries, err := c.Rev.Tree.Files(Folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !entry.IsRegular() || !filepath.IsLocal(entry.Path) {
			return diag.Errorf(diag.ForbiddenIO, "%s is a link or a submodule, so the commit does not hold its code", entry.Path).
				At(entry.Path, 0).WithHint("put the file itself there")
		}
		if err := c.copyOut(ctx, entry, filepath.Join(dir, entry.Path)); err != nil {
			return err
		}
	}
	return nil
}

func (c Call) copyOut(ctx context.Context, entry git.Entry, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if entry.IsExecutable() {
		mode = 0o777
	}
	content, err := c.Tenant.Repo.ReadBlob(entry.ID, diag.MaxText)
	if err == nil {
		return os.WriteFile(to, content, mode)
	}
	large, err := c.Tenant.Repo.OpenBlob(ctx, entry.ID)
	if err != nil {
		return err
	}
	defer large.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, large)
	return errors.Join(err, out.Close())
}

// Seeded is the arguments --seed and --profile, each where the channel states it.
func Seeded(channel *afs.Channel) []string {
	var args []string
	if channel.Seed != "" {
		args = append(args, "--seed", channel.Seed)
	}
	if channel.Profile != "" {
		args = append(args, "--profile", channel.Profile)
	}
	return args
}

// WarnIfEdited tells of changes under scripts/ that a run from HEAD will not see.
func WarnIfEdited(ctx context.Context, t *tenant.Tenant) {
	if edited, _ := t.Repo.Uncommitted(ctx, Folder); len(edited) > 0 { // only a notice hangs on it
		t.UI.Notify("uncommitted", "scripts run from the commit, so these changes are not run: %s; commit them, and run this again", ui.Some(edited, 3))
	}
}
