package main

import (
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/team/notes"
)

func init() {
	register(&verb{
		name: "pull-sis", group: groupNotes, args: "URL",
		summary: "Bring the edits that wait in a hosted SIS into this clone's own",
		about: `Each edit comes once, under its editor's name, to be published like your own. It leaves
the hosted SIS only when it is pushed.

Other users of this machine can see a command line, so keep the password in PGPASSWORD
or ~/.pgpass.`,
		examples: []string{"git jin pull-sis postgres://jin@db.example.org/riverside"},
		run:      runPullSIS,
	})
}

func runPullSIS(c *call) error {
	t, err := c.tenant()
	if err != nil {
		return err
	}
	taken, err := notes.PullSIS(c.ctx, t, c.arg(0))
	if err != nil {
		return err
	}
	defer notes.Remind(c.ctx, t)
	c.result(taken, func() {
		if len(taken.Items) == 0 {
			c.out.Line("No new edit waits in %s", taken.From)
			return
		}
		c.out.Styled(ui.Green, "Took %s by %s from %s",
			diag.Count(len(taken.Items), "edit"), ui.Some(taken.Editors, 3), taken.From)
		showEdits(c.out, taken.Items)
	})
	return nil
}
