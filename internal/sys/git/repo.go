// Package git is the only code that starts git. It knows nothing of tenants.
// Callers get typed operations, and never spell git's flags.
//
// Opening a repository, the index, refs and large blobs go through the git
// binary, because only git itself is right about linked worktrees, partial
// clones and the temporary index of `commit -a`. Commits and trees are decoded
// by go-git from one `git cat-file --batch` process.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
)

// ErrNotRepo is wrapped by the error for a folder that is no repository.
var ErrNotRepo = errors.New("not a git repository")

// Repo is an open repository. It is safe for concurrent use.
type Repo struct {
	// Dir is the top of the work tree, or GitDir if the repository is bare.
	Dir string
	// GitDir belongs to this worktree; CommonDir is shared by all of them.
	GitDir, CommonDir string
	Bare, Shallow     bool

	env     []string
	objects *objects
	config  *config
	// tracking is held while a fetch or a push runs.
	tracking chan struct{}
	// mainDir is set in a Scratch, whose relative paths start where its owner's do.
	mainDir string
}

// Open opens the repository that holds dir. It obeys git's environment, so in
// a hook it sees the index that is being committed.
func Open(ctx context.Context, dir string) (*Repo, error) {
	env := os.Environ()
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"} {
		// Git runs at the top of the work tree, where a relative value would mean something else.
		if value := os.Getenv(name); value != "" {
			abs, err := filepath.Abs(value)
			if err != nil {
				return nil, err
			}
			env = append(env, name+"="+abs)
		}
	}
	return open(ctx, dir, env)
}

// OpenOther opens the repository at exactly dir, whatever repository the
// environment names or dir lies in.
func OpenOther(ctx context.Context, dir string) (*Repo, error) {
	resolved, err := filepath.EvalSymlinks(dir)
	if err == nil {
		resolved, err = filepath.Abs(resolved)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, ErrNotRepo)
	}
	env := CleanEnv()
	if exists(filepath.Join(resolved, "HEAD")) { // it looks bare
		if err := refuseEmbedded(ctx, resolved); err != nil {
			return nil, err
		}
		// Naming the folder in GIT_DIR would do too, but would also skip git's check of its owner.
		env = append(env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.bareRepository", "GIT_CONFIG_VALUE_0=all")
	}
	r, err := open(ctx, resolved, env)
	if err == nil && !files.Same(r.Dir, resolved) && !files.Same(r.GitDir, resolved) {
		return nil, fmt.Errorf("%s: %w", dir, ErrNotRepo)
	}
	return r, err
}

// refuseEmbedded guards what safe.bareRepository is for: a bare repository that came
// as files of another one brings its own configuration, which can run programs.
func refuseEmbedded(ctx context.Context, dir string) error {
	if exists(filepath.Join(dir, ".git")) {
		return nil
	}
	// Git fails here if the folder lies in no repository, and then nothing tracks it.
	tracked, _ := outside("-C", filepath.Dir(dir), "--literal-pathspecs", "ls-files", "--", filepath.Base(dir)).output(ctx)
	if len(tracked) == 0 {
		return nil
	}
	return diag.Errorf(diag.ForbiddenIO, "%s is a repository whose files another repository tracks", dir).
		WithHint("clone it to a folder of its own, and name that folder")
}

// Init creates a repository on the branch main.
func Init(ctx context.Context, dir string) (*Repo, error) {
	create := outside("init", "--quiet", "--initial-branch=main", "--object-format=sha1", "--", dir)
	if err := create.do(ctx); err != nil {
		return nil, err
	}
	return OpenOther(ctx, dir)
}

func open(ctx context.Context, dir string, env []string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	r := &Repo{Dir: dir, env: env, config: &config{}, tracking: make(chan struct{}, 1)}
	r.objects = &objects{repo: r}
	// --show-toplevel comes last: where there is no work tree it fails, after the rest is printed.
	out, err := r.command("rev-parse", "--show-object-format", "--is-bare-repository", "--is-shallow-repository",
		"--absolute-git-dir", "--git-common-dir", "--show-toplevel").withEnv("LC_ALL=C").output(ctx)
	lines := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if len(lines) < 5 {
		if failure, ok := errors.AsType[*Failure](err); ok && strings.Contains(failure.Stderr, "not a git repository") {
			return nil, fmt.Errorf("%s: %w", dir, ErrNotRepo)
		}
		return nil, err
	}
	if lines[0] != "sha1" {
		return nil, diag.Errorf(diag.StorageUnavailable, "%s uses git's %s object format, which is not supported", dir, lines[0]).
			WithHint("create the repository with `git init --object-format=sha1`")
	}
	r.Bare, r.Shallow, r.GitDir, r.CommonDir = lines[1] == "true", lines[2] == "true", lines[3], lines[4]
	if !filepath.IsAbs(r.CommonDir) {
		// Git's answer is relative to the folder as the kernel sees it, with links resolved.
		if dir, err = filepath.EvalSymlinks(dir); err != nil {
			return nil, err
		}
		r.CommonDir = filepath.Join(dir, r.CommonDir)
	}
	r.Dir = r.GitDir
	if len(lines) > 5 {
		r.Dir = lines[5]
	}
	return r, nil
}

// Close ends the repository's background process.
func (r *Repo) Close() { r.objects.close() }

// MainDir is the top of the main worktree, which differs from Dir in a linked one.
func (r *Repo) MainDir() string {
	if r.GitDir == r.CommonDir {
		return cmp.Or(r.mainDir, r.Dir)
	}
	return strings.TrimSuffix(r.CommonDir, string(filepath.Separator)+".git")
}

// HasWorkTree is false for a bare repository, and for one that was opened by its .git folder.
func (r *Repo) HasWorkTree() bool { return r.Dir != r.GitDir }

// Prefix is the path of a folder from the top of the work tree. It is "" for the top, and for a folder outside.
func (r *Repo) Prefix(ctx context.Context, dir string) string {
	prefix, _ := r.run(ctx, "-C", dir, "rev-parse", "--show-prefix")
	return prefix
}

// WithEnv is a handle on the same repository whose commands, and their hooks, also get these NAME=value entries.
// It need not be closed.
func (r *Repo) WithEnv(entries ...string) *Repo {
	other := *r
	other.env = slices.Concat(r.env, entries)
	return &other
}

func (r *Repo) getenv(name string) string {
	for _, entry := range slices.Backward(r.env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Short abbreviates an object id for people.
func Short(id string) string { return id[:min(7, len(id))] }
