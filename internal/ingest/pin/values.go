package pin

import (
	"cmp"
	"context"
	"fmt"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/draft"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// showDecoded lets a person check the encoding that they named, since a wrong one often takes every byte.
func (d *delivery) showDecoded(ctx context.Context, p *Pinned) error {
	if d.Reading.Encoding == "" || !tabular.FormatOf(d.name, d.Reading).Text {
		return nil
	}
	file, err := draft.Open(d.from, d.name, d.Reading)
	if err != nil {
		return err
	}
	defer file.Close()
	if text, row := file.DecodedRow(ctx, d.Reading); row > 0 {
		p.Changes = append(p.Changes, fmt.Sprintf("row %d in %s: %q", row, d.Reading.Encoding, text))
		if !d.Uploaded {
			p.Changes = append(p.Changes,
				"if that is garbled, pin the file again with another --encoding and --replace")
		}
	}
	return nil
}

// respelt is a declared column as new bytes spell it. Previous is how the delivery before did.
func (d *delivery) respelt(c *draft.Column, declared, previous afs.Column) (afs.Column, error) {
	var err error
	switch {
	case declared.Type == "text":
		declared.Unwrap = declared.Unwrap || c.Wrapped()
	case declared.Type == "time" || rule.HoldsDates(declared.Type):
		declared.Format = c.Format(declared.Type, previous.Format, declared.Format)
		if declared.DateCells, err = d.dateCells(c, previous); err == nil {
			err = c.CheckOrder()
		}
	case rule.HoldsNumbers(declared.Type) && c.Zeros() != "" && !declared.Padded:
		err = columnFault(c, "is %s, which would drop the leading zero of %s", declared.Type, c.Zeros()).
			WithHint("if it holds codes, declare it as text; if the zeros mean nothing, give it `padded: true`")
	}
	return declared, err
}

// dateCells swaps dates again only where the new bytes show the same signs as those before.
func (d *delivery) dateCells(c *draft.Column, previous afs.Column) (string, error) {
	switch {
	case !c.MaySwap() && previous.DateCells == "swap":
		return "", nil
	case !c.MaySwap():
		return previous.DateCells, nil
	case d.DateCells == "" && previous.DateCells == "swap" && !c.HalfConverted():
		fault := columnFault(c,
			"had day and month swapped before, and its date cells do not show whether they are now").
			WithHint("say which with --date-cells swap or --date-cells keep")
		return "", tabular.AskDateCells(fault, c.Name)
	}
	return cmp.Or(d.DateCells, previous.DateCells), nil
}

func columnFault(c *draft.Column, format string, args ...any) *diag.Error {
	e := diag.Errorf(diag.SchemaMismatch, "column %s %s", tabular.Quote(c.Name), fmt.Sprintf(format, args...))
	e.Column = c.Name
	return e
}

// refuseGroupedWholes keeps 2.000 from becoming 2 in a column whose deliveries never showed a decimal point.
func refuseGroupedWholes(wholes, numeric []*draft.Column, decimal string) error {
	if _, sure := draft.FindNotation(numeric, decimal); sure {
		return nil
	}
	for _, c := range wholes {
		if c.Ambiguous() != "" && c.Reads(draft.Notation{Decimal: "."}) {
			fault := columnFault(c, "holds whole numbers, and the point of %s could mark decimals or thousands",
				c.Ambiguous()).
				WithHint("say which with --decimal-separator . or --decimal-separator ,")
			return draft.AskDecimal(fault)
		}
	}
	return nil
}

// statesDateCells reports whether a pin has a column whose date_cells is choice.
func statesDateCells(known *afs.Pin, choice string) bool {
	columns := known.File.Expected.Columns
	for _, sheet := range known.File.Expected.Sheets {
		columns = merged(columns, sheet.Columns)
	}
	for _, column := range merged(columns, known.Columns) {
		if column.DateCells == choice {
			return true
		}
	}
	return false
}
