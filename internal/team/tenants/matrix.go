package tenants

import (
	"bytes"
	"context"
	_ "embed" // for the workflow
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/github"
	"github.com/git-jin/git-jin/internal/tenant"
)

// MatrixPath is the workflow that builds and releases all tenants.
const MatrixPath = ".github/workflows/jin-tenants.yml"

// mostJobs is GitHub's limit for a matrix.
const mostJobs = 256

//go:embed matrix.yml
var matrixText string

// Job is a tenant's two repositories on GitHub, each as OWNER/NAME.
type Job struct {
	AFS string `json:"afs"`
	DLZ string `json:"dlz"`
}

// Jobs finds each tenant's repositories. A tenant that the matrix cannot build has an error.
func (g *Group) Jobs(ctx context.Context) []Outcome[Job] {
	return eachOpen(ctx, g, func(t *tenant.Tenant) (*Job, error) {
		c, err := afs.Load(os.DirFS(t.Repo.Dir))
		if err != nil {
			return nil, err
		}
		origin := release.RemoteOf(ctx, t.Repo, "origin")
		job := &Job{AFS: origin.Repository, DLZ: release.DLZRepository(ctx, t, c)}
		switch {
		case origin.Site == "" || !github.IsRepository(job.AFS):
			return nil, diag.Errorf(diag.InputMissing, "the AFS has no remote origin on GitHub").
				WithHint("add it with `git remote add origin URL`, and push")
		case !github.IsRepository(job.DLZ):
			return nil, diag.Errorf(diag.InputMissing, "the DLZ's address on GitHub is not known").
				WithHint("set dlz.url in the contract, or give the DLZ a remote origin")
		case c.Seams != nil && len(c.Seams.Reads) > 0:
			return nil, diag.Errorf(diag.InputMissing, "it reads a seam, and the matrix checks out no third repository").
				WithHint("give it its own workflow with `git jin ci init`, and leave it out here with --skip")
		case !slices.Contains([]string{"", release.OnGitHub}, strings.ToLower(t.ReleaseStore(ctx))):
			return nil, diag.Errorf(diag.InputMissing, "it releases to a store, and the matrix only to GitHub").
				WithHint("give it its own workflow with `git jin ci init`, and leave it out here with --skip")
		}
		if _, err := release.PolicyOf(c, false); err != nil {
			t.UI.Notify("release", "it releases nothing until you run `git jin ci init --release NAMES` in it")
		}
		return job, nil
	})
}

// WriteMatrix writes the workflow into the work tree at dir, and reports whether that changed it.
// It replaces one that differs only with force.
func WriteMatrix(dir, uses string, jobs []Job, force bool) (changed bool, err error) {
	// Two clones of one tenant are one job.
	jobs = slices.SortedStableFunc(slices.Values(jobs), func(a, b Job) int { return strings.Compare(a.AFS, b.AFS) })
	jobs = slices.CompactFunc(jobs, func(a, b Job) bool { return a.AFS == b.AFS })
	if len(jobs) > mostJobs {
		return false, diag.Errorf(diag.LimitExceeded, "a matrix has at most %d jobs, not %d", mostJobs, len(jobs)).
			WithHint("share the tenants out over several repositories, with --only or --skip")
	}
	workflow, err := template.New("matrix").Delims("<<", ">>").Parse(matrixText)
	if err != nil {
		return false, err
	}
	var text bytes.Buffer
	err = workflow.Execute(&text, struct {
		Uses  string
		Local bool
		Rows  []Job
	}{uses, strings.HasPrefix(uses, "./"), jobs})
	if err != nil {
		return false, err
	}
	path := filepath.Join(dir, MatrixPath)
	old, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil, bytes.Equal(old, text.Bytes()):
		return false, err
	case !force:
		return false, diag.Errorf(diag.Conflict, "there is a workflow already, and it differs").At(MatrixPath, 0).
			WithHint("replace it with --force")
	}
	return true, files.Write(path, text.Bytes())
}
