package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/share/results"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
)

func init() {
	register(&verb{
		name: "query", group: groupBuild, args: "[SQL]",
		summary: "Run read-only SQL on the KLS, or list its tables",
		about: `With - for SQL, reads it from stdin. In CSV, NULL is an empty field and empty text
is "". In JSON, numbers keep all their digits. In a workbook, text is never a formula, and
what Excel cannot hold exactly, such as a number of 16 digits, is text.`,
		examples: []string{
			"git jin query", "git jin query 'from gold_costs order by ward' --format csv",
			"git jin query 'from gold_costs' --out costs.xlsx",
			"git jin query --rev HEAD~3 'select sum(cost) from gold_costs'",
		},
		flags: []cli.Flag{
			&cli.StringFlag{Name: "format", Value: "table", Usage: "`FORMAT` is table, csv, json or markdown"},
			&cli.StringFlag{Name: "out", TakesFile: true, Usage: "write the rows to `FILE`: .xlsx, .parquet, .csv or .json"},
			&cli.StringFlag{Name: "rev", Usage: "query the data of the commit `REV`"},
			&cli.BoolFlag{Name: "worktree", Usage: "query the data of the files as they are on disk"},
			memoryLimitFlag(), runScriptsFlag(),
		},
		run: runQuery,
	})
}

func runQuery(c *call) error {
	text, output, err := c.queryArguments()
	if err != nil {
		return err
	}
	data, err := c.openData(text)
	if err != nil {
		return err
	}
	defer data.Close()
	if strings.TrimSpace(text) == "" {
		text = data.Listing
		if data.Build.IsSubset() {
			c.ui.Step("This release holds only some of the tenant's tables; `git jin graph` shows all.")
		}
	}
	query, err := kls.Prepare(c.ctx, data.Conn, text)
	if err == nil {
		err = output(query)
	}
	if diag.Is(err, diag.ModelFailure) {
		data.TellUncommitted(c.ctx)
	}
	return data.Explain(c.ctx, text, err)
}

// queryArguments returns the SQL, and what writes or prints its rows as --out and --format say.
func (c *call) queryArguments() (text string, output func(*kls.Query) error, err error) {
	format, err := c.choice("format", "table", "csv", "json", "markdown")
	if err != nil {
		return "", nil, err
	}
	if err := c.checkQueryOut(format); err != nil {
		return "", nil, err
	}
	output = func(query *kls.Query) error {
		if c.flags.IsSet("out") {
			return c.writeRows(query, c.flags.String("out"))
		}
		return c.printRows(query, format)
	}
	text, err = c.sqlArgument()
	return text, output, err
}

// checkQueryOut refuses a wrong --out before any table is built.
func (c *call) checkQueryOut(format string) error {
	if !c.flags.IsSet("out") {
		return nil
	}
	kind, err := results.FormatOf(c.flags.String("out"))
	if err == nil && c.flags.IsSet("format") && format != string(kind) {
		return diag.Errorf(diag.Usage, "--format says %s, and the name after --out says %s", format, kind).
			WithHint("leave out --format: the file's extension decides")
	}
	return err
}

// writeRows runs a query into a file. A sheet is named as the file is.
func (c *call) writeRows(query *kls.Query, path string) error {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	written, err := results.Write(c.ctx, path, results.Result{Name: name, Query: query})
	if err != nil {
		return err
	}
	for _, column := range written[0].AsText {
		c.ui.Notify("long_numbers", "the column %s is written as text, because Excel keeps only 15 digits of a number; "+
			"to calculate with it, round it or cast it to DOUBLE", column)
	}
	keys := struct {
		Path     string        `json:"path"`
		Columns  []duck.Column `json:"columns"`
		RowCount int64         `json:"row_count"`
	}{path, query.Columns, written[0].Rows}
	c.result(keys, func() { fmt.Fprintf(c.out, "Wrote %s to %s\n", diag.Count(keys.RowCount, "row"), c.out.Text(path)) })
	return nil
}

// sqlArgument is the first argument, or stdin if that is -.
func (c *call) sqlArgument() (string, error) {
	if c.arg(0) != "-" {
		return c.arg(0), nil
	}
	piped, err := io.ReadAll(io.LimitReader(c.stdin, diag.MaxText+1))
	if err != nil || len(piped) > diag.MaxText {
		return "", diag.Errorf(diag.LimitExceeded, "the SQL on stdin is unreadable, or longer than 16 MiB").
			WithHint("data belongs in the DLZ")
	}
	return string(piped), nil
}

// openData opens the tables that --rev or --worktree choose: those that some queries read, or else all.
func (c *call) openData(queries ...string) (*build.Data, error) {
	t, options, err := c.workbench()
	if err != nil {
		return nil, err
	}
	rev, err := c.revision(t, c.flags.String("rev"))
	if err != nil {
		return nil, err
	}
	return build.OpenData(c.ctx, t, rev, options, queries...)
}
