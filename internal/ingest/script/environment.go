package script

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/tenant"
)

// ours are the variables that hold a credential of ours, or git settings that can.
var ours = []string{
	"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "DLZ_TOKEN", "JIN_*TOKEN",
	"INPUT_*TOKEN", "ACTIONS_*TOKEN*", "GIT_CONFIG_KEY_*", "GIT_CONFIG_VALUE_*", "JIN_STORE",
}

// environment is what a script inherits. The variables of PostgreSQL and AWS are ours only where the tenant uses
// such a server; elsewhere they may be what a script fetches with.
func environment(ctx context.Context, t *tenant.Tenant, dir string) []string {
	hasSIS := t.SharedSIS(ctx) != ""
	hasBucket := strings.HasPrefix(strings.ToLower(t.ReleaseStore(ctx)), "s3:")
	kept := slices.DeleteFunc(git.CleanEnv(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		if hasSIS && tenant.OpensSharedSIS(name) || hasBucket && strings.HasPrefix(name, "AWS_") {
			return true
		}
		return slices.ContainsFunc(ours, func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		})
	})
	return append(kept, "PWD="+dir)
}
