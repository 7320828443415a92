package extract

import (
	"fmt"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format/coltype"
	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// specOf is how a reading spells the values of a column.
func specOf(column afs.Column, reading afs.Reading) coltype.Spec {
	return coltype.Spec{
		Type: column.Type, Format: column.Format, NullValues: reading.NullValues,
		DecimalSeparator: reading.DecimalSeparator, ThousandsSeparator: reading.ThousandsSeparator,
		Unit: column.Unit, Brackets: column.Negative != "", Unwrap: column.Unwrap,
		SwapDateCells: column.DateCells == "swap",
	}
}

// columnCheck looks for what is wrong with a column although each of its values converts.
type columnCheck struct {
	// Either is nil where the type or the contract rules its fault out.
	codes *coltype.Codes
	order *coltype.DateOrder
	whole bool
}

func newColumnCheck(name string, column afs.Column, converter *coltype.Converter, p *part) columnCheck {
	w := columnCheck{whole: rule.HoldsWholes(column.Type)}
	if converter.Numeric() && !column.Padded && column.Unit == "" {
		w.codes = coltype.NewCodes(name, p.reading.DecimalSeparator)
	}
	if converter.Temporal() && column.Format != "" && column.DateCells == "" && p.unit.format.Sheets {
		w.order = &coltype.DateOrder{}
	}
	return w
}

func (w *columnCheck) add(cell *grid.Cell, row int) {
	switch {
	case w.order != nil:
		w.order.Add(cell.Text, cell.Kind.IsNative(), row)
	case w.codes == nil || cell.Kind != grid.Text:
	case w.whole:
		w.codes.AddWhole(cell.Text, row)
	default:
		w.codes.Add(cell.Text, row)
	}
}

func valueInRow(e coltype.Example) string {
	return fmt.Sprintf("%s in row %d", tabular.Quote(e.Value), e.Row)
}

// fault is nil for a sound column.
func (w *columnCheck) fault(name, kind string) *diag.Error {
	if w.codes != nil && w.codes.Found() {
		e := diag.Errorf(diag.SchemaMismatch, "column %q seems to hold codes, and as a %s, %s would lose its zeros",
			name, kind, valueInRow(w.codes.Padded))
		if w.codes.Other.Row > 0 {
			e = e.WithDetail("%s is written another way", valueInRow(w.codes.Other))
		}
		e.Row, e.Column = w.codes.Padded.Row, name
		return e.WithHint("declare the column as text; if the zeros mean nothing, give it `padded: true`")
	}
	if w.order == nil {
		return nil
	}
	text, ok := w.order.HalfConverted()
	if !ok {
		return nil
	}
	e := diag.Errorf(diag.SchemaMismatch, "column %q: day and month may be swapped in its date cells, such as %s",
		name, valueInRow(w.order.Swappable))
	e.Row, e.Column = w.order.Swappable.Row, name
	return tabular.AskDateCells(e, name).WithDetail("no date cell has a day above 12, and %s is text: "+
		"a spreadsheet that expects the other order does that", valueInRow(text)).
		WithHint("ask for the original export, or pin with `--date-cells swap` to swap them back " +
			"or `--date-cells keep` if they are right; the column's key is `date_cells`")
}
