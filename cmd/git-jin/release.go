package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/ingest/script"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant"
)

func init() {
	register(&verb{
		name: "release", group: groupShare, args: "[REV]",
		summary: "Publish a commit's released tables and reports to the store, or write them to a folder",
		about: `Builds REV, by default HEAD, and releases what the Action would: the tables that the contract's
release lists, the reports that read only those, a manifest and SHA256SUMS.

They go to the store that jin.store or JIN_STORE names: s3://BUCKET/PREFIX, a folder, or github. There
each commit keeps its release, and the newest on the default branch is the latest.

With --out they replace the earlier release in DIR instead. Other files there are left alone.`,
		examples: []string{
			"git jin release", "git jin release --out ../handover", "git jin release v2026-q1 --out ../q1 --format xlsx",
		},
		flags: []cli.Flag{
			&cli.StringFlag{Name: "out", Usage: "write into the folder `DIR`, and not to the store"},
			&cli.StringFlag{
				Name: "format", Value: string(release.DuckDB),
				Usage: "`FORMAT` of the tables in DIR: duckdb, parquet for a file each, or xlsx for a sheet each",
			},
			runScriptsFlag(), jobsFlag(), memoryLimitFlag(),
		},
		run: runRelease,
	})
}

func runRelease(c *call) (err error) {
	dir := c.flags.String("out")
	if dir == "" && c.flags.IsSet("out") {
		return c.usage("--out needs a folder")
	}
	format := release.Format(strings.ToLower(c.flags.String("format")))
	if !slices.Contains([]release.Format{release.DuckDB, release.Parquet, release.XLSX}, format) {
		return c.usage("--format is duckdb, parquet or xlsx, not %q", format)
	}
	if dir == "" && format != release.DuckDB {
		return c.usage("a store keeps the DuckDB file, and %s is for a folder", format).WithHint("add --out DIR")
	}
	options := build.Options{Scripts: script.Policy{Run: c.allowance()}}
	options.Jobs, options.MemoryLimit, err = c.resources()
	if err != nil {
		return err
	}
	t, err := c.tenant()
	if err != nil {
		return err
	}
	if c.arg(0) != "" {
		options.Rev, err = t.At(c.arg(0))
		if err != nil {
			return err
		}
	}
	var done *release.Released
	switch {
	case dir != "":
		done, err = release.HandOver(c.ctx, t, options, release.Shape{Format: format, MemoryLimit: options.MemoryLimit}, dir)
	case t.ReleaseStore(c.ctx) != "":
		done, err = release.Publish(c.ctx, t, options)
	default: // a forgotten --out must not send data off this machine
		err = c.usage("release needs a folder or a store to write to").
			WithHint("add --out DIR, or set jin.store or JIN_STORE to s3://BUCKET/PREFIX, a folder, or github")
	}
	if err != nil {
		return err
	}
	c.result(done, func() { showReleased(c.out, done) })
	return nil
}

func showReleased(out *ui.Stream, done *release.Released) {
	const mostNames = 8
	if done.Unchanged {
		out.Line("%s has its release already: %s", git.Short(done.Commit), tenant.Shown(done.Out))
		return
	}
	out.Styled(ui.Green, "Released %s of %s to %s",
		diag.Count(len(done.Tables), "table"), git.Short(done.Commit), tenant.Shown(done.Out))
	for _, file := range done.Files {
		out.Line("  %s", file.Name)
	}
	if len(done.HeldBack) > 0 {
		out.Line("Held back by the contract's release: %s", ui.Some(done.HeldBack, mostNames))
	}
	for _, left := range done.LeftOut {
		out.Line("The report %s is left out, since it reads %s", left.Report, ui.Some(left.Reads, mostNames))
	}
	if len(done.Removed) > 0 {
		out.Line("Removed from the earlier release: %s", ui.Some(done.Removed, mostNames))
	}
}
