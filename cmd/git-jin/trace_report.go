package main

import (
	"fmt"
	"strings"

	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/model/trace"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

func (c *call) printTrace(figure *kls.Query, found *trace.Trace) error {
	if err := c.printRows(figure, "table"); err != nil {
		return err
	}
	for _, step := range found.Steps {
		c.printStep(step)
	}
	// The cells are the answer, so they come last, where a terminal still shows them.
	for _, d := range found.Deliveries {
		if len(d.Cells) == 0 {
			c.out.Line("")
			c.printDelivery(d)
			c.out.Styled(ui.Faint, "  only joined or counted")
		}
	}
	for _, d := range found.Deliveries {
		if len(d.Cells) > 0 {
			c.out.Line("")
			c.printDelivery(d)
		}
	}
	switch {
	case len(found.Steps) == 0:
		c.out.Line("\nThe query returns no row, so there is nothing to trace.")
	case len(found.HeldBack) > 0:
		c.out.Line("\nThe trace stops short: %s.", kls.NotReleased(found.HeldBack...))
	case len(found.Deliveries) == 0 && !found.Exact:
		c.out.Line("\nThe trace ends before it reaches a delivery.")
	case len(found.Deliveries) == 0:
		c.out.Line("\nNo delivered row goes into this result.")
	}
	return nil
}

func (c *call) printStep(step *trace.Step) {
	var inputs []string
	for _, input := range step.Inputs {
		inputs = append(inputs, diag.Count(input.Rows, "row")+" of "+input.Table)
	}
	counts := diag.Count(step.RowsOut, "row")
	if len(inputs) > 0 {
		counts += " from " + strings.Join(inputs, ", ")
	}
	fmt.Fprintln(c.out, strings.TrimRight("\n"+c.out.Paint(ui.Bold, step.Model)+"  "+c.out.Paint(ui.Faint, step.File), " "))
	c.out.Line("  %s", counts)
	for _, e := range step.Expressions {
		c.out.Line("  %s", e)
	}
	for _, filter := range step.Filters {
		c.out.Line("  %s", filter)
	}
	if len(step.HeldBack) > 0 {
		c.out.Styled(ui.Yellow, "  stops here: %s", step.Reason)
	} else if !step.Exact {
		c.out.Styled(ui.Yellow, "  not exact: %s", step.Reason)
	}
}

func (c *call) printDelivery(d *trace.Delivery) {
	place := d.Path
	if d.Sheet != "" {
		place += fmt.Sprintf(", sheet %q", d.Sheet)
	}
	fmt.Fprintln(c.out, c.out.Paint(ui.Bold, d.Table)+"  "+c.out.Text(place))
	c.out.Styled(ui.Faint, "  sha256 %s", d.SHA256)
	c.out.Line("  %s: %s", diag.Count(len(d.Rows), "row"), d.Ranges(12))
	for _, cells := range d.Cells {
		c.out.Line("  %s", cells)
	}
}

func (c *call) printReach(conn duck.Querier, reach *trace.Reach) error {
	const few = 5
	for _, d := range reach.Deliveries {
		c.printDelivery(d)
	}
	for _, reached := range reach.Tables {
		heading := diag.Count(reached.Count, "row")
		if reached.Columns != nil {
			heading += ", only in " + strings.Join(reached.Columns, ", ")
		}
		if reached.Count > few {
			heading += fmt.Sprintf("; the first %d", few)
		}
		fmt.Fprintln(c.out, "\n"+c.out.Paint(ui.Bold, reached.Table)+"  "+c.out.Text(heading))
		if reached.Reason != "" {
			c.out.Styled(ui.Yellow, "not exact: %s", reached.Reason)
		}
		shown := "COLUMNS(lambda name: name NOT IN " + duck.List(rule.Lineage) + ")"
		if reached.Table == findings.Table {
			shown = "finding_id, signal_id, severity, entity_id, time_bucket, amount"
		}
		query, err := kls.Prepare(c.ctx, conn, fmt.Sprintf("SELECT %s FROM (%s) LIMIT %d", shown, reached.Query, few))
		if err != nil { // it has only lineage columns
			query, err = kls.Prepare(c.ctx, conn, fmt.Sprintf("%s LIMIT %d", reached.Query, few))
		}
		if err != nil {
			return err
		}
		if err := c.printRows(query, "table"); err != nil {
			return err
		}
	}
	if len(reach.Drops) > 0 {
		c.out.Styled(ui.Bold, "\nIt drops out")
	}
	for _, drop := range reach.Drops {
		c.out.Line("  of %s at %s", drop.Model, drop.Clause)
	}
	return nil
}
