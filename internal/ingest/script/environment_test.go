package script

import (
	"slices"
	"testing"

	"github.com/git-jin/git-jin/internal/sys/git/gittest"
	"github.com/git-jin/git-jin/internal/tenant"
)

func TestEnvironmentWithholdsOurCredentialsAndRepository(t *testing.T) {
	gittest.Isolate()
	clone := &tenant.Tenant{Repo: gittest.New(t, t.TempDir()).Repo}
	check := func(passed map[string]bool) {
		t.Helper()
		for name := range passed {
			t.Setenv(name, "x")
		}
		env := environment(t.Context(), clone, "/scripts")
		for name, want := range passed {
			got := slices.Contains(env, name+"=x")
			if got != want {
				t.Errorf("%s is passed on: %v, want %v", name, got, want)
			}
		}
	}
	check(map[string]bool{
		"GITHUB_TOKEN": false, "GH_TOKEN": false, "INPUT_DLZ-TOKEN": false, "ACTIONS_ID_TOKEN_REQUEST_URL": false,
		"GIT_CONFIG_VALUE_0": false, "GIT_DIR": false, "GIT_INDEX_FILE": false,
		"SUPPLIER_TOKEN": true, "GITHUB_REPOSITORY": true, "PGPASSWORD": true, "AWS_SECRET_ACCESS_KEY": true,
	})
	t.Setenv("JIN_STORE", "s3://bucket/prefix")
	check(map[string]bool{"JIN_SIS": false, "PGPASSWORD": false, "AWS_SECRET_ACCESS_KEY": false, "PGP_KEY": true})
}
