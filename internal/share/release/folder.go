package release

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/tenant"
)

const (
	// stageName is the folder in which files wait until all have been copied.
	stageName = ".git-jin-incoming"
	// underWayName lists the files of both releases while one replaces the other, so that a killed run can be repeated.
	underWayName = ".git-jin-replacing"
)

// Folder is a folder that holds one release, and perhaps other people's files.
type Folder string

// checkFolder refuses a path that cannot take a release. setting is how the user has named it.
func checkFolder(t *tenant.Tenant, dir, setting string) error {
	info, err := os.Stat(dir)
	if err == nil && !info.IsDir() {
		return diag.Errorf(diag.Conflict, "%s is a file, and a release needs a folder", tenant.Shown(dir)).
			WithHint("give %s a folder, which need not exist", setting)
	}
	for _, own := range []tenant.Folder{tenant.Store, tenant.Source, tenant.Build} {
		inside, err := filepath.Rel(t.Path(own), dir)
		if err == nil && filepath.IsLocal(inside) {
			return diag.Errorf(diag.ForbiddenIO, "%s may not write into %s/, which builds replace", setting, own).
				WithHint("name a folder elsewhere")
		}
	}
	return nil
}

// Put replaces the folder's release, and returns the names of the earlier files that the new one lacks, which it has
// removed. It changes nothing if it would lose a file that no release wrote, or one that has been edited since.
func (f Folder) Put(b *Bundle) (removed []string, err error) {
	earlier, err := f.earlier(b)
	if err != nil {
		return nil, err
	}
	stage := f.path(stageName)
	if err := errors.Join(os.RemoveAll(stage), os.MkdirAll(stage, 0o777)); err != nil {
		return nil, err
	}
	defer os.RemoveAll(stage)
	for _, file := range b.Files {
		if err := file.copyTo(filepath.Join(stage, file.Name)); err != nil {
			return nil, err
		}
	}
	if err := files.Write(f.path(underWayName), []byte(sumsOf(slices.Concat(earlier, b.Files)))); err != nil {
		return nil, err
	}
	for _, old := range earlier {
		stays := slices.ContainsFunc(b.Files, func(file File) bool { return file.Name == old.Name })
		if stays {
			continue
		}
		if err := os.Remove(f.path(old.Name)); err != nil {
			return nil, err
		}
		removed = append(removed, old.Name)
	}
	for _, file := range b.Files {
		if err := files.Install(filepath.Join(stage, file.Name), f.path(file.Name)); err != nil {
			return nil, err
		}
	}
	return removed, os.Remove(f.path(underWayName))
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// earlier lists the files that the bundle would replace or remove, once it is sure that a release wrote each.
func (f Folder) earlier(b *Bundle) ([]File, error) {
	written, err := f.written(b.Manifest.Tenant)
	if err != nil {
		return nil, err
	}
	names := slices.Collect(maps.Keys(written))
	for _, file := range b.Files {
		names = append(names, file.Name)
	}
	slices.Sort(names)
	var earlier []File
	var faults diag.List
	for _, name := range slices.Compact(names) {
		sum, _, err := files.SHA256(f.path(name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case slices.Contains(written[name], sum):
			earlier = append(earlier, File{Name: name, SHA256: sum})
		default:
			const message = "%s is not as a release of this tenant left it, and would be lost"
			faults.Add(diag.Errorf(diag.Conflict, message, tenant.Shown(f.path(name))).
				WithHint("move or delete it, or give --out another folder"))
		}
	}
	return earlier, faults.Err()
}

// written gives, for each name, the hashes with which a release of the tenant has written it.
func (f Folder) written(tenantName string) (map[string][]string, error) {
	written := map[string][]string{}
	for _, list := range []string{sumsName, underWayName} {
		content, err := os.ReadFile(f.path(list))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		text := string(content)
		ours := strings.Contains(text, "  "+kls.ManifestPath(FileName(tenantName))+"\n") ||
			strings.Contains(text, "  "+indexName(tenantName)+"\n")
		if !ours {
			continue
		}
		own, _, err := files.SHA256(f.path(list))
		if err != nil {
			return nil, err
		}
		written[sumsName] = append(written[sumsName], own)
		for line := range strings.Lines(text) {
			sum, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "  ")
			if filepath.IsLocal(name) && filepath.Base(name) == name {
				written[name] = append(written[name], sum)
			}
		}
	}
	return written, nil
}

func (file File) copyTo(path string) error {
	from, err := os.Open(file.Path)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, io.NewSectionReader(from, file.Offset, file.Size))
	return errors.Join(err, to.Close())
}
