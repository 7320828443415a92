package pin

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format"
	"github.com/git-jin/git-jin/internal/ingest/draft"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// survey is how new bytes for a known file have to be read.
type survey struct {
	format *format.Format
	// reading is complete. With AllSheets, each table has its own extent.
	reading afs.Reading
	sheets  []string
	tables  []*knownTable
	// tabs are the sheets of a stack, whose one table stands for them all.
	tabs []*knownTable
	// ignored is what the bytes need under `ignore_sheets`, beyond what their reading has.
	ignored []string
	// formats holds the columns whose values are not spelled as the file states.
	formats map[string]afs.Column
}

// knownTable is a table with what the contract expects of it.
type knownTable struct {
	*draft.Table
	// sheet is the entry of expected.sheets, if any.
	sheet *afs.Sheet
	shape afs.Shape
	// stated is how the contract would have read it.
	stated afs.Reading
	// optional lists the columns that only this member or only its neighbour has.
	optional []string
}

func (t *knownTable) name() string {
	if t.sheet == nil {
		return ""
	}
	return t.sheet.Name
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return rule.Fold(other) == rule.Fold(name) })
}

// without lists the names that others lacks.
func without(names, others []string) []string {
	folded := rule.FoldedSet(others)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return folded[rule.Fold(name)] })
}

// renamed applies a map of renames to one name.
func renamed(rename map[string]string, name string) string {
	for old, to := range rename {
		if rule.Fold(old) == rule.Fold(name) {
			return to
		}
	}
	return name
}

