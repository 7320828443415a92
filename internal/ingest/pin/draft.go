package pin

import (
	"cmp"
	"context"
	"slices"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/draft"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/yamledit"
)

// draftFile reads a file of which the contract knows nothing, and spells its reading options and expectations.
func (r *run) draftFile(ctx context.Context, d *delivery, p *Pinned) (yamledit.Map, error) {
	file, err := draft.Open(d.from, d.name, d.Reading)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	file.UI, file.Flags = r.t.UI, d.Reading
	if d.SeedAt != nil {
		if file.Seed, err = d.SeedAt(d.from); err != nil {
			return nil, err
		}
	}
	if !file.Format.Loadable() {
		r.t.UI.Notify("not_loaded", "%s gives no table; tables come from workbooks, CSV, TSV, JSON and Parquet files, and from other text with --delimiter", d.name)
	}
	typed := !d.Text || d.shape != nil && len(d.shape.Columns) > 0
	drafted, err := file.Draft(ctx, fitted(d.Reading, file.Format), typed)
	if err != nil {
		return nil, err
	}
	if err := d.refuseFooterForAll(drafted.Reading.AllSheets); err != nil {
		return nil, err
	}
	for _, t := range drafted.Tables {
		t.Settle(d.spellings)
	}
	if d.shape != nil && len(drafted.Tables) == 1 {
		if err := drafted.Tables[0].Retype(*d.shape); err != nil {
			return nil, err
		}
	}
	if err := d.askDoubts(drafted.Tables); err != nil {
		return nil, err
	}
	drafted.Reading.IgnoreInner = d.Reading.IgnoreInner
	d.draftDateCells(drafted.Tables)
	drafted.Reading.Rename = d.usedRenames(drafted.Tables, nil)
	for _, t := range drafted.Tables {
		r.notify(d, t, drafted.Reading.AllSheets)
		p.Tables = append(p.Tables, summary(t, func(c *draft.Column) string { return c.Type.Type }))
	}
	return draftKeys(drafted, typed), nil
}

// askDoubts stops an upload at the columns that can be read in two ways.
func (d *delivery) askDoubts(tables []*draft.Table) error {
	var faults diag.List
	for _, t := range tables {
		if d.Uploaded {
			faults.Add(t.Doubts())
		}
	}
	return faults.Err()
}

// refuseFooterForAll keeps --footer from cutting rows off the sheets that it was not meant for.
func (d *delivery) refuseFooterForAll(allSheets bool) error {
	if footer := d.Reading.Footer; !allSheets || footer == nil || footer.Rows == 0 || footer.Contains != "" {
		return nil
	}
	return usage("--footer would cut rows off every sheet of %s", d.name).WithHint("pin one sheet with --sheet, or give the sheet a `footer` under expected.sheets")
}

// redraft writes the reading options and expectations of a known entry as for a new one.
func (r *run) redraft(ctx context.Context, d *delivery, p *Pinned) error {
	c, f := r.entry(d)
	fresh, request := *d, *d.Request
	fresh.Request, request.Reading = &request, overlaid(f.Reading, d.Reading)
	request.Reading = sheetsAnew(request.Reading, f.Reading, d.Reading)
	request.Reading.DecimalSeparator = cmp.Or(d.Reading.DecimalSeparator, f.DecimalSeparator)
	request.Reading.ThousandsSeparator = ""
	drafted, err := r.draftFile(ctx, &fresh, p)
	if err == nil {
		r.setAll(r.filePath(c, f), drafted, "expected")
		if !f.IsSeries() {
			r.setStated(r.filePath(c, f), slipKeys(d.Reading), "expected")
		} else if len(f.Source.Members) == 1 {
			r.setStated(r.memberPath(r.filePath(c, f), 0), slipKeys(d.Reading), "")
		}
	}
	return err
}

// sheetsAnew is the choice of sheets for a new draft of a known file. The flags replace the file's own.
func sheetsAnew(reading, file, flags afs.Reading) afs.Reading {
	if flags.Sheet != "" || flags.StackSheets {
		file = afs.Reading{Sheet: flags.Sheet, StackSheets: flags.StackSheets}
	}
	reading.Sheet, reading.StackSheets, reading.AllSheets = file.Sheet, file.StackSheets, false
	reading.IgnoreSheets = slices.Concat(file.IgnoreSheets, without(flags.IgnoreSheets, file.IgnoreSheets))
	return reading
}

// draftDateCells writes --date-cells on the drafted columns that it is about.
func (d *delivery) draftDateCells(tables []*draft.Table) {
	for _, t := range tables {
		for _, c := range t.Columns {
			if rule.HoldsDates(c.Type.Type) && c.MaySwap() {
				c.Type.DateCells = d.DateCells
			}
		}
	}
}

// draftKeys spells a draft as the reading options and the `expected` of a file.
func draftKeys(d *draft.Draft, typed bool) yamledit.Map {
	m := readingKeys(d.Reading)
	if len(d.Tables) == 1 {
		return m.With("expected", shapeKeys(d.Tables[0], typed).WithAny("sheets", tabKeys(d.Tables[0])))
	}
	var sheets []any
	for _, t := range d.Tables {
		sheet := append(keys("name", t.Reading.Sheet), stated(extentKeys(t.Reading))...)
		sheets = append(sheets, append(sheet, shapeKeys(t, typed)...))
	}
	return m.With("expected", yamledit.Map{}.WithAny("sheets", sheets))
}

// shapeKeys expects nothing of a column with neither name nor values, such as the margin to the left of a table.
func shapeKeys(t *draft.Table, typed bool) yamledit.Map {
	var names, optional []string
	var columns yamledit.Map
	for i, c := range t.Columns {
		if c.Empty() && rule.Fold(t.Header.Cells[i]) == "" {
			continue
		}
		if c.Optional {
			optional = append(optional, c.Name)
		} else {
			names = append(names, c.Name)
		}
		if typed {
			columns = append(columns, yamledit.Entry{Key: c.Name, Value: columnValue(c.Type)})
		}
	}
	return stated(keys("required_columns", flow(names), "optional_columns", flow(optional),
		"min_rows", min(1, t.Rows), "columns", columns))
}

// tabKeys spells the entries of expected.sheets for those sheets of a new stack that lie unlike the first.
func tabKeys(stack *draft.Table) (sheets []any) {
	for _, tab := range stack.Tabs {
		if layout := stated(ownLayout(tab.Reading, stack.Tabs[0].Reading)); len(layout) > 0 {
			sheets = append(sheets, flow(append(keys("name", tab.Reading.Sheet), layout...)))
		}
	}
	return sheets
}
