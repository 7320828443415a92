package workbook

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/format/xlsxout"
	"github.com/git-jin/git-jin/internal/share/report"
)

func proof(d *report.Document) lines {
	var l lines
	l.say(xlsxout.Title, "Proof")
	l.say(xlsxout.Plain, "Tenant: "+d.Proof.Tenant)
	l.say(xlsxout.Plain, "Commit: "+d.Proof.Commit)
	if d.Proof.Uncommitted {
		l.say(xlsxout.Plain, "This report was made from files that the commit does not have.")
	}
	l.say(xlsxout.Plain, "Digest: "+d.Proof.Digest)
	if d.Proof.Since != "" {
		l.say(xlsxout.Plain, "Compared with: "+d.Proof.Since)
	}
	l.gap()
	l.say(xlsxout.Heading, "How to check it")
	for _, check := range d.Proof.Checks {
		l.say(xlsxout.Plain, check.Purpose)
		l.say(xlsxout.Code, check.Command)
	}
	for _, b := range d.Blocks() {
		l.gap()
		l.blockProof(b)
	}
	return l
}

func (l *lines) blockProof(b *report.Block) {
	heading := b.Name()
	if b.Caption != "" {
		heading = fmt.Sprintf("Figure %d: %s", b.Number, b.Caption)
	}
	l.say(xlsxout.Heading, heading)
	l.say(xlsxout.Code, strings.TrimSpace(b.SQL))
	l.causes(b)
	if b.Inexact != "" {
		l.say(xlsxout.Faint, "The rows may be counted too high: "+b.Inexact)
	}
	if b.HeldBack {
		l.say(xlsxout.Faint, report.HeldBackNote)
	} else if len(b.Sources) == 0 {
		l.say(xlsxout.Faint, "No delivered rows were traced.")
	}
	if len(b.Sources) == 0 {
		return
	}
	var header []xlsxout.Cell
	for _, name := range []string{"File", "Sheet", "Delivery", "Period", "Rows", "Supplier's totals", "SHA-256"} {
		cell := text(name, xlsxout.Header)
		cell.Right = name == "Rows"
		header = append(header, cell)
	}
	l.row(header...)
	for _, s := range b.Sources {
		l.row(text(s.Path, xlsxout.Plain), text(s.Sheet, xlsxout.Plain), text(s.Delivery, xlsxout.Plain),
			text(s.Period, xlsxout.Plain), xlsxout.Cell{Value: new(strconv.Itoa(s.Rows)), Type: "BIGINT", Format: "#,##0"},
			text(string(s.Reconciles), xlsxout.Plain), text(s.SHA256, xlsxout.Code))
	}
}
