package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/files"
)

// scratchBranch is the one branch of a Scratch.
const scratchBranch = "jin-scratch"

// Scratch is a clone in which to prepare one commit for a branch of another repository, or of that one's remote.
// It borrows the other's objects and configuration, runs no hook, and changes nothing outside its folder until Deliver.
type Scratch struct {
	*Repo
	// Base is the commit of the target on which the work is done.
	Base string

	owner  *Repo
	target Target
}

// Target is the branch that a Scratch works for. With no Remote, it is the owner's checked-out branch.
type Target struct{ Remote, Branch string }

// NewScratch makes a Scratch in dir, with no commit yet. The settings hold over the owner's. Close it.
func (r *Repo) NewScratch(ctx context.Context, dir string, bare bool, to Target, own ...Setting) (*Scratch, error) {
	gitDir := filepath.Join(dir, ".git")
	create := outside("init", "--quiet", "--template=", "--object-format=sha1", "--initial-branch="+scratchBranch)
	if bare {
		gitDir = dir
		create.with("--bare")
	}
	if err := create.with("--", dir).do(ctx); err != nil {
		return nil, err
	}
	if err := r.lendTo(gitDir, append(r.scratchSettings(ctx, gitDir, bare, to.Remote), own...)); err != nil {
		return nil, err
	}
	repo, err := OpenOther(ctx, dir)
	if err != nil {
		return nil, err
	}
	repo.mainDir = r.MainDir()
	return &Scratch{Repo: repo.WithoutPrompts().WithEnv("GIT_LFS_SKIP_SMUDGE=1"), owner: r, target: to}, nil
}

// scratchSettings take in the repository's own, and undo those that speak of its folders.
func (r *Repo) scratchSettings(ctx context.Context, gitDir string, bare bool, remote string) []Setting {
	settings := []Setting{
		{"include.path", filepath.Join(r.CommonDir, "config")},
		{"core.bare", fmt.Sprint(bare)}, {"core.hooksPath", os.DevNull}, {"core.sparseCheckout", "false"},
		{"core.fsmonitor", "false"}, {"gc.auto", "0"}, {"maintenance.auto", "false"}, {"commit.gpgSign", "false"},
		{"lfs.storage", filepath.Join(gitDir, "lfs")},
	}
	if remote == "" {
		return settings
	}
	for _, key := range []string{".url", ".pushurl"} {
		address := r.Config(ctx, "remote."+remote+key)
		folder := filepath.Join(r.Dir, address)
		if address != "" && !filepath.IsAbs(address) && (exists(folder) || exists(folder+".git")) {
			settings = append(settings, Setting{"url." + folder + ".insteadOf", address})
		}
	}
	return append(settings, Setting{"remote." + remote + ".mirror", "false"})
}

