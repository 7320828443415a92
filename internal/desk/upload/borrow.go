package upload

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/tenant"
)

// borrow gives the scratch tenant what the real one has trusted, extracted and built, so that a trial costs what
// the next `make` would. It takes no lock: a build checks each such file, and makes anew what is missing or in part.
func (t *trial) borrow() error {
	for _, name := range []string{"trust", "withdrawn"} {
		linkAll(t.t.StatePath(name), t.scratch.StatePath(name), func(string) bool { return true })
	}
	isTop := func(name string) bool { return !strings.Contains(name, "/") }
	for folder, wanted := range map[tenant.Folder]func(string) bool{
		tenant.Source: func(name string) bool { return !strings.HasPrefix(name, ".") },
		tenant.Store:  isTop,
		tenant.Build:  func(name string) bool { return isTop(name) && strings.HasSuffix(name, ".json") },
	} {
		linkAll(t.t.Path(folder), t.scratch.Path(folder), wanted)
	}
	return errors.Join(t.scratch.Ensure(tenant.Source), t.scratch.Ensure(tenant.Store), t.scratch.Ensure(tenant.Build))
}

// linkAll gives the wanted files of a folder a second name. That is as good as a copy, since
// all of them are only ever replaced whole. What cannot be linked or copied is left out.
func linkAll(from, to string, wanted func(name string) bool) {
	_ = fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		source, link := filepath.Join(from, name), filepath.Join(to, name)
		switch {
		case err != nil:
		case entry.IsDir() && name != "." && !wanted(name+"/"):
			return fs.SkipDir
		case entry.IsDir():
			_ = os.MkdirAll(link, 0o700)
		case entry.Type().IsRegular() && wanted(name) && os.Link(source, link) != nil:
			_ = files.Copy(source, link, 0o600)
		}
		return nil //nolint:nilerr // what cannot be read is made anew
	})
}
