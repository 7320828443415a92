package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// Setting is one value in git's configuration.
type Setting struct{ Key, Value string }

// config remembers the configuration until we change it.
type config struct {
	mu       sync.Mutex
	settings []Setting
}

// Settings lists the configuration from all of git's files, in the order in which git reads it.
func (r *Repo) Settings(ctx context.Context) ([]Setting, error) {
	r.config.mu.Lock()
	defer r.config.mu.Unlock()
	if r.config.settings != nil {
		return r.config.settings, nil
	}
	entries, err := r.command("config", "--list", "-z").fields(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		key, value, found := strings.Cut(entry, "\n")
		if !found {
			value = "true"
		}
		r.config.settings = append(r.config.settings, Setting{key, value})
	}
	return r.config.settings, nil
}

// Config returns the last value of a key, or "".
func (r *Repo) Config(ctx context.Context, key string) string {
	settings, _ := r.Settings(ctx) // a broken configuration has already failed Open
	for _, setting := range slices.Backward(settings) {
		if strings.EqualFold(setting.Key, key) {
			return setting.Value
		}
	}
	return ""
}

// ConfigBool reads a key in any of git's spellings of a boolean.
func (r *Repo) ConfigBool(ctx context.Context, key string, unset bool) bool {
	switch strings.ToLower(r.Config(ctx, key)) {
	case "":
		return unset
	case "false", "no", "off", "0":
		return false
	}
	return true
}

// SetConfig gives a key one value in the repository's own configuration.
func (r *Repo) SetConfig(ctx context.Context, key, value string) error {
	return r.changeConfig(ctx, "--replace-all", key, value)
}

// UnsetConfig removes a key from the repository's own configuration, if it is there.
func (r *Repo) UnsetConfig(ctx context.Context, key string) error {
	const notSet = 5
	if err := r.changeConfig(ctx, "--unset-all", key); !exited(err, notSet) {
		return err
	}
	return nil
}

func (r *Repo) changeConfig(ctx context.Context, args ...string) error {
	r.config.mu.Lock()
	defer r.config.mu.Unlock()
	r.config.settings = nil
	return r.command("config", "--local").with(args...).do(ctx)
}

// Identity is the author whom the user has configured. Either part is empty where it is not set.
func (r *Repo) Identity(ctx context.Context) (name, email string) {
	name = cmp.Or(r.getenv("GIT_AUTHOR_NAME"), r.Config(ctx, "author.name"), r.Config(ctx, "user.name"))
	email = cmp.Or(r.getenv("GIT_AUTHOR_EMAIL"), r.Config(ctx, "author.email"), r.Config(ctx, "user.email"))
	return name, email
}

// IdentityOr is a NewCommit.Env that fills in what the user has not configured of the author and the committer.
func (r *Repo) IdentityOr(ctx context.Context, name, email string) []string {
	ownName, ownEmail := r.Identity(ctx)
	name, email = cmp.Or(ownName, name), cmp.Or(ownEmail, email)
	return append(Author(name, email),
		"GIT_COMMITTER_NAME="+cmp.Or(os.Getenv("GIT_COMMITTER_NAME"), r.Config(ctx, "committer.name"), name),
		"GIT_COMMITTER_EMAIL="+cmp.Or(os.Getenv("GIT_COMMITTER_EMAIL"), r.Config(ctx, "committer.email"), email))
}

// Signature is the "Name <address>" that git would record as the author, with its own guesses.
// It is "" if git would refuse to commit for lack of an author or a committer.
func (r *Repo) Signature(ctx context.Context) (string, error) {
	author, err := r.run(ctx, "var", "GIT_AUTHOR_IDENT")
	if err == nil {
		_, err = r.run(ctx, "var", "GIT_COMMITTER_IDENT")
	}
	if exited(err, 128) {
		return "", nil
	}
	return author[:strings.LastIndex(author, ">")+1], err
}

// HooksDir is the folder in which git looks for hooks.
func (r *Repo) HooksDir(ctx context.Context) (string, error) {
	dir, err := r.run(ctx, "rev-parse", "--git-path", "hooks")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.Dir, dir)
	}
	return dir, err
}

var hookEventKey = lazy.Regexp(`^hook\.(.+)\.event$`)

// withoutHooks prepares a run of git that starts no hook, whether it is a file or is set in the configuration.
func (r *Repo) withoutHooks(ctx context.Context, args ...string) *command {
	c := r.command("-c", "core.hooksPath="+os.DevNull)
	settings, _ := r.Settings(ctx) // a broken configuration fails the command too
	for _, setting := range settings {
		if hookEventKey().MatchString(setting.Key) {
			c.with("-c", strings.TrimSuffix(setting.Key, ".event")+".enabled=false")
		}
	}
	return c.with(args...)
}
