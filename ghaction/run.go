// Package ghaction is the GitHub Action: it writes a tenant's workflow, and is
// the one step of it that has logic. action.yml, beside it, only sets that up.
package ghaction

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/github"
	"github.com/git-jin/git-jin/internal/sys/objects"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Options are what a workflow says besides the runner's variables.
type Options struct {
	// Dir is in the AFS's checkout.
	Dir string
	// Log takes progress and workflow commands.
	Log io.Writer
	// Binary is the path of git-jin, which is started again to write a release's file.
	Binary string
	// Repository is OWNER/NAME of an AFS other than the workflow's own repository.
	Repository string
	// SampleRows shows rows of released tables, and messages that can quote a cell of any table.
	SampleRows bool
	// PartSize is the largest asset in bytes. Zero is GitHub's limit.
	PartSize int64
}

// Result is the step's outputs. What a run did not come to is empty.
type Result struct {
	Commit     string `json:"commit"`
	KLS        string `json:"kls"`
	Digest     string `json:"digest"`
	ReleaseURL string `json:"release_url"`
}

// job is one run of the step.
type job struct {
	Options
	runner *runner
	log    *ui.Reporter
	// t's reporter prints nothing unless sample rows are on, since scripts' output goes there.
	t *tenant.Tenant
	// remote is t with the token, for fetches and pushes.
	remote *tenant.Tenant
	head   *tenant.Revision
	client *github.Client
	// store is nil where releases go to GitHub.
	store objects.Store

	// rowless are faults that arise with no rows.
	rowless  diag.List
	summary  page
	warnings []string
	result   Result
}

// Run does what the runner's event asks for. It removes GitHub's tokens from the process's environment, and
// the credentials of a store and of a shared SIS. Its error is safe to print in a workflow's log.
func Run(ctx context.Context, options Options) (Result, error) {
	r, err := takeRunner()
	if err != nil {
		return Result{}, err
	}
	j := &job{Options: options, runner: r, log: ui.NewReporter(options.Log)}
	fenced(j.Log, func() { err = j.run(ctx) })
	err = errors.Join(err, j.report(err))
	for _, message := range j.warnings {
		warn(j.Log, r.redact(message))
	}
	faults := r.printable(err)
	annotate(j.Log, faults)
	return j.result, faults.Err()
}

func (j *job) run(ctx context.Context) error {
	if j.runner.eventName == "pull_request_target" {
		return diag.Errorf(diag.NotPermitted, "pull_request_target would run anyone's SQL and scripts with this repository's secrets").
			WithHint("trigger the workflow with pull_request")
	}
	// Git's processes keep the environment as it was when the tenant was opened. So it is opened once for all that
	// needs the servers' credentials, and again for all that may run a script.
	var unpublished error
	err := j.withTenant(ctx, func() (err error) {
		unpublished = j.publishEdits(ctx)
		j.runner.takeSIS(j.t.SharedSIS(ctx))
		j.store, err = release.OpenStore(ctx, j.t)
		if j.store != nil {
			j.runner.takeAWS()
		}
		return err
	})
	if err != nil {
		return errors.Join(unpublished, err)
	}
	return errors.Join(unpublished, j.withTenant(ctx, func() error {
		if j.runner.eventName == "pull_request" && j.ownRepository() {
			return j.pullRequest(ctx)
		}
		return j.branch(ctx)
	}))
}

// withTenant opens the checkout for one step.
func (j *job) withTenant(ctx context.Context, step func() error) (err error) {
	reporter := ui.NewReporter(io.Discard)
	if j.SampleRows {
		reporter = j.log
	}
	if j.t, err = tenant.Open(ctx, j.Dir, reporter); err != nil {
		return err
	}
	defer j.t.Close()
	j.remote = &tenant.Tenant{Repo: j.t.Repo.WithToken(j.runner.site, j.runner.token), Now: j.t.Now}
	defer j.remote.Close()
	defer func() {
		for _, notice := range reporter.Notices() {
			j.log.Notify(notice.Class, "%s", notice.Message)
		}
	}()
	if j.head, err = j.t.Head(); err != nil {
		return err
	}
	j.result.Commit = j.head.Commit
	return step()
}

// ownRepository reports whether the AFS is the repository that the event is about.
func (j *job) ownRepository() bool {
	return j.Repository == "" || strings.EqualFold(j.Repository, j.runner.repository)
}

func (j *job) connect() (_ *github.Client, err error) {
	switch {
	case j.client != nil:
	case j.runner.token == "":
		err = diag.Errorf(diag.PublishFailure, "GITHUB_TOKEN is not set").
			WithHint("give the action the input token, or set the variable on the step")
	default:
		if j.client, err = github.New(j.runner.api, cmp.Or(j.Repository, j.runner.repository), j.runner.token); err == nil {
			j.client.UI = j.log
		}
	}
	return j.client, err
}

// describe returns the AFS's repository. It asks GitHub only if the event lacks what enough wants.
func (j *job) describe(ctx context.Context, enough func(github.Repository) bool) (github.Repository, error) {
	if j.ownRepository() && enough(j.runner.event.Repository) {
		return j.runner.event.Repository, nil
	}
	client, err := j.connect()
	if err != nil {
		return github.Repository{}, err
	}
	return client.Describe(ctx)
}

// isPublic is true unless GitHub says that it is not.
func (j *job) isPublic(ctx context.Context) (bool, error) {
	repository, err := j.describe(ctx, func(r github.Repository) bool {
		_, known := r.Public()
		return known
	})
	public, _ := repository.Public()
	return public, err
}

// contract loads HEAD's contract, and validates its roles.
func (j *job) contract() (*afs.Contract, error) {
	c, err := afs.Load(j.head.Tree)
	_, rolesErr := afs.LoadRoles(j.head.Tree)
	return c, errors.Join(err, rolesErr)
}

// fetch gets commits that the checkout lacks, with all their history.
func (j *job) fetch(ctx context.Context, commits ...string) error {
	return j.remote.Repo.FetchHistory(ctx, "origin", commits...)
}

// warn notes what went wrong without failing the job.
func (j *job) warn(what string, err error) {
	message := what + ": " + err.Error()
	j.warnings = append(j.warnings, message)
	j.summary.say("**Warning:** %s", j.runner.redact(message))
}

// outcome is the summary, with the faults that ended the run.
func (j *job) outcome(failure error) page {
	var p page
	title := "git jin"
	if j.head != nil {
		title += " at " + git.Short(j.head.Commit)
	}
	if failure == nil {
		p.say("## %s", title)
	} else {
		p.say("## %s failed", title)
		p.faults(j.runner.printable(failure))
	}
	return append(p, j.summary...)
}

func (j *job) report(failure error) error {
	return errors.Join(
		j.runner.setOutput("kls-path", j.result.KLS),
		j.runner.setOutput("digest", j.result.Digest),
		j.runner.setOutput("release-url", j.result.ReleaseURL),
		appendTo(j.runner.summaryFile, j.outcome(failure).within(maxSummary, "`git jin diff` and `git jin make` show all.")))
}
