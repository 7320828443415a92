package scaffold

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant"
)

// notAnAddress matches what git would take for an option, or for a program to run, as in ext::COMMAND.
var notAnAddress = lazy.Regexp(`^(-|[\w+.-]*::)`)

const addressHint = "give an https:// or ssh address, or a path"

// Clone clones an AFS to dir/afs, and its DLZ beside it if withDLZ is set. An
// empty dir is made from the url. If only the DLZ fails, the AFS stays, and is
// returned with the error.
func Clone(ctx context.Context, url, dir string, withDLZ bool, reporter *ui.Reporter) (*Result, error) {
	if url == "" || notAnAddress().MatchString(url) {
		return nil, diag.Errorf(diag.Usage, "%q is no repository's address", url).WithHint(addressHint)
	}
	if dir == "" {
		dir = folderFor(url)
	}
	if entries, _ := os.ReadDir(filepath.Join(dir, "afs")); len(entries) > 0 {
		return nil, diag.Errorf(diag.Conflict, "%s is there already", filepath.Join(dir, "afs")).
			WithHint("name another folder: `git jin clone URL DIR`")
	}
	_, absent := os.Stat(dir)
	repo, err := cloneRepo(ctx, "AFS", url, filepath.Join(dir, "afs"), reporter)
	if err != nil {
		if absent != nil {
			_ = os.Remove(dir) // only while it is empty
		}
		return nil, err
	}
	defer repo.Close()
	t, err := tenant.New(ctx, repo, reporter)
	if err != nil {
		return nil, err
	}
	if !rule.HasContract(os.DirFS(repo.Dir)) {
		return nil, diag.Errorf(diag.InputMissing, "the repository cloned to %s has no pipeline.yml, so it is no AFS", tenant.Shown(repo.Dir)).
			WithHint("check that the address is not the DLZ's; to make this one an AFS, run `git jin init` in it")
	}
	result := &Result{AFS: repo.Dir, Changed: true}
	if !withDLZ {
		if err := repo.SetConfig(ctx, "jin.dlz", tenant.NoDLZ); err != nil {
			return result, err
		}
	}
	contract, err := afs.Load(os.DirFS(repo.Dir))
	if err != nil {
		return result, err
	}
	result.Tenant = contract.Tenant
	if !withDLZ {
		return result, nil
	}
	return result, cloneDLZ(ctx, t, contract, result)
}

// folderFor names a clone as git does, but after the tenant where the repository is just called afs.
func folderFor(url string) string {
	if abs, err := filepath.Abs(url); err == nil && strings.HasPrefix(url, ".") {
		url = abs
	}
	path := filepath.Clean(strings.ReplaceAll(url, ":", "/"))
	name := tenantFolder(filepath.Clean(strings.TrimSuffix(path, ".git")))
	if name == "." || name == "/" {
		return "tenant"
	}
	return name
}

func cloneRepo(ctx context.Context, store, url, dir string, reporter *ui.Reporter) (*git.Repo, error) {
	reporter.Step("Cloning the %s into %s", store, tenant.Shown(dir))
	repo, err := git.Clone(ctx, url, dir)
	if failure, ok := errors.AsType[*git.Failure](err); ok {
		return nil, diag.Errorf(diag.InputMissing, "cannot clone the %s", store).WithDetail("%s", failure.Stderr).
			WithHint("check the address, and that you may read it")
	} else if err != nil {
		return nil, err
	}
	// A remote's HEAD may name a master that was never pushed, or the journal, if that was pushed first.
	head, _ := repo.Lookup("HEAD")
	main, _ := repo.Lookup("refs/remotes/origin/main")
	branch := repo.Branch(ctx)
	if main != "" && (head == "" || branch == "" || branch == journal.Branch) {
		err = repo.Track(ctx, "origin", "main")
	}
	return repo, err
}

func cloneDLZ(ctx context.Context, t *tenant.Tenant, contract *afs.Contract, result *Result) error {
	if notAnAddress().MatchString(contract.DLZ.URL) {
		return diag.Errorf(diag.ContractInvalid, "dlz.url %q is no repository's address", contract.DLZ.URL).At(contract.Path, 0).
			WithHint(addressHint)
	}
	path, err := placeDLZ(ctx, t, contract)
	if err != nil {
		return err
	}
	repo, err := git.OpenOther(ctx, path)
	if errors.Is(err, git.ErrNotRepo) {
		url := dlzAddress(ctx, t.Repo.Config(ctx, "remote.origin.url"), contract.DLZ)
		if url == "" {
			t.UI.Notify("dlz", "%s has no dlz.url, so only the AFS was cloned", contract.Path)
			result.DLZ = path
			noteAbsentDLZ(result, t.UI)
			return nil
		}
		if repo, err = cloneRepo(ctx, "DLZ", url, path, t.UI); diag.Is(err, diag.InputMissing) {
			return diag.All(err)[0].WithHint("the AFS is cloned; clone the DLZ to %s yourself, or if you may not read deliveries, run `git config jin.dlz none` in the AFS", tenant.Shown(path))
		}
	}
	if err != nil {
		return err
	}
	repo.Close()
	result.DLZ = path
	return nil
}

// placeDLZ follows dlz.path only to a folder beside the AFS: someone else's contract may not choose where we write.
func placeDLZ(ctx context.Context, t *tenant.Tenant, contract *afs.Contract) (string, error) {
	parent := filepath.Dir(t.Repo.Dir)
	path := t.DLZPath(ctx, contract)
	if files.Same(filepath.Dir(path), parent) && !files.Same(path, t.Repo.Dir) && !strings.HasPrefix(filepath.Base(path), ".") {
		return path, nil
	}
	return filepath.Join(parent, "dlz"), t.Repo.SetConfig(ctx, "jin.dlz", "../dlz")
}

// dlzAddress is where to clone the DLZ from, or "". With no url, an AFS on this machine has its DLZ at dlz.path.
func dlzAddress(ctx context.Context, afsURL string, dlz afs.DLZ) string {
	if strings.HasPrefix(dlz.URL, "./") || strings.HasPrefix(dlz.URL, "../") {
		return relativeTo(afsURL, dlz.URL)
	}
	local := strings.TrimPrefix(afsURL, "file://")
	if dlz.URL != "" || !filepath.IsAbs(local) {
		return dlz.URL
	}
	beside := dlz.Path
	if !filepath.IsAbs(beside) {
		beside = relativeTo(local, beside)
	}
	for _, path := range []string{beside, beside + ".git"} {
		if repo, err := git.OpenOther(ctx, path); err == nil {
			repo.Close()
			return path
		}
	}
	return ""
}

// relativeTo resolves an address as git does a submodule's: ../dlz.git lies beside the repository.
func relativeTo(base, relative string) string {
	base = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(base, "/"), "/.git"), "/.") + "/"
	relative = filepath.Clean(relative)
	for strings.HasPrefix(relative, "../") {
		parent := base[:strings.LastIndexAny(base[:len(base)-1], "/:")+1]
		if parent == "" || strings.HasSuffix(parent, "://") {
			break // a relative address never leaves the host
		}
		base, relative = parent, relative[len("../"):]
	}
	return base + relative
}
