package main

import (
	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/internal/build"
)

func init() {
	register(&verb{
		name: "graph", group: groupBuild, args: "[MODEL|TABLE.COLUMN]",
		summary: "Show which table is made from which",
		about: `Reads the work tree, and needs neither a build nor the deliveries. MODEL narrows it
to what one model, source table or signal reads, and what reads it. In the tree,
… marks a branch that is written out further up.

TABLE.COLUMN shows the columns that one column is computed from, and those that are
computed from it. That needs the deliveries' headers, as check does, but no build.`,
		examples: []string{
			"git jin graph", "git jin graph gold_costs", "git jin graph gold_costs.cost",
			"git jin graph --format dot | dot -Tsvg > lineage.svg",
		},
		flags: []cli.Flag{
			&cli.StringFlag{Name: "format", Value: "tree", Usage: "print it as `FORMAT`: tree, mermaid or dot"},
			&cli.StringFlag{Name: "rev", Usage: "show the commit `REV`"},
		},
		run: runGraph,
	})
}

func runGraph(c *call) error {
	format, err := c.choice("format", "tree", "mermaid", "dot")
	if err != nil {
		return err
	}
	t, err := c.tenant()
	if err != nil {
		return err
	}
	rev, err := c.revisionOrWorkTree(t)
	if err != nil {
		return err
	}
	in, err := build.Graph(c.ctx, t, rev)
	if err != nil {
		return err
	}
	g, err := in.GraphAround(c.ctx, rev, c.arg(0))
	if err != nil {
		return err
	}
	c.result(g, func() {
		if len(g.Nodes) == 0 {
			c.ui.Step("There are no tables yet: pin a file with `git jin pin`, and add SQL under models/.")
		}
		draw := map[string]func() []string{"tree": g.Tree, "mermaid": g.Mermaid, "dot": g.Dot}[format]
		for _, line := range draw() {
			c.out.Line("%s", line)
		}
	})
	return nil
}
