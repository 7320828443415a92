package main

import (
	"cmp"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/internal/ingest/withdraw"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

func init() {
	register(&verb{
		name: "withdraw", group: groupDeliveries, args: "PATH",
		summary: "Remove a delivery that should never have landed",
		about: "Commits a tombstone in the DLZ in place of the file, after which its bytes cannot be pinned or built.\n" +
			"Deletes what could hold its values in source/, build/ and store/, snapshots included.\n" +
			"Lists the commits and releases that used it, and prints the commands that rewrite the DLZ's history.\n\n" +
			"PATH is the file's path in the DLZ. Other clones delete their copies at their next sync, hook or make.",
		examples: []string{"git jin withdraw billing/2026-02.xlsx --reason 'holds the names of patients'"},
		flags:    []cli.Flag{&cli.StringFlag{Name: "reason", Usage: "why, as `TEXT` that stays in the DLZ for good"}},
		run: func(c *call) error {
			reason := strings.TrimSpace(c.flags.String("reason"))
			if reason == "" {
				return c.usage("withdraw needs --reason TEXT: whoever looks for the file later is told why it is gone")
			}
			t, err := c.tenant()
			if err != nil {
				return err
			}
			r, err := withdraw.Run(c.ctx, t, c.arg(0), reason)
			if err != nil {
				return err
			}
			c.result(r, func() {
				showWithdrawal(c.out, r)
				showUses(c.out, r)
				showAftermath(c.out, r)
			})
			return nil
		},
	})
}

func showWithdrawal(out *ui.Stream, r *withdraw.Result) {
	if r.DLZCommit == "" {
		out.Line("%s was already withdrawn by %s, %s: %s", r.Path, r.Tombstone.By, r.Tombstone.At.Format(time.DateOnly), r.Tombstone.Reason)
	} else {
		out.Styled(ui.Green, "Withdrew %s in DLZ commit %s", strings.Join(r.Tombstone.Paths, " and "), git.Short(r.DLZCommit))
	}
	if len(r.Purged) == 0 {
		out.Line("source/, build/ and store/ hold no copy")
		return
	}
	out.Line("Deleted what could hold its values:")
	for _, name := range withdraw.Condensed(r.Purged) {
		out.Line("  %s", name)
	}
	for _, s := range r.Snapshots {
		out.Line("%s", s.Fate())
	}
}

func showUses(out *ui.Stream, r *withdraw.Result) {
	const few = 10
	if len(r.Commits) == 0 {
		out.Line("\nNo AFS commit used it")
		return
	}
	out.Styled(ui.Bold, "\nUsed by %s, which can no longer be built:", diag.Count(len(r.Commits), "AFS commit"))
	for _, commit := range r.Commits[:min(few, len(r.Commits))] {
		out.Line("  %s  %s  %s  %s", git.Short(commit.ID), commit.At.Format(time.DateOnly), commit.Author, commit.Subject)
	}
	if len(r.Commits) > few {
		out.Line("  and %d older; --json lists all", len(r.Commits)-few)
	}
	if len(r.Releases) == 0 {
		out.Line("The journal has no release that used it")
	}
	showHandouts(out, "Releases that used it; delete them:", r.Releases)
	showHandouts(out, "Exports that used it:", r.Exports)
}

func showHandouts(out *ui.Stream, title string, handouts []withdraw.Handout) {
	if len(handouts) > 0 {
		out.Styled(ui.Bold, "%s", title)
	}
	for _, h := range handouts {
		line := strings.TrimSpace(strings.Join([]string{cmp.Or(h.Tag, git.Short(h.Commit)), h.At.Format(time.DateOnly), h.User, h.URL}, "  "))
		if h.Verb == "download" {
			line += "  (downloaded to that person's store/)"
		}
		if h.Verb == "release" && h.URL != "" && !strings.Contains(h.URL, h.Tag) {
			line += "  (its files there, unless a later release has replaced them)"
		}
		if h.Failed {
			line += "  (failed, but may have left a part)"
		}
		out.Line("  %s", line)
	}
}

func showAftermath(out *ui.Stream, r *withdraw.Result) {
	out.Styled(ui.Bold, "\nStill to do:")
	if len(r.PinnedAt) > 0 {
		out.Line("- Remove the pin at %s or pin a corrected file, commit, and run `git jin make`.", strings.Join(r.PinnedAt, ", "))
	} else {
		out.Line("- Run `git jin make`.")
	}
	if r.Shared && len(r.Steps) > 0 {
		out.Line("- If the file has not been pushed yet, do not push the DLZ before the next step.")
	}
	if len(r.Steps) > 0 {
		out.Line("- The DLZ's history still has the file. Rewriting it cannot be undone, and drops uncommitted changes there.")
		out.Line("  Install git-filter-repo, then run these one by one, and stop if one fails:")
		for _, step := range r.Steps {
			out.Line("    %s", step)
		}
	}
	if r.Shared {
		out.Line("- Ask the DLZ's host to drop its cached commits and LFS objects.")
		out.Line("- Have everyone clone the DLZ afresh, and run `git jin sync`, which deletes their copies.")
	}
	out.Line("- Check notes, and files written with --out, for its values.")
}
