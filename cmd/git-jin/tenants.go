package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/team/tenants"
	"github.com/git-jin/git-jin/internal/tenant"
)

func init() {
	register(&verb{
		name: "tenants", group: groupBuild,
		summary: "List, build, update and query many tenants at once",
		about: `Works from any folder on the tenants in git's setting jin.tenants. They run side
by side, and one failure stops no other. The exit code is 1 if any failed.`,
		examples: []string{"git jin tenants add riverside hilltop", "git jin tenants make"},
		sub: []*verb{{
			name: "add", args: "PATH...", summary: "Put tenants on the list, in your global git configuration",
			examples: []string{"git jin tenants add riverside hilltop"}, run: runTenantsAdd,
		}, {
			name: "remove", args: "TENANT...", summary: "Take tenants off the list, by name or folder; their files stay",
			examples: []string{"git jin tenants remove hilltop"}, run: runTenantsRemove,
		}, {
			name: "list", summary: "Show each tenant's pack version, freshness and open findings",
			examples: []string{"git jin tenants list"}, flags: groupFlags(), run: runTenantsList,
		}, {
			name: "make", summary: "Build every tenant's KLS",
			about:    "It is `git jin make` in each, and so runs and trusts their committed extractors.",
			examples: []string{"git jin tenants make", "git jin tenants make --jobs 4 --memory-limit 8GB"},
			flags: append(groupFlags(),
				&cli.BoolFlag{Name: "clean", Usage: "reuse nothing"},
				&cli.BoolFlag{Name: "dry-run", Usage: "say how much would be built"}),
			run: runTenantsMake,
		}, {
			name: "update", args: "[REV]", summary: "Merge each tenant's pack into its work tree",
			about:    "It is `git jin pack update` in each tenant that has a pack. It commits nothing.",
			examples: []string{"git jin tenants update --dry-run", "git jin tenants update v2 --only hilltop"},
			flags: append(groupFlags(), runScriptsFlag(),
				&cli.IntFlag{Name: "rows", Value: 5, Usage: "with --dry-run, show up to `N` rows of each kind"},
				&cli.BoolFlag{Name: "dry-run", Usage: "change nothing, and show each tenant's data diff"}),
			run: runTenantsUpdate,
		}, {
			name: "query", args: "[SQL]", summary: "Run read-only SQL on every tenant's KLS, with a column tenant first",
			about: `With - for SQL, reads it from stdin. Columns are matched by name. One whose type
differs between tenants gets a type that holds every value exactly, if need be text.`,
			examples: []string{"git jin tenants query 'select count(*) from findings' --format csv"},
			flags: append(groupFlags(),
				&cli.StringFlag{Name: "format", Value: "table", Usage: "`FORMAT` is table, csv, json or markdown"},
				&cli.StringFlag{Name: "out", TakesFile: true, Usage: "write the rows to `FILE`: .xlsx, .parquet, .csv or .json"}),
			run: runTenantsQuery,
		}},
	})
}

func choosingFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "only", Usage: "take only this listed `TENANT`; may be repeated"},
		&cli.StringSliceFlag{Name: "skip", Usage: "leave out this listed `TENANT`; may be repeated"},
	}
}

func groupFlags() []cli.Flag {
	return append(choosingFlags(),
		&cli.IntFlag{Name: "jobs", Aliases: []string{"j"}, Usage: "run `N` tenants side by side (default: one for each CPU)"},
		&cli.StringFlag{Name: "memory-limit", Usage: "share `SIZE`, such as 8GB, among the tenants that run at once"})
}

const addTenantsHint = "list some with `git jin tenants add PATH`"

// chosenTenants is the list, after --only and --skip.
func (c *call) chosenTenants() ([]tenants.Entry, error) {
	entries, err := tenants.List(c.ctx)
	if err != nil {
		return nil, err
	}
	skipped, err := tenants.Choose(entries, c.flags.StringSlice("skip"))
	if err == nil && c.flags.IsSet("only") {
		entries, err = tenants.Choose(entries, c.flags.StringSlice("only"))
	}
	return slices.DeleteFunc(entries, func(e tenants.Entry) bool {
		return slices.ContainsFunc(skipped, func(other tenants.Entry) bool { return other.Path == e.Path })
	}), err
}

