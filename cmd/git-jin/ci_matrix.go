package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/git-jin/git-jin/ghaction"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/team/tenants"
)

// wantsMatrix is true with a flag of the matrix, and in a repository that is no tenant while some are listed.
func (c *call) wantsMatrix() bool {
	if c.flags.Bool("tenants") || c.flags.IsSet("only") || c.flags.IsSet("skip") {
		return true
	}
	listed, _ := git.Values(c.ctx, tenants.Setting) // opening the tenant reports a broken configuration
	if len(listed) == 0 {
		return false
	}
	repo, err := git.Open(c.ctx, ".")
	if err != nil {
		return false
	}
	defer repo.Close()
	_, err = os.Stat(filepath.Join(repo.Dir, "pipeline.yml"))
	return errors.Is(err, fs.ErrNotExist)
}

func runCIMatrix(c *call) error {
	for _, flag := range []string{"release", "public", "dlz", "branch", "store", "sis"} {
		if c.flags.IsSet(flag) {
			return c.usage("--%s is for one tenant's workflow, and not for the matrix of all", flag)
		}
	}
	uses := c.flags.String("uses")
	if !release.IsAction(uses) {
		return c.usage("--uses must say where the action is, as in OWNER/REPO/ghaction@REF")
	}
	repo, err := git.Open(c.ctx, ".")
	if errors.Is(err, git.ErrNotRepo) {
		return diag.Errorf(diag.InputMissing, "this folder is in no git repository").
			WithHint("run this in the repository that is to hold the workflow")
	} else if err != nil {
		return err
	}
	defer repo.Close()
	group, err := c.tenantGroup()
	if err != nil {
		return err
	}
	outcomes := group.Jobs(c.ctx)
	if err := tenantFaults(c, outcomes); err != nil {
		return err
	}
	var jobs []tenants.Job
	for _, o := range outcomes {
		jobs = append(jobs, *o.Result)
	}
	changed, err := tenants.WriteMatrix(repo.Dir, uses, jobs, c.flags.Bool("force"))
	if err != nil {
		return err
	}
	done := ghaction.Written{Workflow: tenants.MatrixPath, Changed: []string{}, ToDo: []string{
		"On GitHub, add the secret AFS_TOKEN: a token that may write to each AFS.",
		"Add the secret DLZ_TOKEN: a token that may read each DLZ.",
		"Keep this repository private: its logs show the totals of every tenant's released tables.",
	}}
	if changed {
		done.Changed = append(done.Changed, done.Workflow)
	}
	c.showWritten(done, "says")
	return nil
}
