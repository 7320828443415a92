// Package dlz reads pinned bytes from a Data Landing Zone, a git repository of
// deliveries that only grows, and lands new deliveries in it.
//
// It reads commits and never the work tree, so line-ending conversion, a sparse
// checkout and uncommitted edits cannot change what it returns. A Git LFS
// pointer stands for the bytes that it names.
package dlz

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// ErrAbsent is wrapped by the error of Open where there is no repository.
var ErrAbsent = errors.New("no DLZ")

// Zone is an open DLZ. It stays at the commit that was HEAD when it was opened,
// but for its own commits. It is safe for concurrent use.
type Zone struct {
	repo     *git.Repo
	cacheDir string
	contents *files.Memo[content] // by blob id

	mu   sync.Mutex
	head string
	tree *git.Tree
	// earlier has the *git.Tree of each commit that a Want has named.
	earlier sync.Map

	downloading sync.Mutex
}

// Open opens the DLZ at exactly dir. Where the folder cacheDir exists, the
// hashes of blobs are remembered there from one run to the next.
func Open(ctx context.Context, dir, cacheDir string) (*Zone, error) {
	if dir == "" {
		return nil, diag.Errorf(diag.InputMissing, "this clone is set to have %w", ErrAbsent).
			WithHint("clone the DLZ, then run `git config jin.dlz PATH`")
	}
	repo, err := git.OpenOther(ctx, dir)
	if errors.Is(err, git.ErrNotRepo) {
		return nil, diag.Errorf(diag.InputMissing, "there is %w at %s", ErrAbsent, dir).
			WithHint("clone the DLZ there, or say where it is with `git config jin.dlz PATH`")
	} else if err != nil {
		return nil, err
	}
	return newZone(repo, cacheDir)
}

func newZone(repo *git.Repo, cacheDir string) (*Zone, error) {
	memo := ""
	if cacheDir != "" {
		memo = filepath.Join(cacheDir, "blobs.json")
	}
	z := &Zone{repo: repo, cacheDir: cacheDir, contents: files.OpenMemo[content](memo)}
	if err := z.readHead(); err != nil {
		repo.Close()
		return nil, err
	}
	return z, nil
}

func (z *Zone) readHead() error {
	head, tree := "", git.EmptyTree
	commit, err := z.repo.Commit("HEAD")
	if err != nil && !errors.Is(err, git.ErrUnknownRevision) {
		// Ctrl-C ends git's reader too, and a commit can only be taken back with a new one.
		commit, err = z.repo.Commit("HEAD")
	}
	if err == nil {
		head, tree = commit.Hash.String(), commit.TreeHash.String()
	} else if !errors.Is(err, git.ErrUnknownRevision) {
		return err
	}
	z.mu.Lock()
	defer z.mu.Unlock()
	z.head, z.tree = head, z.repo.Tree(tree)
	return nil
}

// Head is the id of the DLZ's commit, or "" before the first.
func (z *Zone) Head() string {
	z.mu.Lock()
	defer z.mu.Unlock()
	return z.head
}

func (z *Zone) headTree() *git.Tree {
	z.mu.Lock()
	defer z.mu.Unlock()
	return z.tree
}

// Dir is the top of the DLZ's work tree, or the repository itself if it is bare.
func (z *Zone) Dir() string { return z.repo.Dir }

func (z *Zone) onDisk(name string) string { return filepath.Join(z.repo.Dir, filepath.FromSlash(name)) }

// Close saves the remembered hashes and releases the repository.
func (z *Zone) Close() {
	if _, err := os.Stat(z.cacheDir); err == nil {
		z.contents.Save()
	}
	z.repo.Close()
}

// List returns the deliveries under a folder at HEAD, relative to it and sorted.
// The top is "" or ".". An absent folder has none.
func (z *Zone) List(folder string) ([]string, error) {
	folder = path.Clean(folder)
	entries, err := z.headTree().Files(folder)
	var names []string
	for _, entry := range entries {
		if isDelivery(entry) {
			names = append(names, strings.TrimPrefix(entry.Path, folder+"/"))
		}
	}
	slices.Sort(names)
	return names, err
}

// Holds reports whether HEAD has a file, and no link or folder, at a path.
func (z *Zone) Holds(name string) bool {
	entry, err := entryAt(z.headTree(), name)
	return err == nil && entry.IsRegular()
}

// Obscured reports whether HEAD has a delivery that the work tree does not show as
// it is: it is not checked out, or is an LFS pointer, or has other line endings.
func (z *Zone) Obscured(ctx context.Context, name string) bool {
	entry, _ := entryAt(z.headTree(), name) // what cannot be read is not there
	if !isDelivery(entry) {
		return false
	}
	if _, err := os.Lstat(z.onDisk(name)); err != nil {
		return true
	}
	shown, err := fileContent(z.onDisk(name))
	if err != nil {
		return false
	}
	same, _ := z.holds(ctx, entry, shown.SHA256)
	if same {
		return shown.LFS
	}
	return z.pinnedEnding(ctx, entry.ID, shown.SHA256) != ""
}

func isDelivery(entry git.Entry) bool {
	return entry.IsRegular() && !isHousekeeping(entry.Path) && !isLockFile(entry.Path) && !isTombstone(entry.Path)
}

// isHousekeeping reports whether a file is about the repository itself, and so free to change.
func isHousekeeping(name string) bool {
	switch path.Base(name) {
	case ".gitattributes", ".gitignore", ".gitkeep", ".DS_Store":
		return true
	}
	switch strings.ToLower(name) {
	case "readme", "readme.md", "readme.txt", "readme.rst", ".lfsconfig", ".pre-commit-config.yaml", "lefthook.yml":
		return true
	}
	return strings.HasPrefix(name, ".github/")
}

// isLockFile reports whether a file is the one that Excel keeps beside an open workbook.
func isLockFile(name string) bool { return strings.HasPrefix(path.Base(name), "~$") }

// entryAt finds a path. The entry for one that is absent has no ID.
func entryAt(tree *git.Tree, name string) (git.Entry, error) {
	entry, err := tree.Entry(name)
	if errors.Is(err, fs.ErrNotExist) {
		return git.Entry{Path: name}, nil
	}
	return entry, err
}

// advice spells a git command in the DLZ, to be pasted into a shell.
func (z *Zone) advice(args ...string) string {
	dir := z.Dir()
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, dir); err == nil && len(relative) < len(dir) {
			dir = relative
		}
	}
	if dir != "." {
		args = append([]string{"-C", dir}, args...)
	}
	return "`git " + ui.Shell(args...) + "`"
}
