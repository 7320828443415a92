package pack

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant"
	"github.com/git-jin/git-jin/internal/tenant/packfile"
)

// The pack's refs are kept apart from the tenant's branches and tags, so that a push does not send them.
const (
	mirror   = "refs/jin/pack/"
	branches = mirror + "heads/"
	tags     = mirror + "tags/"
	// taken keeps each commit that this clone has merged with, even if the pack's history is rewritten.
	taken = "refs/jin/pack-taken/"
)

// source is a pack's repository, as it was just fetched.
type source struct {
	repo *git.Repo
	url  string
}

// isPath follows git: an address is a path unless a colon comes before any slash.
func isPath(address string) bool {
	first, _, _ := strings.Cut(address, "/")
	return !strings.Contains(first, ":")
}

// recordedAddress turns what a person typed into what pack.lock holds.
func recordedAddress(t *tenant.Tenant, address string) (string, error) {
	if strings.TrimSpace(address) == "" {
		return "", diag.Errorf(diag.Usage, "the pack's address is empty").WithHint("give its URL or its folder")
	}
	parsed, err := url.Parse(address)
	if err == nil && parsed.User != nil {
		_, hasPassword := parsed.User.Password()
		if hasPassword || strings.HasPrefix(parsed.Scheme, "http") {
			return "", diag.Errorf(diag.Usage, "the pack's address holds a login, which would be committed").
				WithHint("leave out the part before @, and let git's credential helper supply it")
		}
	}
	if !isPath(address) || filepath.IsAbs(address) || strings.HasPrefix(address, "~/") {
		return address, nil
	}
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	if err != nil {
		return "", err
	}
	relative, err := filepath.Rel(t.Repo.MainDir(), filepath.Join(here, address))
	if !isPath(relative) {
		relative = "./" + relative
	}
	return relative, err
}

// fetch brings the pack's branches and tags, and the commit that the tenant has, if it has one.
func fetch(ctx context.Context, t *tenant.Tenant, recorded string, has *packfile.Lock) (*source, error) {
	address, hint := recorded, "check the address, and that `git ls-remote` can read it"
	if has != nil {
		address = cmp.Or(t.Repo.Config(ctx, "jin.pack"), recorded)
		hint = "if it is elsewhere for this clone, run `git config jin.pack URL`; if it has moved, change url in pack.lock"
	}
	if isPath(address) && !filepath.IsAbs(address) && !strings.HasPrefix(address, "~/") {
		address = filepath.Join(t.Repo.MainDir(), address)
	}
	err := t.Repo.Mirror(ctx, address, mirror)
	if failure, failed := errors.AsType[*git.Failure](err); failed {
		cause, _, _ := strings.Cut(failure.Error(), "\n")
		return nil, diag.Errorf(diag.StorageUnavailable, "the pack at %s cannot be fetched", recorded).
			WithDetail("%s", cause).WithHint("%s", hint)
	} else if err != nil {
		return nil, err
	}
	s := &source{repo: t.Repo, url: recorded}
	if has == nil {
		return s, nil
	}
	// A server may still give out a commit that no branch holds any more.
	if s.commit(has.Commit) == "" && t.Repo.Fetch(ctx, address, has.Commit) != nil {
		return nil, cmp.Or(ctx.Err(), error(lostCommit(has)))
	}
	return s, t.Repo.Retain(ctx, taken+has.Commit, has.Commit)
}

func lostCommit(has *packfile.Lock) *diag.Error {
	return diag.Errorf(diag.InputMissing, "the pack no longer has the commit %s, which this tenant took",
		git.Short(has.Commit)).At(packfile.LockFile, 0).
		WithHint("in a clone that took it, run `git push %s %s:refs/heads/taken-%s`",
			ui.Shell(has.URL), has.Commit, git.Short(has.Commit))
}

// commit returns the id of the commit that name names, or "".
func (s *source) commit(name string) string {
	commit, err := s.repo.Commit(name)
	if err != nil {
		return ""
	}
	return commit.Hash.String()
}

var (
	shortID = lazy.Regexp(`^[0-9a-f]{4,40}$`)
	// versionTag splits v1.2-rc1 into v, 1.2 and -rc1.
	versionTag = lazy.Regexp(`^(\D*)(\d+(?:[._-]\d+)*)(.*)$`)
)

// choose finds the commit that rev names, or else the one that follows on from what the tenant has.
func (s *source) choose(ctx context.Context, rev string, has *packfile.Lock) (*packfile.Lock, error) {
	var err error
	if rev == "" && has != nil {
		rev, err = s.successor(ctx, has)
	}
	if err != nil {
		return nil, err
	}
	if rev == "HEAD" {
		rev = ""
	}
	commit, err := s.resolve(ctx, rev)
	return &packfile.Lock{URL: s.url, Rev: rev, Commit: commit}, err
}

// successor is the highest tag of the tenant's series, or its branch, or "" for the default branch.
func (s *source) successor(ctx context.Context, has *packfile.Lock) (string, error) {
	if has.Rev == "" || s.commit(branches+has.Rev) != "" {
		return has.Rev, nil
	}
	if strings.HasPrefix(has.Commit, has.Rev) && s.commit(tags+has.Rev) == "" {
		return "", nil
	}
	current := versionTag().FindStringSubmatch(has.Rev)
	if current == nil {
		return has.Rev, nil
	}
	later, err := s.repo.RefsByVersion(ctx, tags, has.Commit)
	for _, tag := range later {
		parts := versionTag().FindStringSubmatch(tag)
		if parts != nil && parts[1] == current[1] && parts[3] == "" {
			return tag, nil
		}
	}
	return has.Rev, err
}

// resolve accepts only what the pack's refs hold, because a colleague's clone has to fetch it too.
func (s *source) resolve(ctx context.Context, rev string) (string, error) {
	tagNames, tagErr := s.repo.RefsByVersion(ctx, tags, "")
	branchNames, branchErr := s.repo.RefsByVersion(ctx, branches, "")
	if err := cmp.Or(tagErr, branchErr); err != nil {
		return "", err
	}
	commit := ""
	switch {
	case rev == "" && len(branchNames) == 1:
		commit = s.commit(branches + branchNames[0])
	case rev == "":
		commit = cmp.Or(s.commit(mirror+"HEAD"), s.commit(branches+"main"))
	case slices.Contains(tagNames, rev):
		commit = s.commit(tags + rev)
	case slices.Contains(branchNames, rev):
		commit = s.commit(branches + rev)
	case shortID().MatchString(rev) && s.commit(rev) != "":
		holders, err := s.repo.RefsByVersion(ctx, mirror, s.commit(rev))
		if err != nil {
			return "", err
		}
		if len(holders) > 0 {
			commit = s.commit(rev)
		}
	}
	known := slices.Concat(tagNames, branchNames)
	switch {
	case commit != "":
		return commit, nil
	case len(known) == 0:
		return "", diag.Errorf(diag.InputMissing, "the pack at %s has no commit", s.url).
			WithHint("commit its files; a shallow clone needs `git fetch --unshallow`")
	}
	return "", diag.Errorf(diag.InputMissing, "the pack has no tag, branch or commit %q", cmp.Or(rev, "HEAD")).
		WithHint("name one of %s", ui.Some(known, 8))
}
