package notes

import (
	"context"
	"errors"
	"os"

	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/tenant"
)

// SISPath is where a clone's own SIS is.
func SISPath(t *tenant.Tenant) string { return t.StatePath("sis.duckdb") }

// WithSIS opens a tenant's SIS for the length of one operation. Others wait meanwhile, so it must be short.
func WithSIS(ctx context.Context, t *tenant.Tenant, operate func(*sis.Store) error) error {
	return withSISAt(ctx, t, t.SharedSIS(ctx), operate)
}

// CheckSIS fails if the tenant's SIS cannot be used now.
func CheckSIS(ctx context.Context, t *tenant.Tenant) error {
	return WithSIS(ctx, t, func(*sis.Store) error { return nil })
}

// withSISAt opens the shared SIS at an address, or the clone's own for "".
func withSISAt(ctx context.Context, t *tenant.Tenant, address string, operate func(*sis.Store) error) error {
	if err := requireAFS(t); err != nil {
		return err
	}
	if address != "" {
		return withSharedSIS(ctx, t, address, operate)
	}
	store, err := sis.Open(ctx, SISPath(t))
	if err != nil {
		return err
	}
	return operateAndClose(store, operate)
}

func operateAndClose(store *sis.Store, operate func(*sis.Store) error) (err error) {
	defer func() { err = errors.Join(err, store.Close()) }()
	return operate(store)
}

// requireAFS keeps a note from being typed into a repository where nobody would look for it, such as the DLZ.
func requireAFS(t *tenant.Tenant) error {
	if _, err := os.Stat(SISPath(t)); err == nil || rule.HasContract(os.DirFS(t.Repo.Dir)) {
		return nil
	}
	return diag.Errorf(diag.InputMissing, "this repository has no pipeline.yml, so it is not an AFS").
		WithHint("go to the tenant's afs folder, or create one with `git jin init DIR`")
}