func merged[V any](base, over map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

// fitted is a reading without the options that a format does not have.
func fitted(r afs.Reading, format *format.Format) afs.Reading {
	if format.Key == "" {
		r.Format = ""
	}
	if !format.Sheets {
		r.Sheet, r.AllSheets, r.RenameSheets, r.UncachedFormulas = "", false, nil, ""
		r.StackSheets, r.IgnoreSheets = false, nil
	}
	if !format.Text {
		r.Delimiter, r.Escape, r.SpaceAfterDelimiter = "", "", false
	}
	if !format.Text && !format.Encoded {
		r.Encoding = ""
		r.KeepEmptyRows = false
	}
	if !format.Keyed || format.Typed {
		r.RowsIn = ""
	}
	if format.Keyed || !format.Loadable() {
		r.HeaderRows, r.NoHeader, r.NotesBelow = 0, false, false
		r.HeaderRow, r.Range, r.Footer = 0, "", nil
		r.Totals, r.TotalLabels, r.TotalColumns, r.TotalTolerance, r.KnownSlips = "", nil, nil, 0, nil
	}
	return r
}

// overlaid is a file's reading with what the flags state.
func overlaid(r, flags afs.Reading) afs.Reading {
	r.Delimiter, r.Encoding = cmp.Or(flags.Delimiter, r.Delimiter), cmp.Or(flags.Encoding, r.Encoding)
	r.UncachedFormulas, r.Rename = cmp.Or(flags.UncachedFormulas, r.UncachedFormulas), merged(r.Rename, flags.Rename)
	r.Footer = cmp.Or(flags.Footer, r.Footer)
	if flags.HeaderRow > 0 || flags.Range != "" {
		r.HeaderRow, r.Range = flags.HeaderRow, flags.Range
		r.NotesBelow = flags.NotesBelow || r.NotesBelow && flags.Range != ""
	}
	if flags.HeaderRows > 0 || flags.NoHeader {
		r.HeaderRows, r.NoHeader = flags.HeaderRows, flags.NoHeader
	}
	r.Inner = cmp.Or(flags.Inner, r.Inner)
	r.IgnoreInner = slices.Concat(r.IgnoreInner, without(flags.IgnoreInner, r.IgnoreInner))
	r.Format, r.RowsIn = cmp.Or(flags.Format, r.Format), cmp.Or(flags.RowsIn, r.RowsIn)
	return overlaidTotals(r, flags)
}

// surveyor reads one set of bytes as a known file.
type surveyor struct {
	*survey
	file  *afs.File
	bytes *draft.File
	flags afs.Reading
	// memberReadings are those of the file's current members that name a sheet or rename anything, the latest first.
	memberReadings []afs.Reading
	// earlier is nil for bytes that are already pinned.
	earlier *earlier
}

// givesTables is false for an entry whose files are only kept, as its next delivery then is.
func givesTables(f *afs.File) bool {
	if f.Source == nil {
		return false
	}
	isLoadable := func(m *afs.Member) bool { return tabular.FormatOf(m.Name, m.Reading).Loadable() }
	return tabular.FormatOf(f.Source.Path, f.Reading).Loadable() || slices.ContainsFunc(f.Source.Members, isLoadable)
}

// read starts from a stated reading, and departs from it only where the bytes show that it no longer holds.
func (r *run) read(ctx context.Context, f *afs.File, from, name string, stated, flags afs.Reading, e *earlier) (*survey, error) {
	reading := overlaid(stated, flags)
	open := draft.OpenAsStated
	if e != nil && flags.Format == "" && givesTables(f) {
		open = draft.OpenAnew
	}
	bytes, err := open(from, name, reading)
	if err != nil {
		return nil, err
	}
	reading.Format = bytes.Format.Key
	defer bytes.Close()
	bytes.UI, bytes.Flags = r.t.UI, flags
	s := &surveyor{file: f, bytes: bytes, flags: flags, earlier: e}
	s.survey = &survey{format: bytes.Format, reading: fitted(reading, bytes.Format)}
	for _, m := range slices.Backward(currentMembers(f)) {
		if m.Sheet != "" || len(m.Rename)+len(m.RenameSheets) > 0 {
			s.memberReadings = append(s.memberReadings, m.Reading)
		}
	}
	switch {
	case (f.AllSheets || f.StackSheets) && !s.format.Sheets:
		return nil, diag.Errorf(diag.SchemaMismatch, "this is no workbook, and %s reads all the sheets of one", f.ID).WithHint("pin it as a file of its own, with --new")
	case s.format.Sheets:
		err = s.readSheets(ctx)
	case s.format.Drafted():
		err = s.readTable(ctx, "", nil)
	}
	return s.survey, err
}

func (s *surveyor) readTable(ctx context.Context, name string, sheet *afs.Sheet) error {
	t := &knownTable{sheet: sheet, shape: s.file.Expected.Shape, stated: s.reading}
	t.stated.Sheet = name
	if sheet != nil {
		t.shape.RequiredColumns = slices.Concat(t.shape.RequiredColumns, sheet.RequiredColumns)
		t.shape.OptionalColumns = slices.Concat(t.shape.OptionalColumns, sheet.OptionalColumns)
		t.shape.Columns = merged(t.shape.Columns, sheet.Columns)
		t.stated.Footer = cmp.Or(s.flags.Footer, sheet.Footer, t.stated.Footer)
		if (sheet.HeaderRows > 0 || sheet.NoHeader) && s.flags.HeaderRows == 0 && !s.flags.NoHeader {
			t.stated.HeaderRows, t.stated.NoHeader = sheet.HeaderRows, sheet.NoHeader
		}
		if (sheet.HeaderRow > 0 || sheet.Range != "") && s.flags.HeaderRow == 0 && s.flags.Range == "" {
			t.stated.HeaderRow, t.stated.Range, t.stated.NotesBelow = sheet.HeaderRow, sheet.Range, sheet.NotesBelow
		}
	}
	// A column with a type must be there too, unless it is optional.
	typed := without(slices.Sorted(maps.Keys(t.shape.Columns)), slices.Concat(t.shape.RequiredColumns, t.shape.OptionalColumns))
	required := slices.Concat(t.shape.RequiredColumns, typed)
	t.shape.RequiredColumns = required
	var err error
	if t.Table, err = s.bytes.Table(ctx, t.stated, required); ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil || len(without(required, t.Names())) > len(required)/2 {
		// The header may have moved, or the delimiter changed.
		free := t.stated
		free.HeaderRow, free.Delimiter = s.flags.HeaderRow, s.flags.Delimiter
		if tabular.IsCorner(free.Range) && s.flags.Range == "" {
			free.Range = ""
		}
		other, otherErr := s.bytes.Table(ctx, free, required)
		if otherErr == nil && (err != nil || len(without(required, other.Names())) < len(without(required, t.Names()))) {
			t.Table, err = other, nil
		}
	}
	if err != nil {
		return err
	}
	s.repeatRenames(t)
	s.tables = append(s.tables, t)
	return missingColumns(t)
}

// repeatRenames repeats the renames of earlier members where the same name has come again.
func (s *surveyor) repeatRenames(t *knownTable) {
	for _, previous := range s.memberReadings {
		for _, c := range t.Columns {
			to := renamed(previous.Rename, c.Name)
			if to != c.Name && !hasName(t.Names(), to) && !hasName(t.shape.RequiredColumns, c.Name) {
				s.reading.Rename, c.Name = merged(s.reading.Rename, map[string]string{c.Name: to}), to
			}
		}
	}
}

func missingColumns(t *knownTable) error {
	var faults diag.List
	missing := without(t.shape.RequiredColumns, t.Names())
	spare := without(t.Names(), slices.Concat(t.shape.RequiredColumns, t.shape.OptionalColumns))
	if len(t.Columns) == 0 {
		return nil // JSON with no rows has no keys either
	}
	if err := refuseOtherPeriods(missing, spare); err != nil {
		return err
	}
	if len(missing) > 3 {
		fault := diag.Errorf(diag.SchemaMismatch, "the header lacks %s: %s",
			diag.Count(len(missing), "required column"), ui.Some(missing, 10)).
			WithDetail("row %d has: %s", t.Header.Row, ui.Some(t.Names(), 10)).
			WithHint("if this is another table, pin it with --new; if the supplier renamed them, add --rename SUPPLIERS=CONTRACTS for each")
		return offerRenames(fault, missing, spare)
	}
	for _, name := range missing {
		fault := diag.Errorf(diag.SchemaMismatch, "the required column %s is missing", tabular.Quote(name)).WithDetail("row %d has: %s", t.Header.Row, ui.Some(t.Names(), 20)).
			WithHint("ask for a new export, or move it to `optional_columns` in the contract")
		fault.Column = name
		if len(spare) > 0 {
			_ = offerRenames(fault, []string{name}, spare)
			guess := cmp.Or(diag.Nearest(name, spare), spare[0])
			fault.WithHint("if the supplier renamed it, add --rename %s", ui.Shell(guess+"="+name))
			spare = without(spare, []string{guess})
		}
		faults.Add(fault)
	}
	return faults.Err()
}

// overlaidTotals is a reading with what the flags state of totals.
func overlaidTotals(r, flags afs.Reading) afs.Reading {
	r.Totals, r.TotalTolerance = cmp.Or(flags.Totals, r.Totals), cmp.Or(flags.TotalTolerance, r.TotalTolerance)
	r.TotalLabels = slices.Concat(r.TotalLabels, without(flags.TotalLabels, r.TotalLabels))
	if len(flags.TotalColumns) > 0 {
		r.TotalColumns = flags.TotalColumns
	}
	if len(flags.KnownSlips) > 0 {
		r.KnownSlips = flags.KnownSlips
	}
	return r
}