// tenantGroup is the chosen tenants. Work on none is refused, since it would look like success.
func (c *call) tenantGroup() (*tenants.Group, error) {
	group, err := c.anyTenantGroup()
	if err == nil && len(group.Entries) == 0 {
		return nil, diag.Errorf(diag.InputMissing, "there are no tenants to work on").WithHint(addTenantsHint)
	}
	return group, err
}

func (c *call) anyTenantGroup() (*tenants.Group, error) {
	jobs, memoryLimit, err := c.resources()
	if err != nil {
		return nil, err
	}
	entries, err := c.chosenTenants()
	if err != nil {
		return nil, err
	}
	group, err := tenants.NewGroup(c.ctx, entries, jobs, memoryLimit)
	if err != nil {
		return nil, err
	}
	group.UI = c.ui
	return group, nil
}

// tenantFaults gives the tenants' notices, and returns their faults. What many say alike is said once.
func tenantFaults[R any](c *call, outcomes []tenants.Outcome[R]) error {
	var notices []diag.Notice
	var faults diag.List
	noticed := map[diag.Notice][]string{}
	failed := map[string][]string{}
	key := func(e *diag.Error) string {
		return strings.Join(append([]string{e.Error(), e.Hint}, e.Details...), "\n")
	}
	for _, o := range outcomes {
		for _, notice := range o.Notices {
			if noticed[notice] == nil {
				notices = append(notices, notice)
			}
			noticed[notice] = append(noticed[notice], o.Name)
		}
		for _, fault := range o.Errors {
			if failed[key(fault)] == nil {
				own := *fault
				faults = append(faults, &own)
			}
			failed[key(fault)] = append(failed[key(fault)], o.Name)
		}
	}
	const named = 10
	for _, notice := range notices {
		c.ui.Notify(notice.Class, "%s: %s", ui.Some(noticed[notice], named), notice.Message)
	}
	for _, fault := range faults {
		fault.Message = ui.Some(failed[key(fault)], named) + ": " + fault.Message
	}
	return faults.Err()
}

// tenantsResult reports the outcomes as a table. cells gives the columns after the name, for a tenant with a result.
func tenantsResult[R any](c *call, outcomes []tenants.Outcome[R], table ui.Table, cells func(*R) []string, summary string) error {
	failed := 0
	for _, o := range outcomes {
		row := make([]string, len(table.Header)-1)
		if o.Result != nil {
			row = cells(o.Result)
		} else {
			row[0] = "failed"
		}
		if o.Failed() {
			failed++
		}
		table.Add(append([]string{o.Name}, row...)...)
	}
	c.result(struct {
		Tenants []tenants.Outcome[R] `json:"tenants"`
		Failed  int                  `json:"failed"`
	}{outcomes, failed}, func() {
		if len(outcomes) == 0 {
			c.out.Line("No tenants: %s", addTenantsHint)
			return
		}
		c.out.Table(&table)
		if failed > 0 {
			c.out.Styled(ui.Red, "%s; %s failed", summary, diag.Number(failed))
		} else {
			c.out.Styled(ui.Green, "%s", summary)
		}
	})
	return tenantFaults(c, outcomes)
}

// countTenants counts the results of which something holds.
func countTenants[R any](outcomes []tenants.Outcome[R], holds func(*R) bool) (n int) {
	for _, o := range outcomes {
		if o.Result != nil && holds(o.Result) {
			n++
		}
	}
	return n
}

func runTenantsAdd(c *call) error {
	added, err := tenants.Add(c.ctx, c.args)
	if err != nil {
		return err
	}
	c.result(struct {
		Added []tenants.Entry `json:"added"`
	}{added}, func() {
		for _, e := range added {
			c.out.Line("Added %s (%s)", e.Name, tenant.Shown(e.Path))
		}
		if len(added) == 0 {
			c.out.Line("Already on the list")
		}
	})
	return nil
}

func runTenantsRemove(c *call) error {
	entries, err := tenants.List(c.ctx)
	if err != nil {
		return err
	}
	if entries, err = tenants.Choose(entries, c.args); err != nil {
		return err
	}
	if err := tenants.Remove(c.ctx, entries); err != nil {
		return err
	}
	c.result(struct {
		Removed []tenants.Entry `json:"removed"`
	}{entries}, func() {
		for _, e := range entries {
			c.out.Line("Took %s off the list; its files stay", e.Name)
		}
	})
	return nil
}