// lendTo lets a new repository read this one's objects, and gives it the settings.
func (r *Repo) lendTo(gitDir string, settings []Setting) error {
	config, err := os.ReadFile(filepath.Join(gitDir, "config"))
	if err != nil {
		return err
	}
	for _, setting := range settings {
		config = append(config, setting.spell()...)
	}
	lent := map[string][]byte{"config": config, "objects/info/alternates": []byte(r.CommonDir + "/objects\n")}
	for _, name := range []string{"shallow", "info/attributes"} {
		if content, err := os.ReadFile(filepath.Join(r.CommonDir, name)); err == nil {
			lent[name] = content
		}
	}
	for name, content := range lent {
		path := filepath.Join(gitDir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// spell writes a setting as a configuration file has it.
func (s Setting) spell() string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	section, name, _ := strings.Cut(s.Key, ".")
	if at := strings.LastIndex(name, "."); at >= 0 {
		section, name = section+` "`+escape(name[:at])+`"`, name[at+1:]
	}
	return fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, name, escape(s.Value))
}

// Tip finds out at which commit the target is now. It is "" if there is no such branch.
func (s *Scratch) Tip(ctx context.Context) (string, error) {
	branch := "refs/heads/" + s.target.Branch
	if s.target.Remote == "" {
		return s.owner.Lookup(branch)
	}
	tracking := "refs/remotes/" + s.target.Remote + "/" + s.target.Branch
	// A pattern may match nothing, where a plain name that the remote lacks would be an error.
	if err := s.Fetch(ctx, s.target.Remote, "+"+branch+"*:"+tracking+"*"); err != nil {
		return "", err
	}
	return s.Lookup(tracking)
}

// StartAt drops all work, and checks out a commit as the Base.
func (s *Scratch) StartAt(ctx context.Context, commit string) error {
	s.Base = commit
	return s.moveTo(ctx, commit)
}

func (s *Scratch) moveTo(ctx context.Context, commit string) error {
	if s.Bare {
		return s.withoutHooks(ctx, "update-ref", "HEAD", commit).do(ctx)
	}
	return s.withoutHooks(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules", commit).do(ctx)
}

// Changes lists what has been changed since the Base, committed or not: all, or what is under some paths.
func (s *Scratch) Changes(ctx context.Context, paths ...string) ([]Entry, error) {
	now := "HEAD"
	if !s.Bare {
		tree, err := s.WorkTree(ctx)
		if err != nil {
			return nil, err
		}
		now = tree.ID
	}
	differences, err := s.Diff(ctx, s.Base, now, paths...)
	var changes []Entry
	for _, d := range differences {
		changes = append(changes, d.After)
	}
	return changes, err
}

// Record makes the changes the one commit on top of the Base, and returns its id. With no changes, that is the Base.
func (s *Scratch) Record(ctx context.Context, changes []Entry, message, name, email string) (string, error) {
	if len(changes) == 0 {
		return s.Base, nil
	}
	tree, err := s.TreeAt(s.Base)
	if err == nil {
		tree, err = s.TreeChanged(ctx, tree, changes)
	}
	if err != nil {
		return "", err
	}
	commit := s.command("commit-tree", tree.ID, "-p", s.Base).withStdin(strings.NewReader(message))
	if s.owner.ConfigBool(ctx, "commit.gpgSign", false) {
		commit.with("-S")
	}
	id, err := commit.withEnv(s.owner.IdentityOr(ctx, name, email)...).withEnv(Author(name, email)...).text(ctx)
	if err != nil {
		return "", err
	}
	return id, s.moveTo(ctx, id)
}

// Probe fails where Deliver would, as far as that shows without sending anything.
func (s *Scratch) Probe(ctx context.Context) error {
	if s.target.Remote == "" {
		return nil
	}
	return s.push(ctx, "--dry-run")
}

// Deliver moves the target from the Base to the recorded commit. The error is ErrMoved if the target has moved on.
func (s *Scratch) Deliver(ctx context.Context) error {
	head, err := s.Resolve("HEAD")
	switch {
	case err != nil || head == s.Base:
		return err
	case s.target.Remote == "":
		return s.handBack(ctx, head)
	}
	if exists(s.lfsObjects(ctx)) {
		if err := s.command("lfs", "push", s.target.Remote, scratchBranch).do(ctx); err != nil {
			return err
		}
	}
	failure := s.push(ctx)
	if failure == nil {
		return nil
	}
	// Only the answer may have been lost, and a remote that loses a race may word that as a refusal.
	tip, err := s.Tip(ctx)
	switch {
	case err != nil || tip == s.Base:
		return failure
	case s.IsAncestor(ctx, head, tip):
		return nil
	}
	return ErrMoved
}

func (s *Scratch) push(ctx context.Context, flags ...string) error {
	send := s.withoutHooks(ctx, "push", "--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
	err := push(ctx, send.with(flags...).with("--", s.target.Remote, "HEAD:refs/heads/"+s.target.Branch))
	if rejection, ok := errors.AsType[*Rejection](err); ok && rejection.Behind {
		return ErrMoved
	}
	return err
}

// handBack moves the owner's branch with its files. Its other files, staged or not, stay as they are.
func (s *Scratch) handBack(ctx context.Context, commit string) error {
	w, err := s.owner.Lock(ctx)
	if err != nil {
		return err
	}
	defer w.Unlock()
	head, err := s.owner.Lookup("HEAD")
	if err != nil || head != s.Base || s.owner.Branch(ctx) != s.target.Branch {
		return cmp.Or(err, ErrMoved)
	}
	if err := errors.Join(s.handBackLFS(ctx), s.owner.Fetch(ctx, s.Dir, scratchBranch)); err != nil {
		return err
	}
	if !s.owner.HasWorkTree() {
		return w.moveHead(ctx, "git jin: fast-forward", s.Base, commit)
	}
	merge := s.owner.withoutHooks(ctx, "merge", "--quiet", "--ff-only", "--no-autostash", commit)
	return w.step(context.WithoutCancel(ctx), merge.sheltered())
}

func (s *Scratch) handBackLFS(ctx context.Context) error {
	from, to := s.lfsObjects(ctx), s.owner.lfsObjects(ctx)
	objects, _ := fs.Glob(os.DirFS(from), "*/*/*") // the pattern is sound
	for _, name := range objects {
		if exists(filepath.Join(to, name)) {
			continue
		}
		if err := files.Install(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return nil
}

// lfsObjects is the folder in which git-lfs keeps its objects.
func (r *Repo) lfsObjects(ctx context.Context) string {
	storage := cmp.Or(r.Config(ctx, "lfs.storage"), "lfs")
	if !filepath.IsAbs(storage) {
		storage = filepath.Join(r.CommonDir, storage)
	}
	return filepath.Join(storage, "objects")
}
