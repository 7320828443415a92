package main

import (
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/internal/build"
)

func init() {
	register(&verb{
		name: "compile", group: groupBuild, args: "MODEL",
		summary: "Print the SQL that a model, test or signal renders to",
		about: `Reads the work tree, and prints the SQL whether or not it would run. MODEL is the
name of a model, a test or a signal, or the path of its file. Where two share a
name, write model:NAME, test:NAME or signal:NAME.

For a template that asks about its inputs, those are first built under build/.`,
		examples: []string{"git jin compile gold_costs", "git jin compile not_null_bills_case_id"},
		flags:    []cli.Flag{&cli.StringFlag{Name: "rev", Usage: "read the commit `REV`"}},
		run:      runCompile,
	})
}

func runCompile(c *call) error {
	t, err := c.tenant()
	if err != nil {
		return err
	}
	rev, err := c.revisionOrWorkTree(t)
	if err != nil {
		return err
	}
	compiled, err := build.Compile(c.ctx, t, rev, c.arg(0), build.WorkbenchOptions{})
	if err != nil {
		return err
	}
	c.result(compiled, func() {
		for line := range strings.SplitSeq(strings.TrimSpace(compiled.SQL), "\n") {
			c.out.Line("%s", line)
		}
	})
	return nil
}