func runTenantsList(c *call) error {
	group, err := c.anyTenantGroup()
	if err != nil {
		return err
	}
	outcomes := group.States(c.ctx)
	current := countTenants(outcomes, func(s *tenants.State) bool { return s.KLS == tenants.Current })
	summary := diag.Count(len(outcomes), "tenant") + ": " + diag.Number(current) + " current"
	table := ui.Table{Header: []string{"tenant", "pack", "KLS", "built", "deliveries", "open", "high"}, Right: []int{5, 6}}
	return tenantsResult(c, outcomes, table, func(s *tenants.State) []string {
		built, open, high := "-", "-", "-"
		if !s.BuiltAt.IsZero() {
			built = ui.Age(c.now().Sub(s.BuiltAt)) + " ago"
		}
		if s.Open != nil {
			open, high = diag.Number(*s.Open), diag.Number(*s.OpenHigh)
		}
		return []string{packCell(s), s.KLS, built, cmp.Or(deliveriesDue(s), "-"), open, high}
	}, summary)
}

func packCell(s *tenants.State) string {
	cell := "-"
	if s.Pack != nil {
		cell = s.Pack.Name + " " + packRelease(s.Pack.Version, s.Pack.Commit)
	}
	if s.Pending != nil {
		cell += ", " + packRelease(s.Pending.Version, s.Pending.Commit) + " uncommitted"
	}
	return cell
}

// packRelease has the commit too, since a pack can change and keep its version.
func packRelease(version, commit string) string {
	if version == "" {
		return git.Short(commit)
	}
	return version + " (" + git.Short(commit) + ")"
}

func deliveriesDue(s *tenants.State) string {
	var parts []string
	if s.Waiting > 0 {
		parts = append(parts, diag.Number(s.Waiting)+" to pin")
	}
	if s.Overdue > 0 {
		parts = append(parts, diag.Number(s.Overdue)+" overdue")
	}
	return strings.Join(parts, ", ")
}

func runTenantsMake(c *call) error {
	group, err := c.tenantGroup()
	if err != nil {
		return err
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	var flags []string
	for _, name := range []string{"clean", "dry-run"} {
		if c.flags.Bool(name) {
			flags = append(flags, "--"+name)
		}
	}
	done := "built"
	if c.flags.Bool("dry-run") {
		done = "to build"
	}
	started := time.Now()
	outcomes := group.Make(c.ctx, binary, flags...)
	unchanged := countTenants(outcomes, func(r *build.Result) bool { return r.Unchanged })
	built := countTenants(outcomes, func(r *build.Result) bool { return !r.Unchanged })
	summary := fmt.Sprintf("%s in %s: %d %s, %d up to date",
		diag.Count(len(outcomes), "tenant"), ui.Duration(time.Since(started)), built, done, unchanged)
	table := ui.Table{Header: []string{"tenant", "result", "digest"}}
	return tenantsResult(c, outcomes, table, func(r *build.Result) []string {
		result := fmt.Sprintf("%s %s, %s reused", diag.Count(len(r.Built), "table"), done, diag.Number(len(r.Reused)))
		if r.Unchanged {
			result = "up to date"
		}
		return []string{result, fmt.Sprintf("%.12s", r.Digest)}
	}, summary)
}

func runTenantsQuery(c *call) error {
	text, output, err := c.queryArguments()
	if err != nil {
		return err
	}
	group, err := c.tenantGroup()
	if err != nil {
		return err
	}
	outcomes, err := group.Query(c.ctx, text, output)
	answered := countTenants(outcomes, func(*tenants.Part) bool { return true })
	if answered > 0 && answered < len(outcomes) {
		c.ui.Notify("partial", "the rows are those of only %d of %d tenants", answered, len(outcomes))
	}
	c.keys = withTenants{c.keys, outcomes}
	return errors.Join(tenantFaults(c, outcomes), err)
}

// withTenants is the keys of `query`, and then each tenant's outcome.
type withTenants struct {
	keys     any
	outcomes []tenants.Outcome[tenants.Part]
}

func (w withTenants) MarshalJSON() ([]byte, error) {
	last, err := marshal(struct {
		Tenants []tenants.Outcome[tenants.Part] `json:"tenants"`
	}{w.outcomes})
	if err != nil || w.keys == nil {
		return last, err
	}
	first, err := marshal(w.keys)
	return slices.Concat(bytes.TrimSuffix(first, []byte("}\n")), []byte(","), last[1:]), err
}
