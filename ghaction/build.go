package ghaction

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/ingest/script"
	"github.com/git-jin/git-jin/internal/ingest/upstream"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// scriptPolicy trusts the commits that a job builds, and recreates their generated deliveries.
var scriptPolicy = script.Policy{Run: script.Any, Restore: true}

// check returns faults that are not withheld yet.
func (j *job) check(ctx context.Context, c *afs.Contract) error {
	_, err := build.Check(ctx, j.t, j.head)
	j.noteRowless(err, c.Path)
	return err
}

// build makes HEAD into store/.
func (j *job) build(ctx context.Context, c *afs.Contract, clean bool) (*build.Result, error) {
	if err := j.refuseStoredCredential(ctx, c); err != nil {
		return nil, err
	}
	started := time.Now()
	built, err := build.Make(ctx, j.t, build.Options{Clean: clean, Scripts: scriptPolicy})
	if diag.Is(err, diag.ModelFailure) || diag.Is(err, diag.ForbiddenIO) {
		_ = j.check(ctx, c) // only to learn which of the faults arise without rows
	}
	if err != nil {
		return nil, j.withhold(err)
	}
	j.result.KLS, j.result.Digest = built.KLS, built.Digest
	if policy, err := release.PolicyOf(c, false); err == nil {
		j.result.Digest = policy.Narrow(built.Manifest).Digest
	}
	j.log.Step("Built %s from %s in %s", diag.Count(len(built.Built)+len(built.Reused), "table"), git.Short(built.Commit), ui.Duration(time.Since(started)))
	return built, nil
}

// storedCredential matches the settings in which actions/checkout, or a clone by hand, leaves a token or a key.
var storedCredential = lazy.Regexp(`(?im)^(http\.\S*extraheader=authorization:|remote\.\S+\.url=https?://[^/\s]*:[^/\s]*@|core\.sshcommand=.*\$RUNNER_TEMP)`)

func isCredential(s git.Setting) bool { return storedCredential().MatchString(s.Key + "=" + s.Value) }

// refuseStoredCredential keeps scripts from running while a checkout holds a credential that they could read.
func (j *job) refuseStoredCredential(ctx context.Context, c *afs.Contract) error {
	if !slices.ContainsFunc(c.Channels, func(channel *afs.Channel) bool { return channel.Script != "" }) {
		return nil
	}
	repos := []*git.Repo{j.t.Repo}
	dirs := []string{j.t.DLZPath(ctx, c)}
	for _, read := range cmp.Or(c.Seams, &afs.Seams{}).Reads {
		dirs = append(dirs, upstream.Path(ctx, j.t, read))
	}
	for _, dir := range slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" }) {
		if zone, err := git.OpenOther(ctx, dir); err == nil {
			defer zone.Close()
			repos = append(repos, zone)
		}
	}
	for _, repo := range repos {
		settings, err := repo.Settings(ctx)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(settings, isCredential) {
			return diag.Errorf(diag.NotPermitted, "the checkout %s keeps a credential on disk, where this tenant's scripts could read it", repo.Dir).
				WithHint("give actions/checkout `persist-credentials: false`")
		}
	}
	return nil
}
