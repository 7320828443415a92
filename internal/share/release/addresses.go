package release

import (
	"context"
	"path"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/github"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/tenant"
)

var actionAddress = lazy.Regexp(`^([\w.-]+(/[\w.-]+)+@[\w./+-]+|\./[\w./-]*)$`)

// IsAction reports whether text can stand after uses: in a workflow.
func IsAction(text string) bool { return actionAddress().MatchString(text) }

// DLZRepository is the DLZ's OWNER/NAME by the contract or by its own remote, or "".
func DLZRepository(ctx context.Context, t *tenant.Tenant, c *afs.Contract) string {
	remote := github.ParseRemote(c.DLZ.URL)
	if strings.HasPrefix(c.DLZ.URL, "../") {
		own := RemoteOf(ctx, t.Repo, "origin")
		remote = github.ParseRemote(own.Site + "/" + path.Join(own.Repository, c.DLZ.URL))
	}
	if remote.Site != "" {
		return remote.Repository
	}
	return RepositoryAt(ctx, t.DLZPath(ctx, c))
}

// RepositoryAt is the OWNER/NAME of the clone in dir by its remote, or "".
func RepositoryAt(ctx context.Context, dir string) string {
	if dir == "" {
		return ""
	}
	repo, err := git.OpenOther(ctx, dir)
	if err != nil {
		return ""
	}
	defer repo.Close()
	remote := RemoteOf(ctx, repo, "origin")
	if remote.Site == "" {
		return ""
	}
	return remote.Repository
}
