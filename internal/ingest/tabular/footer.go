package tabular

import (
	"bytes"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/ingest/totals"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

var noFooter = setting("footer", FooterRows(0))

// wrongFooter gives the next step for a footer that the delivery does not have.
func wrongFooter(fault *diag.Error) *diag.Error {
	return fault.WithHint("correct `footer`; a delivery that has none takes %s", noFooter).
		Offer("This file has no footer", diag.Set("footer", 0))
}

func footerRows(reading afs.Reading) int {
	if reading.Footer == nil {
		return 0
	}
	return max(0, reading.Footer.Rows)
}

// lastRows is a ring of the rows that may yet prove to be the footer.
type lastRows struct {
	rows   []*heldRow
	oldest int
}

type heldRow struct {
	grid.Row
	text []byte
	// isTotal is true for a row that is left out even if it is no part of the footer.
	isTotal bool
}

// add holds a row back. Once the ring has size rows, it passes the oldest on.
func (l *lastRows) add(row *grid.Row, isTotal bool, size int, pass func(*grid.Row) error) (err error) {
	if len(l.rows) < size {
		l.rows = append(l.rows, &heldRow{isTotal: true})
		l.oldest = len(l.rows) - 1
	}
	slot := l.rows[l.oldest]
	if !slot.isTotal {
		err = pass(&slot.Row)
	}
	slot.text, slot.isTotal = copyRow(&slot.Row, row, slot.text), isTotal
	l.oldest = (l.oldest + 1) % len(l.rows)
	return err
}

func (l *lastRows) inOrder() []*grid.Row {
	rows := make([]*grid.Row, len(l.rows))
	for i := range rows {
		rows[i] = &l.rows[(l.oldest+i)%len(rows)].Row
	}
	return rows
}

// checkFooter lets a footer cut nothing but remarks, totals and ruled lines.
func checkFooter(reading afs.Reading, rows []*grid.Row, found totals.Result) error {
	size := footerRows(reading)
	if size == 0 {
		return nil
	}
	if len(rows) < size {
		return wrongFooter(diag.Errorf(diag.SchemaMismatch, "the footer should have %s, but only %d follow the header",
			diag.Count(size, "row"), len(rows)))
	}
	contains := reading.Footer.Contains
	holds := func(row *grid.Row) bool {
		want := []byte(strings.ToLower(contains))
		return slices.ContainsFunc(row.Cells, func(cell grid.Cell) bool { return bytes.Contains(bytes.ToLower(cell.Text), want) })
	}
	if !slices.ContainsFunc(rows, holds) {
		return wrongFooter(RowFault(rows[0].Number, "should start a footer that contains %q, but reads %s",
			contains, firstText(rows[0])))
	}
	// Once a remark or a total has ended the table, a row with few values is no data.
	ended := false
	for _, row := range rows {
		if slices.Contains(found.Rules, row.Number) {
			ended = true
			continue
		}
		_, isTotal := slices.BinarySearchFunc(found.Totals, row.Number, func(t totals.Total, n int) int { return t.Row - n })
		at, isSparse := slices.BinarySearchFunc(found.Remarks, row.Number, func(r totals.Remark, n int) int { return r.Row - n })
		ended = isTotal || isSparse && (ended || found.Remarks[at].Look != totals.LikeData || contains != "" && holds(row))
		if ended {
			continue
		}
		e := wrongFooter(RowFault(row.Number, "is no total and no remark, and `footer` would cut it off")).
			WithDetail("it starts with %s", firstText(row))
		if isSparse {
			e = e.OrHint("if the row is a remark, give the footer in the contract a `contains` with its text")
		}
		return e
	}
	return nil
}

func firstText(row *grid.Row) string { return Quote(row.Cells[firstValue(row.Cells)].Text) }

// checkRemarks refuses a remark above the row at which the footer starts. A footer of no rows says that there is none.
func checkRemarks(reading afs.Reading, found totals.Result, cut int) error {
	at := slices.IndexFunc(found.Remarks, func(r totals.Remark) bool { return r.Look != totals.LikeData })
	if at < 0 || found.Remarks[at].Row >= cut || reading.Footer != nil && reading.Footer.Rows == 0 {
		return nil
	}
	remark, verb := found.Remarks[at], "is"
	if remark.Look == totals.Unclear {
		verb = "may be"
	}
	return RowFault(remark.Row, "%s a remark under the table, and would be read as data: %s", verb, Quote(remark.Text)).
		WithHint("%s to leave it out, or %s if it is data", set("footer", FooterRows(found.RowsFrom(remark.Row))), noFooter).
		Ask("Is row %d a remark under the table?", remark.Row).
		Offer("Yes, leave it out", diag.Set("footer", found.RowsFrom(remark.Row))).
		Offer("No, it is data", diag.Set("footer", 0))
}
