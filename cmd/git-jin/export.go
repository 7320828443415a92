package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/share/seam"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant"
)

func init() {
	register(&verb{
		name: "export", group: groupShare,
		summary: "Write the endpoints and snapshots of seams.yml from the KLS, for others to read",
		about: "Files and their manifests land in the work tree, for you to commit. The KLS must be that of HEAD.\n" +
			"A daily file that exists is never changed, and if anything is refused nothing is written.\n" +
			"A publisher's snapshot is staged, validated, and then promoted in one step.",
		examples: []string{"git jin export", "git jin export --date 2026-03-01"},
		flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "date", Usage: "write the day `YYYY-MM-DD` even if it has no rows; repeatable"},
			&cli.BoolFlag{Name: "dry-run", Usage: "say what would be written, and write nothing"},
			memoryLimitFlag(),
		},
		run: runExport,
	})
}

func runExport(c *call) error {
	options := seam.Options{Days: c.flags.StringSlice("date"), DryRun: c.flags.Bool("dry-run")}
	for _, day := range options.Days {
		if !rule.IsDay(day) {
			return c.usage("--date %q is not a date", day).WithHint("write year, month and day: 2026-02-17")
		}
	}
	var err error
	if _, options.MemoryLimit, err = c.resources(); err != nil {
		return err
	}
	t, err := c.tenant()
	if err != nil {
		return err
	}
	result, err := seam.Export(c.ctx, t, options)
	if err != nil {
		return err
	}
	c.result(result, func() { showExport(c.out, t, result) })
	return nil
}

func showExport(out *ui.Stream, t *tenant.Tenant, r *seam.Result) {
	for _, w := range r.Writes {
		out.Line("%s: %s in %s, %s new or changed", w.Endpoint, diag.Count(w.Records, "record"), diag.Count(w.Files, "file"), diag.Number(w.Changed))
	}
	changed := slices.Clone(r.Written)
	for _, p := range r.Snapshots {
		showPromotion(out, p, r.DryRun)
		if p.TilesRemoved > 0 {
			changed = append(changed, p.Folder)
		}
	}
	var tops []string
	for _, name := range changed {
		top, _, _ := strings.Cut(name, "/")
		tops = append(tops, tenant.Shown(filepath.Join(t.Repo.Dir, top)))
	}
	slices.Sort(tops)
	switch {
	case len(changed) == 0 || r.DryRun && len(r.Written) == 0:
		out.Line("Nothing to write")
	case r.DryRun:
		out.Line("Would write %s: %s", diag.Count(len(r.Written), "file"), ui.Some(r.Written, 6))
	default:
		out.Styled(ui.Green, "Wrote %s, manifests included", diag.Count(len(r.Written), "file"))
		out.Line("\nReaders see only what is committed:\n  git add %s && git commit -m Export", ui.Shell(slices.Compact(tops)...))
	}
}

func showPromotion(out *ui.Stream, p *seam.Promotion, dryRun bool) {
	outcome := string(p.Outcome)
	if dryRun && p.Outcome != seam.Unchanged {
		outcome = "would be " + outcome
	}
	if p.Replaces != "" {
		outcome += fmt.Sprintf(" in place of %.12s", p.Replaces)
	}
	out.Line("%s: snapshot %.12s, %s", p.Folder, p.ID, outcome)
	out.Line("  %s in %s, %s new or changed", diag.Count(p.Rows, "row"), diag.Count(p.Tiles, "tile"),
		diag.Number(p.TilesWritten))
	if p.TilesRemoved > 0 {
		out.Line("  less %s of earlier snapshots", diag.Count(p.TilesRemoved, "tile"))
	}
}
