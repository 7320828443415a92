package ghaction

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/github"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamledit"
	"github.com/git-jin/git-jin/internal/tenant"
)

const workflowPath = ".github/workflows/jin.yml"

// Setup says what Init writes.
type Setup struct {
	// Dir is in the AFS.
	Dir string
	// Uses is the action's address, OWNER/REPO/ghaction@REF. It may be empty once there is a workflow.
	Uses string
	// DLZ is the DLZ's OWNER/NAME, and Branch the default branch. Where empty, they are taken from the clone.
	DLZ, Branch string
	// Store is the address of a bucket or a folder that takes the releases. Where empty, it is the clone's.
	Store string
	// SIS adds a schedule that publishes the edits of a shared SIS.
	SIS bool
	// Release, unless empty, becomes the contract's release.tables. Public sets release.public.
	Release []string
	Public  bool
	// Force replaces a workflow that differs.
	Force bool
}

// Written is what Init did.
type Written struct {
	// Workflow is relative to the top of the AFS, as are the Changed files.
	Workflow string   `json:"workflow"`
	Changed  []string `json:"changed"`
	// ToDo is what is left to a person before the workflow can release.
	ToDo []string `json:"to_do"`
}

// Init writes the workflow, and the contract's release. It commits nothing.
func Init(ctx context.Context, s Setup) (Written, error) {
	done := Written{Workflow: workflowPath, Changed: []string{}, ToDo: []string{}}
	t, err := tenant.Open(ctx, s.Dir, nil)
	if err != nil {
		return done, err
	}
	defer t.Close()
	c, contract, err := s.contract(t)
	if err != nil {
		return done, err
	}
	workflow, toDo, err := s.workflow(ctx, t, c)
	if err != nil {
		return done, err
	}
	for _, file := range []struct {
		path    string
		content []byte
	}{{workflowPath, workflow}, {c.Path, contract}} {
		full := filepath.Join(t.Repo.Dir, file.path)
		if old, err := os.ReadFile(full); err == nil && bytes.Equal(old, file.content) {
			continue
		}
		if err := files.Write(full, file.content); err != nil {
			return done, err
		}
		done.Changed = append(done.Changed, file.path)
	}
	done.ToDo = append(append(done.ToDo, releaseToDo(ctx, t, c)...), toDo...)
	return done, nil
}

// contract returns the work tree's contract with the release that s asks for, parsed and as text.
func (s Setup) contract(t *tenant.Tenant) (*afs.Contract, []byte, error) {
	fsys := os.DirFS(t.Repo.Dir)
	c, err := afs.Load(fsys)
	if err != nil {
		return nil, nil, err
	}
	content, err := fs.ReadFile(fsys, c.Path)
	if err != nil || len(s.Release) == 0 && !s.Public {
		return c, content, err
	}
	document, err := yamledit.Open(c.Path, content)
	if err != nil {
		return nil, nil, err
	}
	var tables any = yamledit.Flow{Value: s.Release}
	if len(s.Release) == 1 && s.Release[0] == release.All {
		tables = release.All
	}
	switch {
	case len(s.Release) == 0 && c.Release == nil:
		err = diag.Errorf(diag.Usage, "--public needs to know which tables").
			WithHint("add --release all, or --release with tables and model folders")
	case c.Release == nil:
		err = document.SetBefore(yamledit.Path{"release"}, yamledit.Map{}.With("tables", tables), "channels")
	case len(s.Release) > 0:
		err = document.Set(yamledit.Path{"release", "tables"}, tables)
	}
	if err == nil && s.Public {
		err = document.Set(yamledit.Path{"release", "public"}, true)
	}
	if err != nil {
		return nil, nil, err
	}
	c, err = afs.Parse(document.Bytes(), fsys)
	return c, document.Bytes(), err
}

// branchName leaves out what a workflow's filter would take for a pattern.
var branchName = lazy.Regexp(`^[\pL\pN_./-]+$`)

func (s Setup) workflow(ctx context.Context, t *tenant.Tenant, c *afs.Contract) (content []byte, toDo []string, err error) {
	old, readErr := os.ReadFile(filepath.Join(t.Repo.Dir, workflowPath))
	branch := cmp.Or(s.Branch, t.Repo.MainBranch(ctx, "origin"))
	switch {
	case readErr != nil && !errors.Is(readErr, fs.ErrNotExist):
		return nil, nil, readErr
	case s.Uses == "" && readErr == nil && s.DLZ+s.Branch+s.Store == "" && !s.SIS && (len(s.Release) > 0 || s.Public):
		return old, nil, nil
	case s.Uses == "":
		return nil, nil, diag.Errorf(diag.Usage, "--uses must say where the action is").
			WithHint("put git-jin's source on GitHub, and pass --uses OWNER/REPO/ghaction@REF")
	case !release.IsAction(s.Uses):
		return nil, nil, diag.Errorf(diag.Usage, "%q is not the address of an action", s.Uses).
			WithHint("write --uses OWNER/REPO/ghaction@REF, with a tag or a commit as REF")
	case s.DLZ != "" && !github.IsRepository(s.DLZ):
		return nil, nil, diag.Errorf(diag.Usage, "%q names no repository on GitHub", s.DLZ).
			WithHint("write --dlz OWNER/NAME")
	case !branchName().MatchString(branch):
		return nil, nil, diag.Errorf(diag.Usage, "%q cannot stand in the workflow as a branch", branch).
			WithHint("name the default branch with --branch")
	}
	dlz := cmp.Or(s.DLZ, release.DLZRepository(ctx, t, c))
	if dlz == "" {
		dlz = "${{ vars.DLZ_REPOSITORY }}"
		toDo = append(toDo, "On GitHub, set the repository's variable DLZ_REPOSITORY to the DLZ's OWNER/NAME.")
	}
	toDo = append(toDo, "If the DLZ is private, add the secret DLZ_TOKEN on GitHub: a token that may read it and nothing else.")
	l := layout{Uses: s.Uses, Branch: branch, DLZ: dlz, SIS: s.SIS}
	if s.SIS {
		toDo = append(toDo, "On GitHub, add the secret JIN_SIS: the shared SIS's URL, with its password.")
	}
	toDo = append(toDo, l.addUpstreams(ctx, t, c)...)
	forStore, err := l.setStore(cmp.Or(strings.TrimSpace(s.Store), t.ReleaseStore(ctx)))
	if err != nil {
		return nil, nil, err
	}
	toDo = append(toDo, forStore...)
	content, err = l.render()
	if err != nil {
		return nil, nil, err
	}
	if readErr == nil && !bytes.Equal(old, content) && !s.Force {
		return nil, nil, diag.Errorf(diag.Conflict, "there is a workflow already, and it differs").At(workflowPath, 0).
			WithHint("replace it with --force; to change only what is released, leave out --uses")
	}
	return content, toDo, nil
}

// releaseToDo tells now what the first run would refuse.
func releaseToDo(ctx context.Context, t *tenant.Tenant, c *afs.Contract) (toDo []string) {
	policy, err := release.PolicyOf(c, false)
	if err != nil {
		return []string{"Say what may leave, with `git jin ci init --release all` or `--release gold,findings`. This tenant has world data, so until then nothing is released."}
	}
	rev, err := t.WorkTree(ctx)
	if err != nil || policy.AllowsAll() {
		return nil
	}
	inputs, err := build.Graph(ctx, t, rev)
	if err != nil {
		return nil // `git jin check` reports it
	}
	for _, fault := range diag.All(policy.Check(release.Planned(inputs))) {
		toDo = append(toDo, "Mend "+fault.Error()+"; "+fault.Hint)
	}
	return toDo
}
