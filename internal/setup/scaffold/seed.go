package scaffold

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
	"gopkg.in/yaml.v3"

	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

const ignoreText = `# Written by git jin make, from the commit.
/source/
/build/
/store/
`

const attributesText = `# Deliveries are pinned by hash, so git must never convert their line endings.
* -text
`

func contractText(id string) []byte {
	spelt, _ := yaml.Marshal(id) // quotes an id such as null; a string always encodes
	return fmt.Appendf(nil, `# The contract: which deliveries this tenant is built from, each pinned by SHA-256.
schema_version: 1
tenant: %s
# Where the deliveries are. Add its url, and "git jin clone" fetches it too.
dlz:
  path: ../dlz

# "git jin pin FILE --channel NAME --purpose TEXT" writes the entries.
channels: []
`, spelt)
}

var (
	accents   = lazy.Regexp(`\p{Mn}`)
	notInAnID = lazy.Regexp(`[^a-z0-9]+`)
)

// idFrom makes a tenant's id of any name: "Zürich Süd" gives zurich_sud.
func idFrom(name string) string {
	if rule.ID("tenant", name) == nil {
		return name
	}
	const longest = 40
	plain := accents().ReplaceAllString(norm.NFD.String(strings.ToLower(name)), "")
	id := notInAnID().ReplaceAllString(plain, "_")
	id = strings.Trim(id[:min(len(id), longest)], "_")
	if rule.ID("tenant", id) != nil {
		return strings.TrimSuffix("tenant_"+id, "_")
	}
	return id
}

// tenantFolder is the name that says most about an AFS's path: every tenant's may be called afs.
func tenantFolder(path string) string {
	if filepath.Base(path) == "afs" {
		path = filepath.Dir(path)
	}
	return filepath.Base(path)
}

// commitSeeds commits the files that a repository starts with, where it lacks them. It reports whether there were any.
func commitSeeds(
	ctx context.Context, repo *git.Repo, message string, seeds []git.File, reporter *ui.Reporter,
) (bool, error) {
	head, err := repo.TreeAt("HEAD")
	if err != nil { // there is no commit yet
		head = repo.Tree(git.EmptyTree)
	}
	seeds = slices.DeleteFunc(seeds, func(seed git.File) bool {
		if _, err := head.Entry(seed.Path); err == nil {
			return true
		}
		file := filepath.Join(repo.Dir, seed.Path)
		info, err := os.Lstat(file)
		content, _ := os.ReadFile(file)
		// A link, or a file with another text, is the user's, and so is the choice to commit it.
		return err == nil && (!info.Mode().IsRegular() || !bytes.Equal(content, seed.Content))
	})
	if len(seeds) == 0 {
		return false, nil
	}
	return true, Commit(ctx, repo, message, seeds, reporter)
}

// Commit writes and commits some files, and nothing else that is staged. It runs no
// commit hook, and works where git has no identity yet.
func Commit(ctx context.Context, repo *git.Repo, message string, files []git.File, reporter *ui.Reporter) error {
	name, email := repo.Identity(ctx)
	if name == "" || email == "" {
		reporter.Notify("identity", "git does not know you yet; before your first commit, run\n"+
			"  git config --global user.name \"Your Name\"\n  git config --global user.email you@example.org")
	}
	operation := repo.UnderWay()
	if operation != "" {
		return diag.Errorf(diag.Conflict, "a %s is under way in %s", operation, repo.Dir).
			WithHint("finish or abort it, then run this again")
	}
	w, err := repo.Lock(ctx)
	if err != nil {
		return err
	}
	defer w.Unlock()
	parent, err := repo.Lookup("HEAD")
	if err != nil {
		return err
	}
	identity := repo.IdentityOr(ctx, "git jin", "init@git-jin.invalid")
	_, err = w.Commit(ctx, git.NewCommit{Parent: parent, Message: message, Files: files, Env: identity})
	return err
}
