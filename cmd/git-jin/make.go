package main

import (
	"time"

	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/ingest/script"
	"github.com/git-jin/git-jin/internal/model/plan"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant"
)

func init() {
	register(&verb{
		name: "make", group: groupBuild, args: "[REV]",
		summary: "Build the KLS from the commit",
		about: `Checks the pins, extracts, runs the models, tests and signals, and swaps the new
file into store/. Only what changed runs, and a failed run leaves the last good KLS.

Uncommitted changes are not built. With REV, --worktree, --select or --out, the
build goes under build/ or to FILE, and store/ and source/ are left alone.
With --select, FILE or a snapshot holds only the chosen tables; +model adds what it reads.

It runs the extractors under scripts/, and trusts those scripts from then on. It never
runs a generator.`,
		examples: []string{"git jin make", "git jin make --worktree --select +gold_costs", "git jin make v1 --out v1.duckdb"},
		flags: []cli.Flag{
			&cli.BoolFlag{Name: "worktree", Usage: "build the files as they are on disk"},
			&cli.StringSliceFlag{Name: "select", Aliases: []string{"s"}, Usage: "build only `MODELS` and what they read; model+ adds what reads it"},
			&cli.BoolFlag{Name: "clean", Usage: "reuse nothing"},
			&cli.BoolFlag{Name: "extract-only", Usage: "stop once source/ is filled"},
			&cli.BoolFlag{Name: "dry-run", Usage: "say what would run, and why"},
			&cli.StringFlag{Name: "out", Usage: "write the KLS to `FILE`"},
			&cli.StringFlag{Name: "snapshot", Usage: "also keep a copy as store/snapshots/`NAME`.duckdb"},
			jobsFlag(), memoryLimitFlag(),
		},
		run: runMake,
	})
}

func jobsFlag() cli.Flag {
	return &cli.IntFlag{Name: "jobs", Aliases: []string{"j"}, Usage: "run `N` queries side by side (default: one for each CPU)"}
}

func memoryLimitFlag() cli.Flag {
	return &cli.StringFlag{Name: "memory-limit", Usage: "let DuckDB spill to disk past `SIZE`, such as 2GB"}
}

func runScriptsFlag() cli.Flag {
	return &cli.BoolFlag{Name: "run-scripts", Usage: "this once, also run scripts that this clone does not trust"}
}

// allowance reads --run-scripts.
func (c *call) allowance() script.Allowance {
	if c.flags.Bool("run-scripts") {
		return script.Any
	}
	return script.Trusted
}

var memorySize = lazy.Regexp(`(?i)^\d+(\.\d+)? ?([KMGT]i?B|[KMGT])$`)

// resources reads --jobs and --memory-limit.
func (c *call) resources() (jobs int, memoryLimit string, err error) {
	jobs, memoryLimit = c.flags.Int("jobs"), c.flags.String("memory-limit")
	if c.flags.IsSet("jobs") && jobs < 1 {
		return 0, "", c.usage("--jobs is at least 1")
	}
	if c.flags.IsSet("memory-limit") && !memorySize().MatchString(memoryLimit) {
		return 0, "", c.usage("--memory-limit is a size such as 500MB or 2GB, not %q", memoryLimit)
	}
	return jobs, memoryLimit, nil
}

// revision is the commit that name names, or the work tree under --worktree, or else nil.
func (c *call) revision(t *tenant.Tenant, name string) (*tenant.Revision, error) {
	switch worktree := c.flags.Bool("worktree"); {
	case worktree && name != "":
		return nil, c.usage("--worktree and a revision do not go together")
	case worktree:
		return build.WorkTree(c.ctx, t)
	case name != "":
		return t.At(name)
	}
	return nil, nil
}

// revisionOrWorkTree is the commit that --rev names, or else the work tree.
func (c *call) revisionOrWorkTree(t *tenant.Tenant) (*tenant.Revision, error) {
	rev, err := c.revision(t, c.flags.String("rev"))
	if rev == nil && err == nil {
		return build.WorkTree(c.ctx, t)
	}
	return rev, err
}

