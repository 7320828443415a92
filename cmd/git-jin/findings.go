package main

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/desk/browse"
	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant"
)

func init() {
	register(&verb{
		name: "findings", group: groupNotes,
		summary: "List findings, and accept or dismiss them",
		about: `Lists the findings of the KLS, the gravest and largest first, with your unpublished
decisions. A decision is saved at once, on this machine, and reaches your colleagues
and the KLS through ` + "`git jin publish`" + `. It lapses when the finding's amount changes.`,
		examples: []string{
			"git jin findings --status open --severity high",
			"git jin findings --signal unbilled_case --worktree",
		},
		flags: []cli.Flag{
			&cli.StringFlag{Name: "signal", Usage: "list only those of the signal `ID`"},
			&cli.StringFlag{Name: "status", Usage: "`STATUS` is open, accepted, dismissed or resolved"},
			&cli.StringFlag{Name: "severity", Usage: "`SEVERITY` is high, medium or low"},
			&cli.BoolFlag{Name: "new", Usage: "list only those that the last change of data or rules brought"},
			&cli.BoolFlag{Name: "worktree", Usage: "preview the signals as they are on disk"},
			&cli.IntFlag{Name: "limit", Value: 100, Usage: "list at most `N`; 0 lists all, as --json does unless this is given"},
			memoryLimitFlag(), runScriptsFlag(),
		},
		run: runFindings,
		sub: []*verb{
			{
				name: "show", args: "ID", summary: "Print a finding with its rule, its evidence and its history",
				examples: []string{"git jin findings show b6831981f40d831e"}, run: runFindingsShow,
			},
			decidingVerb("accept", findings.Accepted, "Record that findings are real", ""),
			decidingVerb("dismiss", findings.Dismissed, "Record that findings are no fault",
				"cover the finding's entity in all periods of its signal, at any amount"),
			decidingVerb("reopen", findings.Open, "Take back the decisions on findings",
				"also end the dismissal of the finding's entity for all periods"),
		},
	})
}

// openFindings is a tenant's findings, with the decisions that its tables lack.
type openFindings struct {
	*build.Data
	t     *tenant.Tenant
	later []findings.Decision
}

// storedFindings opens the KLS in store/.
func (c *call) storedFindings(memoryLimit string) (*openFindings, error) {
	t, err := c.tenant()
	if err != nil {
		return nil, err
	}
	data, err := build.OpenData(c.ctx, t, nil, build.WorkbenchOptions{MemoryLimit: memoryLimit})
	if err != nil {
		return nil, err
	}
	f := &openFindings{Data: data, t: t}
	if data.Build.HoldsBack(findings.Table) {
		err = kls.HeldBackFault(diag.InputMissing, findings.Table)
	} else {
		f.later, err = notes.DecisionsFor(c.ctx, t, data.Build)
	}
	if err != nil {
		data.Close()
		return nil, err
	}
	return f, nil
}

// chosenFindings opens the findings that the flags ask for.
func (c *call) chosenFindings() (*openFindings, error) {
	t, options, err := c.workbench()
	if err != nil {
		return nil, err
	}
	if !c.flags.Bool("worktree") {
		return c.storedFindings(options.MemoryLimit)
	}
	rev, err := build.WorkTree(c.ctx, t)
	if err != nil {
		return nil, err
	}
	later, err := notes.DecisionsSince(c.ctx, t, rev.Commit)
	if err != nil {
		return nil, err
	}
	data, err := build.PreviewFindings(c.ctx, t, rev, options, c.flags.String("signal"))
	return &openFindings{data, t, later}, err
}

func (c *call) findingsFilter() (filter findings.Filter, err error) {
	filter.Signal = c.flags.String("signal")
	if c.flags.IsSet("status") {
		filter.Status, err = c.choice("status", findings.Open, findings.Accepted, findings.Dismissed, findings.Resolved)
	}
	if err == nil && c.flags.IsSet("severity") {
		filter.Severity, err = c.choice("severity", "high", "medium", "low")
	}
	switch {
	case err != nil:
		return filter, err
	case c.flags.Int("limit") < 0:
		return filter, c.usage("--limit is at least 0")
	}
	return filter, c.atMostOne("new", "worktree")
}

// listedFinding is a finding in JSON.
type listedFinding struct {
	findings.Finding
	EntityType  string          `json:"entity_type"`
	Description string          `json:"description"`
	Evidence    json.RawMessage `json:"evidence"`
}

func listed(found []findings.Finding) []listedFinding {
	all := []listedFinding{}
	for _, f := range found {
		all = append(all, listedFinding{f, f.EntityType, f.Description, json.RawMessage(f.Evidence)})
	}
	return all
}

