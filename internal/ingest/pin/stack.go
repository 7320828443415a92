package pin

import (
	"context"
	"slices"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/draft"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/sys/yamledit"
)

// startStack has a known file read all its sheets as one table, where it read one of them.
func (r *run) startStack(ctx context.Context, d *delivery, p *Pinned) error {
	c, f := r.entry(d)
	if f == nil || !d.Reading.StackSheets || f.StackSheets {
		return nil
	}
	if len(f.Expected.Sheets) > 0 {
		return d.fault(diag.ContractInvalid, "%s.%s has expectations of single sheets, which a stack would not keep",
			c.ID, f.ID).
			WithHint("pin the stack as a table of its own, with --new and another --file")
	}
	ignored := slices.Concat(f.IgnoreSheets, r.leftOutAtFirst(ctx, c, f))
	at := r.filePath(c, f)
	r.setAll(at, keys("sheet", "", "stack_sheets", true, "ignore_sheets", flow(ignored)), "expected")
	for i := range f.Source.Members {
		r.setAll(r.memberPath(at, i), keys("sheet", ""), "")
	}
	p.Changes = append(p.Changes, "its sheets are now stacked, with their names in the column "+rule.SheetColumn)
	if len(ignored) > 0 {
		p.Changes = append(p.Changes, "still under ignore_sheets: "+ui.Some(ignored, 10))
	}
	return r.reparse()
}

// readStack reads each sheet as the contract expects, and leaves one table that stands for all.
func (s *surveyor) readStack(ctx context.Context) error {
	if s.flags.Sheet != "" {
		return usage("%s stacks all its sheets, so --sheet cannot choose one", s.file.ID).
			WithHint("leave sheets out with --ignore-sheet")
	}
	names := s.offered()
	if len(names) == 0 && s.earlier != nil {
		// What the previous delivery left out is all that this one has, as when a new year begins.
		s.earlier.leftOut = nil
		names = s.offered()
	}
	if len(names) == 0 {
		return diag.Errorf(diag.SchemaMismatch, "each sheet of the workbook is empty or ignored").
			WithHint("ask for a new export")
	}
	for _, name := range without(s.sheets, names) {
		s.ignore(name)
	}
	var faults diag.List
	for _, name := range names {
		for _, fault := range diag.All(draft.InSheet(s.readTable(ctx, name, s.expectedOf(name)), name)) {
			_ = fault.OrHint("if the sheet is no part of the table, add --ignore-sheet %s", ui.Shell(name)).
				Offer("The sheet is no part of the table", diag.Set("ignore-sheet", name))
			faults.Add(fault)
		}
	}
	if len(faults) > 0 {
		return faults.Err()
	}
	return s.stack(ctx)
}

func (s *surveyor) expectedOf(name string) *afs.Sheet {
	for _, sheet := range s.file.Expected.Sheets {
		if rule.Fold(sheet.Name) == rule.Fold(renamed(s.reading.RenameSheets, name)) {
			return sheet
		}
	}
	return nil
}

// stack replaces the tables of the sheets with one. It lies as the first sheet does that has no layout of its own.
func (s *surveyor) stack(ctx context.Context) error {
	s.tabs = s.tables
	var tabs []*draft.Table
	for _, tab := range s.tabs {
		tabs = append(tabs, tab.Table)
	}
	at := slices.IndexFunc(s.tabs, func(tab *knownTable) bool { return tab.sheet == nil })
	whole := *s.tabs[max(0, at)]
	stacked, err := s.bytes.Stack(ctx, tabs, whole.shape.RequiredColumns, whole.shape.OptionalColumns)
	if err != nil {
		return err
	}
	stacked.Reading, stacked.Titled = whole.Reading, whole.Titled
	if at < 0 {
		stacked.Reading, stacked.Titled = s.reading, false
	}
	whole.Table, whole.sheet = stacked, nil
	s.tables = []*knownTable{&whole}
	return nil
}

// ownLayout spells where a sheet's table lies, so that nothing of the stack's layout applies to it.
// It is empty if the two agree.
func ownLayout(tab, stack afs.Reading) yamledit.Map {
	if len(differences(extentKeys(stack), extentKeys(tab))) == 0 {
		return nil
	}
	if tab.Footer == nil && stack.Footer != nil {
		tab.Footer = &afs.Footer{}
	}
	if tab.HeaderRows == 0 && !tab.NoHeader && (stack.HeaderRows > 1 || stack.NoHeader) {
		tab.HeaderRows = 1
	}
	return extentKeys(tab)
}

// adoptTabs writes the layout of each sheet that lies unlike its stack, under expected.sheets. That holds
// for all members, so it is not written for the sheets in fixed, which a member that stays loaded has too.
func (r *run) adoptTabs(at yamledit.Path, f *afs.File, s *survey, p *Pinned, fixed []string) {
	for _, tab := range s.tabs {
		name := tab.Reading.Sheet
		layout := ownLayout(tab.Reading, s.tables[0].Reading)
		switch {
		case hasName(fixed, name):
			continue
		case tab.sheet == nil && len(layout) > 0:
			r.keep(r.doc.Append(at.To("expected", "sheets"), flow(append(keys("name", name), stated(layout)...))))
		case tab.sheet != nil && len(differences(extentKeys(tab.stated), extentKeys(tab.extent(tab.stated)))) > 0:
			layout = extentKeys(tab.extent(tab.stated))
			r.setAll(shapePath(at, f, tab), layout, "")
		default:
			continue
		}
		p.noteKeys(keys("the layout of "+name, flow(stated(layout))))
	}
}