func runMake(c *call) (err error) {
	for _, other := range []string{"select", "out", "snapshot", "dry-run"} {
		if err := c.atMostOne("extract-only", other); err != nil {
			return err
		}
	}
	options := build.Options{
		Select: c.flags.StringSlice("select"), Out: c.flags.String("out"), Snapshot: c.flags.String("snapshot"),
		Clean: c.flags.Bool("clean"), ExtractOnly: c.flags.Bool("extract-only"), DryRun: c.flags.Bool("dry-run"),
		Scripts: script.Policy{Run: script.Granting},
	}
	if options.Jobs, options.MemoryLimit, err = c.resources(); err != nil {
		return err
	}
	t, err := c.tenant()
	if err != nil {
		return err
	}
	if options.Rev, err = c.revision(t, c.arg(0)); err != nil {
		return err
	}
	defer notes.Remind(c.ctx, t)
	started := time.Now()
	result, err := build.Make(c.ctx, t, options)
	c.keys = result
	if err != nil {
		return err
	}
	c.result(result, func() { showMade(c.out, result, options, time.Since(started)) })
	return nil
}

func showMade(out *ui.Stream, r *build.Result, options build.Options, took time.Duration) {
	from := git.Short(r.Commit)
	if options.Rev != nil && options.Rev.Uncommitted {
		from = options.Rev.Name
	}
	switch {
	case options.ExtractOnly:
		out.Styled(ui.Green, "Extracted %s of %s in %s; every pin matches", diag.Count(r.Extracted, "new file"), from, ui.Duration(took))
	case r.Unchanged:
		out.Styled(ui.Green, "%s is up to date with %s (digest %.12s)", tenant.Shown(r.KLS), from, r.Digest)
	case options.DryRun:
		table := ui.Table{Header: []string{"would run", "kind", "why"}}
		for _, step := range r.Steps {
			table.Add(step.Name, string(step.Kind), step.Reason)
		}
		if len(table.Rows) > 0 {
			out.Table(&table)
		}
		out.Line("%s would be built from %s, and %s reused", diag.Count(len(r.Built), "table"), from, diag.Number(len(r.Reused)))
	default:
		showSteps(out, r)
		out.Styled(ui.Green, "Built %s from %s in %s", tenant.Shown(r.KLS), from, ui.Duration(took))
		out.Line("%s built, %s reused%s; digest %.12s", diag.Count(len(r.Built), "table"), diag.Number(len(r.Reused)), testsPassed(r), r.Digest)
		if len(r.Built)+len(r.Reused) == 0 {
			out.Line("It is empty so far: commit a pin from `git jin pin FILE --channel NAME`, or a SELECT in models/NAME.sql")
		}
	}
	if r.Snapshot != "" {
		out.Line("Kept %s", tenant.Shown(r.Snapshot))
	}
	if len(r.Selection) > 0 {
		out.Line("The file holds only %s; a + before a name adds what it reads", ui.Some(r.Selection, 8))
	}
}

func showSteps(out *ui.Stream, r *build.Result) {
	const most = 30
	table := ui.Table{Right: []int{1, 2}}
	for _, step := range r.Steps {
		if step.Kind != plan.Test && len(table.Rows) < most {
			how := ""
			if step.Appended {
				how = "appended"
			}
			took := ui.Duration(time.Duration(step.DurationMS) * time.Millisecond)
			table.Add("  "+step.Name, diag.Count(step.Rows, "row"), took, how)
		}
	}
	if len(table.Rows) > 0 {
		out.Table(&table)
	}
	if more := len(r.Built) - most; more > 0 {
		out.Line("  and %s more", diag.Number(more))
	}
}

func testsPassed(r *build.Result) string {
	passed := 0
	for _, test := range r.Manifest.Tests {
		if test.Rows == 0 {
			passed++
		}
	}
	if passed == 0 {
		return ""
	}
	return ", " + diag.Count(passed, "test") + " passed"
}
