package main

import (
	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/team/notes"
)

func init() {
	register(&verb{
		name: "publish", group: groupNotes,
		summary: "Commit your captured notes, bookmarks and decisions to the AFS",
		about: `Makes one commit each for notes, bookmarks and decisions, with only those files in it.
What you have staged or edited stays as it is. An edit that is in conflict is
held back for ` + "`git jin reconcile`" + `, and the rest goes ahead.

The kinds bell and recents go to the journal. Recents are personal, so all leaves them out.`,
		examples: []string{"git jin publish --push", "git jin publish --kind bookmarks --dry-run"},
		flags: []cli.Flag{
			&cli.StringFlag{Name: "kind", Value: "all", Usage: "`KIND` is notes, bookmarks, decisions, bell, recents or all"},
			&cli.BoolFlag{Name: "dry-run", Usage: "say what would be published"},
			&cli.BoolFlag{Name: "push", Usage: "then push the branch"},
		},
		run: runPublish,
	})
}

func runPublish(c *call) error {
	var kinds []string
	for _, layout := range notebook.Layouts {
		kinds = append(kinds, layout.Kind)
	}
	kind, err := c.choice("kind", append(kinds, "bell", "recents", "all")...)
	if err != nil {
		return err
	}
	t, err := c.tenant()
	if err != nil {
		return err
	}
	options := notes.PublishOptions{Kind: notes.Kind(kind), DryRun: c.flags.Bool("dry-run"), Push: c.flags.Bool("push")}
	round, err := notes.Publish(c.ctx, t, options)
	c.result(round, func() { showRound(c.out, round, err == nil) })
	if len(round.Commits) > 0 && !options.DryRun && !options.Push && notes.UpstreamOf(c.ctx, t.Repo).Remote != "" {
		c.ui.Notify("exhale", "your colleagues see this once it is pushed: run `git push`")
	}
	return err
}

func showRound(out *ui.Stream, round *notes.Round, complete bool) {
	did := "Published"
	if round.DryRun {
		did = "Would publish"
	}
	for _, commit := range round.Commits {
		where := ui.Some(commit.Files, 3)
		if commit.ID != "" {
			where += " in " + git.Short(commit.ID)
		}
		out.Styled(ui.Green, "%s %s to %s", did, diag.Count(len(commit.Edits), "edit"), where)
		showEdits(out, commit.Edits)
	}
	if round.Notices > 0 {
		out.Line("%s %s to the journal", did, diag.Count(round.Notices, "notice"))
	}
	if round.Recents > 0 {
		out.Line("%s %s to the journal", did, diag.Count(round.Recents, "visit"))
	}
	if complete && len(round.Commits)+round.Notices+round.Recents == 0 {
		out.Line("Nothing to publish")
	}
	if round.PushedTo != "" {
		out.Line("Pushed to %s", round.PushedTo)
	}
}

func showEdits(out *ui.Stream, edits []string) {
	const most = 20
	for _, edit := range edits[:min(most, len(edits))] {
		out.Line("  %s", edit)
	}
	if len(edits) > most {
		out.Line("  and %s more", diag.Number(len(edits)-most))
	}
}
