package pin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/dlz"
	"github.com/git-jin/git-jin/internal/ingest/draft"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// compare reads new bytes for a known file, and notes in p how they differ from the previous
// pin's. It returns nil where the contract's reading options are not about these bytes.
func (r *run) compare(ctx context.Context, d *delivery, p *Pinned, previous *afs.Pin) (*survey, error) {
	c, f := r.entry(d)
	if c.Script != "" {
		return nil, nil
	}
	if previous == nil && r.doc.Get(r.filePath(c, f).To("expected")) == nil {
		return nil, r.redraft(ctx, d, p)
	}
	if err := d.refuseFooterForAll(f.AllSheets); err != nil {
		return nil, err
	}
	before, unreadable := r.reread(ctx, f, previous)
	stated := f.Reading
	stated.Inner, stated.KnownSlips = "", nil // they were of other bytes
	now, err := r.read(ctx, f, d.from, d.name, stated, d.Reading, r.earlierSheets(ctx, previous, before))
	if err != nil {
		return nil, err
	}
	var tables []*draft.Table
	for _, t := range now.tables {
		if err := t.refuseRunOn(d.Reading); err != nil {
			return nil, err
		}
		tables = append(tables, t.Table)
		r.notify(d, t.Table, f.AllSheets)
		p.Tables = append(p.Tables, summary(t.Table, func(c *draft.Column) string { return cmp.Or(t.declared(c).Type, "text") }))
	}
	used := d.usedRenames(tables, now.sheets)
	maps.DeleteFunc(now.reading.Rename, func(old, _ string) bool { return d.Reading.Rename[old] != "" && used[old] == "" })
	if previous == nil {
		previous = &afs.Pin{Reading: f.Reading}
	}
	if err := settleSpellings(d, now, previous); err != nil {
		return nil, err
	}
	if unreadable != nil {
		p.Changes = append(p.Changes, "the file before it cannot be read, so nothing is compared")
		return now, ctx.Err()
	}
	var fixed []string
	if f.Load == afs.LoadAll {
		fixed = before.sheets
	}
	r.adoptTabs(r.filePath(c, f), f, now, p, fixed)
	return now, d.noteChanges(p, before, now, f.Load == afs.LoadAll)
}

// refuseRunOn stops a table that has outgrown a closed range, unless the flags state that range anew.
func (t *knownTable) refuseRunOn(flags afs.Reading) error {
	if t.RunsOn() == 0 || flags.Range != "" {
		return nil
	}
	return tabular.RowFault(t.RunsOn(), "goes on with figures right below the range %s, and would be left out", t.Reading.Range).
		WithHint("give this delivery's own --range, or repeat `--range %s` if that row is no data", t.Reading.Range).
		Ask("Does the table go on in row %d?", t.RunsOn()).
		Offer("Yes", diag.Fill("range", "Its cells").Proposing(strings.TrimRight(t.Reading.Range, "$0123456789"))).
		Offer("No, that row is no data", diag.Set("range", t.Reading.Range))
}

func (r *run) reread(ctx context.Context, f *afs.File, pin *afs.Pin) (*survey, error) {
	if pin == nil {
		return &survey{}, nil
	}
	from, err := r.copyOut(ctx, dlz.Want{Path: pin.Path, SHA256: pin.SHA256, InHistory: true})
	if err != nil {
		return nil, err
	}
	return r.read(ctx, f, from, pin.Path, pin.Reading, afs.Reading{}, nil)
}

// usedRenames is those of --rename that name a column of the tables.
// It notes that they, and those that name a sheet, are used.
func (d *delivery) usedRenames(tables []*draft.Table, sheets []string) map[string]string {
	var names []string
	for _, t := range tables {
		delivered, _ := t.Header.Names(nil, nil) // only a rename makes names clash
		names = append(names, delivered...)
	}
	used := map[string]string{}
	for old, name := range d.Reading.Rename {
		if hasName(names, old) {
			used[old] = name
		}
		d.renamed[old] = d.renamed[old] || hasName(names, old) || hasName(sheets, old)
	}
	return used
}

func (t *knownTable) declared(c *draft.Column) afs.Column {
	if column, ok := t.shape.Columns[c.Name]; ok {
		return column
	}
	for name, column := range t.shape.Columns {
		if rule.Fold(name) == rule.Fold(c.Name) {
			return column
		}
	}
	return afs.Column{}
}

func notationOf(r afs.Reading) draft.Notation {
	return draft.Notation{Decimal: cmp.Or(r.DecimalSeparator, "."), Thousands: r.ThousandsSeparator}
}

