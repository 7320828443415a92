package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/git-jin/git-jin/internal/sys/version"
)

// TestReleasedTenantsOpen runs each script of testdata/released on what each release wrote.
func TestReleasedTenantsOpen(t *testing.T) {
	t.Parallel()
	released, err := filepath.Abs(projectPath("testdata", "released"))
	if err != nil {
		t.Fatal(err)
	}
	scripts, err := filepath.Glob(filepath.Join(released, "*.txt"))
	if err != nil {
		t.Fatal(err)
	}
	if len(scriptsFor(filepath.Join(released, version.Release), scripts)) != len(scripts) {
		t.Fatalf("a fixture of %s is missing; run `make fixture`", version.Release)
	}
	folders, err := filepath.Glob(filepath.Join(released, "[0-9]*"))
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			testscript.Run(t, testscript.Params{
				Files: scriptsFor(folder, scripts),
				Cmds:  scriptCommands,
				Setup: func(env *testscript.Env) error {
					env.Setenv("FIXTURES", folder)
					env.Setenv("RELEASE", filepath.Base(folder))
					return setUpScript(env)
				},
			})
		})
	}
}

// scriptsFor leaves out the scripts that a release has no fixture for, since their formats came later.
func scriptsFor(folder string, scripts []string) []string {
	return slices.DeleteFunc(slices.Clone(scripts), func(script string) bool {
		_, err := os.Stat(filepath.Join(folder, strings.TrimSuffix(filepath.Base(script), ".txt")+".tar.gz"))
		return err != nil
	})
}
