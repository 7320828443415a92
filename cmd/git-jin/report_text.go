package main

import (
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/share/report"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// printReport shows a report to its author: values have all their digits, and a chart is its table.
func (c *call) printReport(d *report.Document) {
	c.out.Styled(ui.Bold, "%s", d.Title)
	for _, part := range d.Parts {
		c.out.Line("")
		if part.Block != nil {
			c.printBlock(part.Block)
			continue
		}
		var values []string
		for i, value := range part.Values {
			values = append(values, report.Placeholder(i), reportCell(value.Rows[0], 0))
		}
		for line := range strings.SplitSeq(strings.NewReplacer(values...).Replace(part.Markdown), "\n") {
			c.out.Line("%s", line)
		}
	}
	c.out.Line("")
	c.out.Styled(ui.Bold, "Proof")
	c.out.Line("commit %s", d.Proof.Commit)
	if d.Proof.Uncommitted {
		c.out.Line("with changes that are not committed")
	}
	c.out.Line("digest %s", d.Proof.Digest)
	if d.Proof.Since != "" {
		c.out.Line("compared with %s", git.Short(d.Proof.Since))
	}
	for _, block := range d.Blocks() {
		c.printBlockProof(block)
	}
	for _, block := range d.Proof.Delivered {
		c.out.Line("")
		c.printBlock(block)
	}
}

func (c *call) printBlock(b *report.Block) {
	c.out.Styled(ui.Bold, "%s", b.Name())
	table := &ui.Table{}
	for _, column := range b.Columns {
		table.Header = append(table.Header, column.Label)
	}
	add := func(row report.Row, remark string) {
		cells := make([]string, len(row.Cells))
		for i := range cells {
			cells[i] = reportCell(row, i)
		}
		cells[0] += remark
		table.Rows = append(table.Rows, cells)
	}
	for _, row := range b.Rows {
		if row.New {
			add(row, " (new)")
		} else {
			add(row, "")
		}
	}
	if b.Change != nil {
		for _, row := range b.Change.Gone {
			add(row, " (gone)")
		}
	}
	c.out.Table(table)
}

func (c *call) printBlockProof(b *report.Block) {
	if len(b.Sources) == 0 && !b.HeldBack && (b.Change == nil || !b.Change.Moved && b.Change.Unavailable == "") {
		return
	}
	c.out.Line("%s", b.Name())
	for _, s := range b.Sources {
		place := s.Path
		if s.Sheet != "" {
			place += ", sheet " + s.Sheet
		}
		c.out.Line("  %s of %s, sha256 %.12s: %s", diag.Count(s.Rows, "row"), place, s.SHA256, string(s.Reconciles))
	}
	if b.HeldBack {
		c.out.Line("  %s", report.HeldBackNote)
	}
	if b.Inexact != "" {
		c.out.Line("  %s", b.Inexact)
	}
	switch {
	case b.Change == nil:
	case b.Change.Unavailable != "":
		c.out.Line("  not compared: %s", b.Change.Unavailable)
	case b.Change.Moved:
		c.out.Line("  moved by %s", strings.Join(slices.Concat(b.Change.Pins, b.Change.Models), ", "))
	}
}

func reportCell(row report.Row, column int) string {
	spell := func(cell *string) string {
		if cell == nil {
			return "–"
		}
		return *cell
	}
	if row.Moved(column) {
		return spell(row.Cells[column]) + " (was " + spell(row.Was[column]) + ")"
	}
	return spell(row.Cells[column])
}