// settleSpellings keeps the previous pin's spelling of dates and numbers
// while it fits, and else takes the one that the values prove.
func settleSpellings(d *delivery, s *survey, previous *afs.Pin) error {
	var numeric, wholes []*draft.Column
	var faults diag.List
	s.formats = map[string]afs.Column{}
	for _, t := range s.tables {
		for _, c := range t.Columns {
			declared := t.declared(c)
			column, err := d.respelt(c, declared, cmp.Or(previous.Columns[c.Name], declared))
			faults.Add(draft.InSheet(err, t.Reading.Sheet))
			if column != declared {
				s.formats[c.Name] = column
			}
			if rule.HoldsNumbers(declared.Type) {
				numeric = append(numeric, c)
			}
			if rule.HoldsWholes(declared.Type) {
				wholes = append(wholes, c)
			}
		}
	}
	faults.Add(refuseGroupedWholes(wholes, numeric, cmp.Or(d.Reading.DecimalSeparator, previous.Reading.DecimalSeparator)))
	if len(faults) > 0 {
		return faults.Err()
	}
	notation, err := s.notation(numeric, d.Reading.DecimalSeparator, previous)
	if err == nil && notation != notationOf(s.reading) {
		s.reading.DecimalSeparator, s.reading.ThousandsSeparator = notation.Decimal, notation.Thousands
	}
	return err
}

func (s *survey) notation(numeric []*draft.Column, decimal string, previous *afs.Pin) (draft.Notation, error) {
	reads := func(n draft.Notation) bool {
		return !slices.ContainsFunc(numeric, func(c *draft.Column) bool { return !c.Reads(n) })
	}
	stated, before := notationOf(s.reading), notationOf(previous.Reading)
	found, sure := draft.FindNotation(numeric, decimal)
	if at := slices.IndexFunc(numeric, func(c *draft.Column) bool { return c.Ambiguous() != "" }); at >= 0 && !sure {
		// 1.234 is read as before, unless the export has changed in a way that may have changed that too.
		newDelimiter := s.format.Text && s.tables[0].Reading.Delimiter != delimiterOf(previous.Path, previous.Reading)
		if newDelimiter || !reads(before) && before.Decimal != stated.Decimal {
			fault := diag.Errorf(diag.SchemaMismatch, "the export has changed, and in column %s %s is ambiguous: its separator could mark decimals or thousands",
				tabular.Quote(numeric[at].Name), numeric[at].Ambiguous()).WithHint("say which with --decimal-separator . or --decimal-separator ,")
			return stated, draft.AskDecimal(fault)
		}
		found, _ = draft.FindNotation(numeric, before.Decimal)
		decimal = before.Decimal
	}
	for _, n := range []draft.Notation{stated, before, found} {
		if reads(n) && cmp.Or(decimal, n.Decimal) == n.Decimal {
			return n, nil
		}
	}
	return stated, nil // the check names the value that fits none
}

// noteChanges compares sheets, columns and rows. Where members combine, it finds the columns that have become optional.
func (d *delivery) noteChanges(p *Pinned, before, now *survey, combined bool) error {
	note := func(what string, names []string) {
		if len(names) > 0 {
			p.Changes = append(p.Changes, what+": "+ui.Some(names, 10))
		}
	}
	if before.format == now.format {
		note("new sheets", without(now.sheets, before.sheets))
		note("sheets gone", without(before.sheets, now.sheets))
	}
	var faults diag.List
	for _, t := range now.tables {
		at := slices.IndexFunc(before.tables, func(old *knownTable) bool { return old.sheet == t.sheet })
		if at < 0 {
			continue
		}
		old, place := before.tables[at], ""
		if len(now.tables) > 1 {
			place = " in " + t.name()
		}
		added, gone := without(t.Names(), old.Names()), without(old.Names(), t.Names())
		note("new columns"+place, added)
		note("columns gone"+place, gone)
		if t.Rows != old.Rows {
			p.Changes = append(p.Changes, fmt.Sprintf("rows%s: %s → %s", place, diag.Number(old.Rows), diag.Number(t.Rows)))
		}
		change := columnChange{added: added, gone: gone, optional: t.shape.OptionalColumns, combined: combined, place: place}
		faults.Add(refuseShortRows(old, t))
		if !d.noRename {
			faults.Add(change.refuseRename())
		}
		faults.Add(change.refuseTwin(t.Header.Cells, t.Names()))
		if combined {
			t.optional = without(slices.Concat(added, gone), t.shape.OptionalColumns)
		}
	}
	return faults.Err()
}

func summary(t *draft.Table, typeOf func(*draft.Column) string) Table {
	table := Table{Sheet: t.Reading.Sheet, Rows: t.Rows}
	for _, tab := range t.Tabs {
		table.Sheet = ""
		table.Sheets = append(table.Sheets, tab.Reading.Sheet)
	}
	for _, c := range t.Columns {
		table.Columns = append(table.Columns, Column{c.Name, typeOf(c)})
	}
	return table
}

// notify passes on a table's notices.
func (r *run) notify(d *delivery, t *draft.Table, nameSheet bool) {
	place := d.name
	if nameSheet {
		place += ", sheet " + tabular.Quote(t.Reading.Sheet)
	}
	for _, notice := range t.Notices {
		r.t.UI.Notify(notice.Class, "%s: %s", place, notice.Message)
	}
}
