package main

import (
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/team/pulse"
	"github.com/git-jin/git-jin/internal/tenant"
)

func init() {
	register(&verb{
		name: "sis", group: groupUpkeep,
		summary:  "Show or tidy the store of unpublished edits and notices",
		about:    "No sub-verb drops an edit that the AFS lacks.",
		examples: []string{"git jin sis status", "git jin sis prune --older-than 30d"},
		sub: []*verb{
			{name: "status", summary: "Show where the SIS is, and what it holds", examples: []string{"git jin sis status"}, run: runSISStatus},
			{
				name: "prune", summary: "Drop old rows of the list of recently visited pages", examples: []string{"git jin sis prune --older-than 30d"},
				flags: []cli.Flag{&cli.StringFlag{Name: "older-than", Usage: "drop what is older than `AGE`, such as 12h, 30d, 2w or 6mo"}},
				run:   runSISPrune,
			},
			{
				name: "prune-redundant", summary: "Drop edits that the AFS already has, unless they wait for a push", examples: []string{"git jin sis prune-redundant"},
				run: func(c *call) error {
					return c.prune("edit row", func(t *tenant.Tenant) (int, error) { return notes.PruneRedundant(c.ctx, t) })
				},
			},
		},
	})
}

func runSISStatus(c *call) error {
	t, err := c.tenant()
	if err != nil {
		return err
	}
	held, err := notes.Inspect(c.ctx, t)
	if err != nil {
		return err
	}
	c.result(held, func() {
		place := held.Path
		if !held.Shared {
			place = tenant.Shown(place)
		}
		c.out.Styled(ui.Bold, "%s (%s)", place, humanize.IBytes(uint64(held.SizeBytes)))
		table := ui.Table{Right: []int{1}}
		table.Add("  unpublished edits", diag.Number(held.Backlog.Unpublished.Count))
		table.Add("  conflicts", diag.Number(held.Backlog.Conflicts.Count))
		table.Add("  published, not pushed", diag.Number(held.Backlog.Unpushed.Count))
		table.Add("  redundant edit rows", diag.Number(held.Redundant))
		table.Add("  values that lost a conflict", diag.Number(held.Settlements))
		table.Add("  notices", diag.Number(held.Notices))
		table.Add("  recent visits", diag.Number(held.Recents))
		c.out.Table(&table)
	})
	return nil
}

var ageInDays = lazy.Regexp(`^(\d{1,4})(d|w|mo)$`)

func runSISPrune(c *call) error {
	given := c.flags.String("older-than")
	age, err := time.ParseDuration(given)
	if parts := ageInDays().FindStringSubmatch(given); parts != nil {
		n, _ := strconv.Atoi(parts[1])
		const century = 36500 // days, which a Duration still holds
		age, err = time.Duration(min(century, n*map[string]int{"d": 1, "w": 7, "mo": 30}[parts[2]]))*24*time.Hour, nil
	}
	if err != nil || age < 0 {
		return c.usage("git jin sis prune needs --older-than with an age such as 12h, 30d, 2w or 6mo")
	}
	return c.prune("visit", func(t *tenant.Tenant) (int, error) { return pulse.PruneRecents(c.ctx, t, age) })
}

func (c *call) prune(noun string, drop func(*tenant.Tenant) (int, error)) error {
	t, err := c.tenant()
	if err != nil {
		return err
	}
	dropped, err := drop(t)
	if err == nil {
		c.result(struct {
			Dropped int `json:"dropped"`
		}{dropped}, func() { c.out.Line("Dropped %s", diag.Count(dropped, noun)) })
	}
	return err
}
