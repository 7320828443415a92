package main

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/model/trace"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
)

func init() {
	register(&verb{
		name: "trace", group: groupBuild, args: "[SQL]",
		summary: "Follow a figure back to the delivered cells behind it",
		about: `Shows the query's result, each model on the way, and the files, rows and columns that
the result comes from. With - for SQL, reads it from stdin.

--from goes the other way: it shows the rows and findings that one delivered row reaches,
and the clause at which it drops out. PATH is the file's in the DLZ, or the end of that.
In a workbook with several tables, write PATH:SHEET!ROW.`,
		examples: []string{
			`git jin trace "select cost from gold_costs where ward = 'ICU'"`,
			"git jin trace 'select sum(cost) from gold_costs' --format csv > rows.csv",
			"git jin trace --from billing_2026-01.xlsx:17",
		},
		flags: []cli.Flag{
			&cli.StringFlag{Name: "from", Usage: "follow the delivered row `PATH:ROW` forward"},
			&cli.StringFlag{Name: "format", Value: "text", Usage: "`FORMAT` is text, or csv for the delivered rows"},
			&cli.StringFlag{Name: "rev", Usage: "trace the data of the commit `REV`"},
			&cli.BoolFlag{Name: "worktree", Usage: "trace the data of the files as they are on disk"},
			memoryLimitFlag(), runScriptsFlag(),
		},
		run: runTrace,
	})
}

func runTrace(c *call) error {
	format, err := c.choice("format", "text", "csv")
	if err != nil {
		return err
	}
	if err := c.atMostOne("from", "format"); err != nil {
		return err
	}
	text, err := c.sqlArgument()
	if err != nil {
		return err
	}
	if c.flags.IsSet("from") == (strings.TrimSpace(text) != "") {
		return c.usage("trace takes either a query or --from PATH:ROW")
	}
	row, ok := deliveredRow(c.flags.String("from"))
	if c.flags.IsSet("from") && !ok {
		return c.usage("--from is PATH:ROW or PATH:SHEET!ROW, such as billing.csv:17, not %q", c.flags.String("from"))
	}
	data, err := c.openData()
	if err != nil {
		return err
	}
	defer data.Close()
	tracer, err := data.Tracer(c.ctx)
	if err != nil {
		return err
	}
	c.tellTraceLimits(data.Manifest)
	if c.flags.IsSet("from") {
		return c.traceForth(data, tracer, row)
	}
	return c.traceBack(data, tracer, text, format)
}

// tellTraceLimits gives a notice if the KLS lacks something that a whole trace needs.
func (c *call) tellTraceLimits(m *kls.Manifest) {
	lacksFiles := func(t *kls.Table) bool { return t.Kind == "source" && t.Rows > 0 && len(t.Files) == 0 }
	if slices.ContainsFunc(m.Tables, lacksFiles) {
		c.ui.Notify("inexact", "an earlier release built this KLS, so sheets have no names and findings are not exact; run `git jin make`")
	}
}

// queryFor returns the query that is meant by a bare TABLE or TABLE.COLUMN, or "" for any other text.
func queryFor(m *kls.Manifest, text string) string {
	for _, table := range m.Tables {
		if strings.EqualFold(text, table.Name) {
			return "from " + table.Name
		}
		for _, column := range table.Columns {
			if strings.EqualFold(text, table.Name+"."+column.Name) {
				return "select " + duck.Ident(column.Name) + " from " + table.Name
			}
		}
	}
	return ""
}

func deliveredRow(text string) (row trace.Row, ok bool) {
	colon := strings.LastIndexByte(text, ':')
	if colon <= 0 {
		return row, false
	}
	row.Path = text[:colon]
	number := text[colon+1:]
	if mark := strings.LastIndexByte(number, '!'); mark >= 0 {
		row.Sheet, number = number[:mark], number[mark+1:]
	}
	var err error
	row.Number, err = strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	return row, err == nil && row.Number > 0
}

func (c *call) traceBack(data *build.Data, tracer *trace.Tracer, text, format string) error {
	meant := queryFor(data.Manifest, text)
	if meant != "" {
		return diag.Errorf(diag.Usage, "trace takes a query, and %s is only a name", text).
			WithHint("try `git jin trace '%s'`, with a WHERE for the rows that you mean", meant)
	}
	found, err := tracer.Back(text)
	if err != nil {
		data.TellUncommitted(c.ctx)
		return data.Explain(c.ctx, text, err)
	}
	if len(found.HeldBack) > 0 {
		c.ui.Notify("inexact", "the trace lacks some deliveries: %s", kls.NotReleased(found.HeldBack...))
	}
	for _, step := range found.Steps {
		if step.IsWholesale() {
			c.ui.Notify("inexact", "the trace names all rows that %s reads: %s", step.Model, step.Reason)
		}
	}
	if format == "csv" && !c.json {
		delivered, err := kls.Prepare(c.ctx, data.Conn, found.Delivered)
		if err != nil {
			return err
		}
		return c.printRows(delivered, "csv")
	}
	figure, err := kls.Prepare(c.ctx, data.Conn, found.Figure)
	if err != nil {
		return err
	}
	if !c.json {
		return c.printTrace(figure, found)
	}
	rows, err := c.objects(figure)
	c.keys = struct {
		Columns []duck.Column     `json:"columns"`
		Rows    []json.RawMessage `json:"rows"`
		*trace.Trace
	}{figure.Columns, rows, found}
	return err
}

// reachedRows is a table that a row reaches, with the first of the rows that it reaches there.
type reachedRows struct {
	*trace.Reached
	Rows []json.RawMessage `json:"rows"`
}

func (c *call) traceForth(data *build.Data, tracer *trace.Tracer, row trace.Row) error {
	const mostRows = " LIMIT 1000"
	reach, err := tracer.Forth(row)
	if err != nil {
		return err
	}
	if reach.Subset {
		c.ui.Notify("inexact", "this release holds only some tables; the row may also reach others, and more through those")
	}
	if !c.json {
		return c.printReach(data.Conn, reach)
	}
	keys := struct {
		*trace.Reach
		Tables   []reachedRows     `json:"reaches"`
		Findings []json.RawMessage `json:"findings"`
	}{Reach: reach, Findings: []json.RawMessage{}}
	for _, reached := range reach.Tables {
		query, err := kls.Prepare(c.ctx, data.Conn, reached.Query+mostRows)
		if err != nil {
			return err
		}
		rows, err := c.objects(query)
		if err != nil {
			return err
		}
		keys.Tables = append(keys.Tables, reachedRows{reached, rows})
		if reached.Table == findings.Table {
			keys.Findings = rows
		}
	}
	c.keys = keys
	return nil
}
