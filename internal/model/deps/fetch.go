package deps

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// fetched is a package with its files.
type fetched struct {
	Package
	*contents
	request request
}

// fetch reads the package that r names, once in a run. pin is its version on the hub, or its revision.
func (s *resolver) fetch(ctx context.Context, r request, pin string) (*fetched, error) {
	key := r.key() + " " + pin
	if s.fetched[key] != nil {
		return s.fetched[key], nil
	}
	p := &fetched{contents: newContents(&s.budget), request: r}
	var err error
	switch r.kind {
	case fromHub:
		p.Hub, p.Version = r.address, pin
		err = s.fetchArchive(ctx, p, s.listings[r.address].Versions[pin].Downloads.Tarball)
	case fromTarball:
		p.Tarball = r.written
		err = s.fetchArchive(ctx, p, r.address)
	case fromGit:
		p.Git, p.Subdirectory = r.written, r.subdirectory
		err = s.fetchGit(ctx, p, pin)
	case fromLocal:
		p.Local = r.address
		err = p.copyProject(s.localDir(r.address), s.dir)
	}
	if err == nil {
		err = s.finish(ctx, p)
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), error(r.explain(err)))
	}
	s.fetched[key] = p
	return p, nil
}

// explain places a fault of fetching at the request, and takes secrets out of it.
func (r request) explain(err error) *diag.Error {
	kind, hint := diag.StorageUnavailable, "check the address, your access to it and the network"
	known, ok := errors.AsType[*diag.Error](err)
	if ok {
		kind, hint = known.Type, known.Hint
	}
	message := strings.ReplaceAll(err.Error(), r.address, r.written)
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if value != "" && (strings.HasPrefix(name, "DBT_ENV_SECRET") || strings.Contains(r.written, "env_var") &&
			strings.Contains(r.written, name) && len(name) > 1) {
			message = strings.ReplaceAll(message, value, "*****")
		}
	}
	return r.fault(kind, "cannot install %s: %s", r.written, message).WithHint("%s", hint)
}

func (s *resolver) localDir(address string) string {
	rest, atHome := strings.CutPrefix(address, "~/")
	if atHome {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if filepath.IsAbs(address) {
		return address
	}
	return filepath.Join(s.dir, address)
}

func (s *resolver) fetchArchive(ctx context.Context, p *fetched, address string) error {
	return download(ctx, address, func(body io.Reader) error { return p.unpack(body) })
}

func (s *resolver) fetchGit(ctx context.Context, p *fetched, revision string) error {
	folder := path.Clean(p.Subdirectory)
	if err := checkName(folder); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(s.scratch, "git")
	if err != nil {
		return err
	}
	repo, err := git.Init(ctx, dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	address := p.request.address
	if !strings.Contains(address, ":") {
		address = s.localDir(address)
	}
	p.Revision, err = repo.FetchRevision(ctx, address, cmp.Or(revision, "HEAD"))
	if errors.Is(err, git.ErrUnknownRevision) {
		return diag.Errorf(diag.InputMissing, "it has no revision %s", cmp.Or(revision, "HEAD")).
			WithHint("name a tag, a branch or a commit; --upgrade replaces a locked one")
	}
	if err != nil {
		return err
	}
	tree, err := repo.TreeAt(p.Revision)
	if err != nil {
		return err
	}
	return p.copyTree(repo, tree, folder)
}

func (c *contents) copyTree(repo *git.Repo, tree *git.Tree, folder string) error {
	// Folders are listed one by one, so that the budget stops a tree that repeats itself without end.
	for pending := []string{folder}; len(pending) > 0; pending = pending[1:] {
		entries, err := tree.List(pending[0])
		if err != nil {
			return err
		}
		for _, entry := range entries {
			name := strings.TrimPrefix(entry.Path, folder+"/")
			if err := cmp.Or(checkName(name), c.copyEntry(repo, entry, name)); err != nil {
				return err
			}
			if entry.IsDir() {
				pending = append(pending, entry.Path)
			}
		}
	}
	return nil
}

func (c *contents) copyEntry(repo *git.Repo, entry git.Entry, name string) error {
	if entry.Mode == filemode.Symlink {
		target, err := repo.ReadBlob(entry.ID, 4096)
		c.links[name] = string(target)
		return cmp.Or(err, c.budget.spend(0))
	}
	if !entry.IsRegular() {
		return c.budget.spend(0)
	}
	size, err := repo.BlobSize(entry.ID)
	if err != nil {
		return err
	}
	return c.add(name, size, func() ([]byte, error) { return repo.ReadBlob(entry.ID, maxFileBytes) })
}

var projectName = lazy.Regexp(`^[\pL_][\pL\d_]*$`)

// finish replaces a package's links, and reads its name, which will be its folder's.
func (s *resolver) finish(ctx context.Context, p *fetched) error {
	leftOut, err := p.copyLinks()
	if err != nil {
		return err
	}
	_, isProject := p.files[projectFile]
	if !isProject {
		return diag.Errorf(diag.InputMissing, "it has no %s", projectFile).
			WithHint("name the folder that holds that file; in a git repository, with subdirectory")
	}
	p.Name, err = setting(ctx, p.read, "name")
	if err != nil {
		return err
	}
	if !projectName().MatchString(p.Name) {
		return diag.Errorf(diag.ContractInvalid, "its name %q is not one of letters, digits and underscores", p.Name).
			WithHint("mend the name in the package's %s", projectFile)
	}
	if len(leftOut) > 0 {
		s.ui.Notify(noticeClass, "left out links of %s that lead to none of its files: %s", p.Name, ui.Some(leftOut, 3))
	}
	return nil
}

// setting is a text of dbt_project.yml, or empty.
func setting(ctx context.Context, read func(string) ([]byte, error), key string) (string, error) {
	root, err := readYAML(read, projectFile)
	if err != nil {
		return "", err
	}
	_, node := yamldoc.Entry(root, key)
	if node == nil {
		return "", nil
	}
	value, err := render(ctx, request{file: projectFile, line: node.Line}, node.Value)
	text, _ := value.(string)
	return text, err
}
