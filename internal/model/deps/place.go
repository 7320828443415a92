package deps

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/tenant"
)

// place is the folder of packages in a work tree.
type place struct {
	t *tenant.Tenant
	// folder is relative to the work tree; the others are absolute. aside holds the old packages during a swap.
	folder, dir, scratch, aside string
}

var plainPath = lazy.Regexp(`^[\pL\d_./ -]+$`)

func openPlace(ctx context.Context, t *tenant.Tenant) (*place, error) {
	stated, err := setting(ctx, readerOf(t.Repo.Dir), "packages-install-path")
	if err != nil {
		return nil, err
	}
	p := &place{t: t, folder: path.Clean(cmp.Or(stated, defaultFolder))}
	p.dir = filepath.Join(t.Repo.Dir, p.folder)
	p.scratch, p.aside = t.Path(tenant.Build, "deps"), t.Path(tenant.Build, "deps-old")
	if !p.isOwn() {
		return nil, diag.Errorf(diag.ForbiddenIO, "%s is no folder of the repository for packages alone", p.folder).
			At(projectFile, 0).WithHint("remove packages-install-path, or name a new folder")
	}
	// A run that was killed in the middle of its swap has left the old packages aside.
	if _, err := os.Lstat(p.dir); errors.Is(err, fs.ErrNotExist) {
		_ = os.Rename(p.aside, p.dir) // there is usually nothing to bring back
	}
	return p, cmp.Or(t.Ensure(tenant.Build), os.RemoveAll(p.scratch), os.MkdirAll(p.scratch, 0o777))
}

// isOwn reports whether the folder can be replaced without the loss of anything but packages.
func (p *place) isOwn() bool {
	if p.folder == defaultFolder {
		return true
	}
	top, _, _ := strings.Cut(strings.ToLower(p.folder), "/")
	reserved := []string{".", string(tenant.Source), string(tenant.Build), string(tenant.Store)}
	if !filepath.IsLocal(p.folder) || !plainPath().MatchString(p.folder) || steersGit(p.folder) ||
		slices.Contains(reserved, top) {
		return false
	}
	for parent := path.Dir(p.folder); parent != "."; parent = path.Dir(parent) {
		if _, err := os.Readlink(filepath.Join(p.t.Repo.Dir, parent)); err == nil {
			return false
		}
	}
	entries, err := os.ReadDir(p.dir)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		_, err := os.Stat(filepath.Join(p.dir, entry.Name(), projectFile))
		return err != nil && entry.Type() != fs.ModeSymlink && entry.Name() != ".DS_Store"
	})
}

func (p *place) close() { _ = os.RemoveAll(p.scratch) } // the next run clears what is left

// replace swaps in the packages, and writes the lock unless that is nil.
func (p *place) replace(ctx context.Context, packages []*fetched, lock []byte) error {
	staged := filepath.Join(p.scratch, "new")
	if err := cmp.Or(os.Mkdir(staged, 0o777), os.MkdirAll(filepath.Dir(p.dir), 0o777)); err != nil {
		return err
	}
	for _, one := range packages {
		if one.Local != "" && p.holds(one.Local) {
			return one.request.fault(diag.ForbiddenIO, "%s is in %s/, which is replaced", one.Local, p.folder).
				WithHint("move the package to another folder")
		}
		if err := one.write(filepath.Join(staged, one.Name)); err != nil {
			return one.request.explain(err).WithHint("check the disk, and that no two of its files have one path")
		}
	}
	if err := cmp.Or(ctx.Err(), os.RemoveAll(p.aside)); err != nil {
		return err
	}
	if err := os.Rename(p.dir, p.aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := os.Rename(staged, p.dir)
	if err == nil && lock != nil {
		err = p.t.Write(filepath.Join(p.t.Repo.Dir, LockFile), lock)
	}
	if err != nil {
		// Either rename fails if its step was not reached. The next run brings back what is still aside.
		_ = os.Rename(p.dir, staged)
		_ = os.Rename(p.aside, p.dir)
		return err
	}
	return os.RemoveAll(p.aside)
}

func (p *place) holds(local string) bool {
	if !filepath.IsAbs(local) {
		local = filepath.Join(p.t.Repo.Dir, local)
	}
	return strings.HasPrefix(filepath.Clean(local)+"/", p.dir+"/")
}

// showToGit sees to it that `git add` takes every file of the packages, now and after an upgrade.
func (p *place) showToGit(ctx context.Context, result *Result) error {
	repo := p.t.Repo
	if err := repo.ForgetSubmodules(ctx, p.folder); err != nil {
		return err
	}
	hidden, err := repo.Ignored(ctx, p.folder, LockFile)
	if err != nil {
		return err
	}
	if len(hidden) > 0 {
		result.Unignored = true
		if err := p.unignore(); err != nil {
			return err
		}
		hidden, err = repo.Ignored(ctx, p.folder, LockFile)
		if err != nil {
			return err
		}
	}
	if len(hidden) > 0 {
		return diag.Errorf(diag.Conflict, "the packages are installed, but git ignores %s", hidden[0]).
			WithHint("remove the rule that `git check-ignore -v --no-index` shows for it")
	}
	for _, name := range []string{p.folder, LockFile, ".gitignore", "packages.yml", "dependencies.yml"} {
		changed, err := repo.Uncommitted(ctx, name)
		if err != nil {
			return err
		}
		if len(changed) > 0 {
			result.Uncommitted = append(result.Uncommitted, name)
		}
	}
	return nil
}

// unignore adds exceptions at the end of .gitignore, where they outrank its other lines and the user's own rules.
func (p *place) unignore() error {
	file := filepath.Join(p.t.Repo.Dir, ".gitignore")
	content, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	lines := "# git jin builds from the commit, so the packages belong in it.\n" +
		"!/" + p.folder + "/\n!/" + p.folder + "/**\n!/" + LockFile + "\n"
	if strings.Contains(string(content), "\r\n") {
		lines = strings.ReplaceAll(lines, "\n", "\r\n")
	}
	text := strings.Replace(string(content), lines, "", 1)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return p.t.Write(file, []byte(text+lines))
}
