package tenant

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
)

// SharedSIS is the URL of the database that holds the SIS, or "" where the SIS is a file. It may have a password in it.
func (t *Tenant) SharedSIS(ctx context.Context) string { return t.setting(ctx, "JIN_SIS", "jin.sis") }

// ReleaseStore says where releases go, or is "" for GitHub.
func (t *Tenant) ReleaseStore(ctx context.Context) string {
	return t.setting(ctx, "JIN_STORE", "jin.store")
}

func (t *Tenant) setting(ctx context.Context, variable, key string) string {
	return strings.TrimSpace(cmp.Or(os.Getenv(variable), t.Repo.Config(ctx, key)))
}

// OpensSharedSIS reports whether a variable can hold a shared SIS's credentials, or lead to them.
func OpensSharedSIS(variable string) bool {
	return slices.Contains([]string{
		"JIN_SIS", "PGPASSWORD", "PGPASSFILE", "PGSSLKEY", "PGSSLPASSWORD", "PGSERVICE", "PGSERVICEFILE",
	}, variable)
}
