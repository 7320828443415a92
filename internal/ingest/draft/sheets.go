package draft

import (
	"context"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// sheetChoice parts a workbook's sheets with values into those to read and the others.
type sheetChoice struct {
	read []grid.Sheet
	// ignored is the whole of `ignore_sheets`. Remarks are those of them that nobody asked to leave out.
	ignored, remarks []string
}

// chooseSheets reads the sheet that given names, or else all but those that it ignores and those of remarks.
func (f *File) chooseSheets(ctx context.Context, given afs.Reading) (sheetChoice, error) {
	choice := sheetChoice{ignored: slices.Clone(given.IgnoreSheets)}
	sheets, err := f.Sheets(ctx)
	if err != nil {
		return choice, err
	}
	if err := refuseMisspelt(given.IgnoreSheets, sheets); err != nil {
		return choice, err
	}
	sheets = slices.DeleteFunc(sheets, func(s grid.Sheet) bool { return rule.Ignores(given.IgnoreSheets, s.Name) })
	if given.Sheet != "" {
		name, err := f.Sheet(given.Sheet)
		choice.read = []grid.Sheet{{Name: name}}
		for _, sheet := range sheets {
			if sheet.Name != name {
				choice.ignored = append(choice.ignored, sheet.Name)
			}
		}
		return choice, err
	}
	switch {
	case len(sheets) == 0 && len(given.IgnoreSheets) > 0:
		return choice, diag.Errorf(diag.SchemaMismatch, "each sheet with a value is ignored").
			WithHint("leave out an --ignore-sheet")
	case len(sheets) == 0:
		return choice, diag.Errorf(diag.SchemaMismatch, "no sheet has a value").WithHint("ask for a new export")
	case len(sheets) == 1:
		choice.read = sheets
		return choice, nil
	}
	for _, sheet := range sheets {
		lines, err := tabular.FirstValues(ctx, f.book.Rows(sheet.Name))
		if err != nil {
			return choice, InSheet(err, sheet.Name)
		}
		if areRemarks(sheet.Name, lines) {
			choice.remarks = append(choice.remarks, sheet.Name)
		} else {
			choice.read = append(choice.read, sheet)
		}
	}
	if len(choice.read) == 0 {
		choice.read, choice.remarks = sheets, nil
	}
	choice.ignored = append(choice.ignored, choice.remarks...)
	return choice, nil
}

// refuseMisspelt stops a name that is nearly that of a sheet. Any other may be meant for a later delivery.
func refuseMisspelt(ignored []string, sheets []grid.Sheet) error {
	var spare []string
	for _, sheet := range sheets {
		if !rule.Ignores(ignored, sheet.Name) {
			spare = append(spare, sheet.Name)
		}
	}
	for _, name := range ignored {
		isUsed := slices.ContainsFunc(sheets, func(s grid.Sheet) bool { return rule.Ignores([]string{name}, s.Name) })
		if near := diag.Nearest(name, spare); near != "" && !isUsed {
			return diag.Errorf(diag.SchemaMismatch, "the workbook has no sheet %s to ignore", tabular.Quote(name)).
				WithHint("did you mean %s?", tabular.Quote(near))
		}
	}
	return nil
}

var remarksName = lazy.Regexp(`^(read ?me|notes?|remarks?|comments?|about|info(rmation)?|` +
	`cover( ?(sheet|page))?|legende?|` +
	`(table of )?contents|instructions|metadata|disclaimer|hinweise?|bemerkungen|anmerkungen|erläuterungen|deckblatt|` +
	`inhalt|lisez-moi|remarques|notas)$`)

// areRemarks is true for a short sheet that holds prose and no table. A list of codes or names under
// a header is a table, and so are rows with figures. The sheet's name counts only in support.
func areRemarks(name string, lines [][]string) bool {
	const wordsInProse = 4
	widest, prose, pairs, measured := 0, 0, 0, 0
	for _, l := range lines {
		widest = max(widest, len(l))
		if len(strings.Fields(l[0])) >= wordsInProse {
			prose++
		}
		if len(l) > 1 {
			pairs++
		}
		if slices.ContainsFunc(l, figure().MatchString) {
			measured++
		}
	}
	if len(lines) == 0 || len(lines) == tabular.SampleRows || widest > 2 || 2*measured >= len(lines) {
		return false
	}
	if remarksName().MatchString(rule.Fold(name)) {
		return true
	}
	// A header is a name, and not a sentence or a label with a colon.
	first := lines[0][0]
	opensInProse := len(strings.Fields(first)) >= wordsInProse || strings.Contains(first, ":")
	return pairs == 0 && opensInProse && (len(lines) == 1 || 2*prose >= len(lines))
}

// chooseTables reads the sheets of a workbook that hold tables.
func (f *File) chooseTables(ctx context.Context, given afs.Reading) ([]*Table, sheetChoice, error) {
	choice, err := f.chooseSheets(ctx, given)
	if err != nil {
		return nil, choice, err
	}
	var tables []*Table
	var faults diag.List
	isNamed := given.Sheet != ""
	for _, sheet := range choice.read {
		given.Sheet = sheet.Name
		t, err := f.newTable(ctx, given)
		if !isNamed {
			err = InSheet(err, sheet.Name)
		}
		faults.Add(err)
		if err == nil && sheet.Hidden {
			t.notify("hidden_sheet", "the sheet is hidden in the workbook, and is read like any other; "+
				"--ignore-sheet leaves it out")
		}
		tables = append(tables, t)
	}
	if len(faults) > 0 {
		return nil, choice, faults.Err()
	}
	if given.StackSheets {
		stack, err := f.Stack(ctx, tables, nil, nil)
		if err != nil {
			return nil, choice, err
		}
		tables = []*Table{stack}
	}
	for _, name := range choice.remarks {
		tables[0].notify("remarks", "the sheet %s holds remarks and no table, so it is listed under "+
			"`ignore_sheets`; --sheet reads it",
			tabular.Quote(name))
	}
	return tables, choice, nil
}
