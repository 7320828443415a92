package main

import (
	"cmp"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/share/seam"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

func init() {
	register(&verb{
		name: "seams", group: groupShare,
		summary: "Show what this tenant reads from other repositories, and writes for them",
		about: "Answers from the work tree's seams.yml: which seams, endpoints and versions are used,\n" +
			"what the smoke test is, and what the journal keeps of a run.",
		examples: []string{"git jin seams", "git jin seams --check"},
		flags:    []cli.Flag{&cli.BoolFlag{Name: "check", Usage: "also hold the manifests, records and models to it, as check does"}},
		run:      runSeams,
	})
}

func runSeams(c *call) error {
	t, err := c.tenant()
	if err != nil {
		return err
	}
	rev, err := t.WorkTree(c.ctx)
	if err != nil {
		return err
	}
	var contract *afs.Contract
	if c.flags.Bool("check") {
		contract, err = build.CheckSeams(c.ctx, t, rev)
	} else {
		contract, err = afs.Load(rev.Tree)
	}
	if err != nil {
		return err
	}
	review := seam.Describe(contract)
	checking := c.flags.Bool("check") && contract.Seams != nil
	c.result(review, func() {
		switch {
		case checking:
			counts := diag.Count(len(review.Reads), "read") + ", " + diag.Count(len(review.Writes), "write")
			if len(review.Snapshots) > 0 {
				counts += ", " + diag.Count(len(review.Snapshots), "snapshot")
			}
			c.out.Styled(ui.Green, "No faults in the seams: %s", counts)
		case len(review.Seams) == 0:
			c.out.Line("No seams: %s neither reads nor feeds another repository. That is declared in %s.", review.Tenant, afs.SeamsFile)
		default:
			showSeams(c.out, review)
		}
	})
	return nil
}

func showSeams(out *ui.Stream, r *seam.Review) {
	out.Line("Tenant %s, role %s", r.Tenant, cmp.Or(r.Role, "none"))
	named := func(id, bus string) string { return strings.TrimSuffix(id+" ("+bus+")", " ()") }
	out.Styled(ui.Bold, "\nWhich seams are used?")
	for _, read := range r.Reads {
		out.Line("  reads   %s from %s, as %s", named(read.Seam, read.Bus), read.Repo, read.ID)
	}
	for _, w := range r.Writes {
		out.Line("  writes  %s, as %s", named(w.Seam, w.Bus), w.ID)
	}
	for _, s := range r.Snapshots {
		out.Line("  writes  a snapshot, as %s", s.ID)
	}
	out.Styled(ui.Bold, "\nWhich endpoints are read and written?")
	for _, read := range r.Reads {
		out.Line("  reads   %s into %s (%s)", strings.Join(read.Endpoints, ", "), cmp.Or(strings.Join(read.Files, ", "), "no table yet"), diag.Count(read.Pins, "pin"))
		out.Line("          listed in %s", strings.Join(read.Manifests, ", "))
		if read.OnMissing == "skip" {
			out.Line("          a missing day is skipped")
		}
	}
	for _, w := range r.Writes {
		out.Line("  writes  %s from %s\n          listed in %s", w.Endpoint, w.Model, w.Manifest)
	}
	for _, s := range r.Snapshots {
		var order []string
		for _, key := range s.Order {
			order = append(order, key.Column+" "+key.Direction)
		}
		out.Line("  writes  %s from %s, in tiles of %s", s.Folder, s.Model, diag.Count(s.RowsPerTile, "row"))
		out.Line("          ordered by %s\n          listed in %s", strings.Join(order, ", "), s.Manifest)
	}
	out.Styled(ui.Bold, "\nWhich versions are expected?")
	for _, read := range r.Reads {
		out.Line("  reads   %s: %s", read.ID, strings.Join(read.SchemaVersions, ", "))
	}
	for _, w := range r.Writes {
		out.Line("  writes  %s: %s", w.ID, w.SchemaVersion)
	}
	for _, s := range r.Snapshots {
		out.Line("  writes  %s: %s", s.ID, s.SchemaVersion)
	}
	out.Styled(ui.Bold, "\nWhat is the smoke test?")
	if r.SmokeTest == "" {
		out.Line("  none; name a file of tests/ as smoke_test in %s", afs.SeamsFile)
	} else {
		out.Line("  %s, which `git jin make` must pass", r.SmokeTest)
	}
	out.Styled(ui.Bold, "\nWhich record does a run leave?")
	for _, trace := range r.RunRecords {
		out.Line("  %s: see `git jin log %s`\n          success: %s\n          failure: %s", trace.Verb, trace.Log, trace.OnSuccess, trace.OnFailure)
	}
}
