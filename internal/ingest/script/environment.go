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
	"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "DLZ_TOKEN", "JIN_*TOKEN", "INPUT_*TOKEN",
	"ACTIONS_*TOKEN*", "GIT_CONFIG_KEY_*", "GIT_CONFIG_VALUE_*", "JIN_SIS", "JIN_STORE",
}

// withheld gives the patterns of the variables that no script gets. Those of PostgreSQL and AWS are ours only where
// the tenant uses such a server; elsewhere they may be what a script fetches with.
func withheld(ctx context.Context, t *tenant.Tenant) []string {
	patterns := slices.Clone(ours)
	if t.SharedSIS(ctx) != "" {
		patterns = append(patterns, "PGPASS*", "PGSSLKEY", "PGSSLPASSWORD", "PGSERVICE*")
	}
	if strings.HasPrefix(strings.ToLower(t.ReleaseStore(ctx)), "s3:") {
		patterns = append(patterns, "AWS_*")
	}
	return patterns
}

func environment(dir string, withheld []string) []string {
	kept := slices.DeleteFunc(git.CleanEnv(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(withheld, func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		})
	})
	return append(kept, "PWD="+dir)
}