func runFindings(c *call) error {
	filter, err := c.findingsFilter()
	if err != nil {
		return err
	}
	f, err := c.chosenFindings()
	if err != nil {
		return err
	}
	defer f.Close()
	filter.Later = f.later
	if c.flags.Bool("new") {
		if filter.IDs, err = c.newFindings(f); err != nil {
			return err
		}
	}
	total, err := findings.Count(c.ctx, f.Conn, filter)
	if err != nil {
		return err
	}
	if total == 0 && filter.Signal != "" && !c.flags.Bool("worktree") {
		if _, err := f.rule(filter.Signal); err != nil && filter.Status != findings.Resolved {
			return err
		}
	}
	limit := int64(c.flags.Int("limit"))
	if limit == 0 || c.json && !c.flags.IsSet("limit") {
		limit = total
	}
	found, err := findings.List(c.ctx, f.Conn, filter, limit, 0)
	if err != nil {
		return err
	}
	c.result(struct {
		Total    int64           `json:"total"`
		Findings []listedFinding `json:"findings"`
	}{total, listed(found)}, func() {
		c.tableOr(findingsTable(found, c.flags.Bool("worktree")), "No findings")
		if limit < total {
			c.ui.Step("The first %s of %s; --limit 0 lists all", diag.Number(limit), diag.Number(total))
		}
	})
	return nil
}

// newFindings returns nil, which lets all through, if there was no earlier build.
func (c *call) newFindings(f *openFindings) ([]string, error) {
	news, err := browse.NewsOf(c.ctx, f.t, f.Build)
	if err == nil && news.Commit == "" && f.Build.IsSubset() {
		return nil, diag.Errorf(diag.InputMissing, "a release does not tell which findings are new").
			WithHint("leave out --new, or run it in a clone that builds")
	}
	if err != nil || news.Commit == "" {
		return nil, err
	}
	if int64(len(news.New)) < news.NewCount {
		c.ui.Notify("findings", "only %s of the %s new findings are considered",
			diag.Number(len(news.New)), diag.Number(news.NewCount))
	}
	ids := []string{}
	for _, finding := range news.New {
		ids = append(ids, finding.ID)
	}
	return ids, nil
}

// findingsTable ends in each finding's evidence for a preview, and else in why it has its status.
func findingsTable(found []findings.Finding, preview bool) *ui.Table {
	table := &ui.Table{
		Header: []string{"finding", "severity", "signal", "entity", "time", "amount", "status", "why"}, Right: []int{5},
	}
	if preview {
		table.Header[7] = "evidence"
	}
	for _, f := range found {
		last := strings.Join(strings.Fields(f.Reason+f.ReopenedBecause), " ")
		if preview {
			last = f.Evidence
		}
		table.Add(f.ID, f.Severity, f.Signal, f.EntityID, f.TimeBucket, f.Amount, f.Status, last)
	}
	return table
}

func decidingVerb(name, status, summary, allPeriods string) *verb {
	flags := []cli.Flag{&cli.StringFlag{Name: "reason", Usage: "say why, as `TEXT`; a dismissal needs it"}}
	if allPeriods != "" {
		flags = append(flags, &cli.BoolFlag{Name: "all-periods", Usage: allPeriods})
	}
	return &verb{
		name: name, args: "ID...", summary: summary, flags: flags,
		about:    "All are decided together. If one id is unknown, none is.",
		examples: []string{"git jin findings " + name + ` b6831981f40d831e --reason "Checked with billing"`},
		run:      func(c *call) error { return c.decide(status) },
	}
}

func (c *call) decide(status string) error {
	f, err := c.storedFindings("")
	if err != nil {
		return err
	}
	defer f.Close()
	decisions, err := findings.Decide(c.ctx, f.Conn, findings.Request{
		IDs: c.args, Status: status, Reason: c.flags.String("reason"), AllPeriods: c.flags.Bool("all-periods"),
		Later: f.later,
	})
	if err != nil {
		return err
	}
	saved, err := notes.Decide(c.ctx, f.t, notes.Me(c.ctx, f.t), decisions)
	if err != nil {
		return err
	}
	did := map[string]string{findings.Open: "Reopened", findings.Accepted: "Accepted", findings.Dismissed: "Dismissed"}
	name := diag.Count(len(slices.Compact(slices.Sorted(slices.Values(c.args)))), "finding")
	if c.flags.Bool("all-periods") {
		name += " for all periods"
	}
	c.showSaved(f.t, saved, did[status], name)
	return nil
}

// requireFinding refuses an id that the tenant does not know.
func (c *call) requireFinding(id string) error {
	f, err := c.storedFindings("")
	if err != nil {
		return err
	}
	defer f.Close()
	return findings.Known(c.ctx, f.Conn, id, f.later)
}
