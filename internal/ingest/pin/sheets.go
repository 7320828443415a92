package pin

import (
	"cmp"
	"context"
	"slices"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/draft"
	"github.com/git-jin/git-jin/internal/ingest/extract"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// earlier is what the deliveries before a new one say about its sheets.
type earlier struct {
	// sheet is the one that the previous delivery was read from, if it had just one table.
	sheet string
	// leftOut holds the names, as `ignore_sheets` spells them, that need no flag to be left out again.
	leftOut []string
}

// earlierSheets gathers what was decided about the sheets of a file. Before may be nil.
func (r *run) earlierSheets(ctx context.Context, previous *afs.Pin, before *survey) *earlier {
	e := &earlier{}
	if previous == nil {
		return e
	}
	c, f := previous.Channel, previous.File
	if before != nil && len(before.tables) == 1 && !f.StackSheets {
		e.sheet = before.tables[0].Reading.Sheet
	}
	e.leftOut = slices.Clone(previous.Reading.IgnoreSheets)
	if !f.StackSheets {
		// In a stack, a name such as Jan may come back as data, so only the previous delivery counts.
		for _, m := range currentMembers(f) {
			e.leftOut = append(e.leftOut, m.IgnoreSheets...)
		}
	}
	e.leftOut = append(e.leftOut, r.leftOutAtFirst(ctx, c, f)...)
	return e
}

// leftOutAtFirst lists the sheets that a file leaves out with no `ignore_sheets`, because its first workbook had them.
func (r *run) leftOutAtFirst(ctx context.Context, c *afs.Channel, f *afs.File) []string {
	first := extract.Precedent(c.Pins(f))
	if first == nil || first.Reading.Sheet == "" && len(f.Expected.Sheets) == 0 {
		return nil
	}
	s, err := r.reread(ctx, f, first)
	if err != nil {
		return nil // a workbook that cannot be read vouches for no sheet
	}
	return s.unread(f)
}

// unread lists the sheets with values that are not read, not checked and not ignored.
func (s *survey) unread(f *afs.File) []string {
	var used []string
	for _, t := range s.tables {
		used = append(used, t.Reading.Sheet)
	}
	for _, sheet := range f.Expected.Sheets {
		used = append(used, sheet.Name)
	}
	return slices.DeleteFunc(without(s.sheets, used), func(name string) bool {
		return rule.Ignores(s.reading.IgnoreSheets, name) || hasName(used, renamed(s.reading.RenameSheets, name))
	})
}

func (s *surveyor) readSheets(ctx context.Context) error {
	filled, err := s.bytes.Sheets(ctx)
	if err != nil {
		return err
	}
	for _, sheet := range filled {
		s.sheets = append(s.sheets, sheet.Name)
	}
	if s.flags.Sheet != "" {
		if s.flags.Sheet, err = s.bytes.Sheet(s.flags.Sheet); err != nil {
			return err
		}
	}
	switch {
	case s.reading.StackSheets:
		return s.readStack(ctx)
	case s.reading.AllSheets:
		err = s.readAllSheets(ctx)
	default:
		err = s.readOneSheet(ctx)
	}
	if err != nil || s.earlier == nil {
		return err
	}
	return s.settleUnread()
}

// offered lists the sheets with values that neither the contract, nor a flag, nor an earlier delivery leaves out.
func (s *surveyor) offered() []string {
	ignored := slices.Concat(s.reading.IgnoreSheets, s.flags.IgnoreSheets)
	if s.earlier != nil {
		ignored = append(ignored, s.earlier.leftOut...)
	}
	return slices.DeleteFunc(slices.Clone(s.sheets), func(name string) bool { return rule.Ignores(ignored, name) })
}

// settleUnread notes the sheets that this delivery leaves out, and stops at one that nobody has decided on.
func (s *surveyor) settleUnread() error {
	// Naming another sheet than before is a choice among all that this workbook has.
	isChosen := !s.reading.AllSheets && s.flags.Sheet != "" && rule.Fold(s.flags.Sheet) != rule.Fold(s.earlier.sheet)
	offered := s.offered()
	var faults diag.List
	for _, name := range s.unread(s.file) {
		if isChosen || !slices.Contains(offered, name) {
			s.ignore(name)
			continue
		}
		other := "if it has more rows of the same table, add --stack-sheets; if it is the one to read, add --sheet " +
			ui.Shell(name)
		if s.reading.AllSheets {
			other = "to read it as a table, list it under expected.sheets"
		}
		fault := diag.Errorf(diag.SchemaMismatch, "the sheet %s has values and would go unread", tabular.Quote(name)).
			WithHint("%s; to leave it out, add --ignore-sheet %s", other, ui.Shell(name)).
			Ask("The workbook has a new sheet, %s. What becomes of it?", tabular.Quote(name)).
			Offer("It is left out", diag.Set("ignore-sheet", name))
		if !s.reading.AllSheets {
			_ = fault.Offer("It has more rows of the same table", diag.Set("stack-sheets", true)).
				Offer("It is the one to read", diag.Set("sheet", name))
		}
		fault.Sheet = name
		faults.Add(fault)
	}
	return faults.Err()
}

// ignore notes a sheet for the delivery's `ignore_sheets`, by the pattern that asked for it if there is one.
func (s *surveyor) ignore(name string) {
	if s.earlier == nil || rule.Ignores(slices.Concat(s.reading.IgnoreSheets, s.ignored), name) {
		return
	}
	patterns := slices.Concat(s.flags.IgnoreSheets, s.earlier.leftOut, []string{name})
	at := slices.IndexFunc(patterns, func(pattern string) bool { return rule.Ignores([]string{pattern}, name) })
	s.ignored = append(s.ignored, patterns[at])
}

func (s *surveyor) readAllSheets(ctx context.Context) error {
	var faults diag.List
	var wanted, taken []string
	for _, want := range s.file.Expected.Sheets {
		wanted = append(wanted, want.Name)
	}
	for _, want := range s.file.Expected.Sheets {
		name, err := s.findSheet(want.Name, without(s.sheets, slices.Concat(wanted, taken)))
		if err == nil {
			taken = append(taken, name)
			err = draft.InSheet(s.readTable(ctx, name, want), name)
		}
		faults.Add(err)
	}
	return faults.Err()
}

func (s *surveyor) readOneSheet(ctx context.Context) error {
	want := renamed(s.reading.RenameSheets, s.reading.Sheet)
	name, err := s.oneSheet(want)
	if err != nil {
		return err
	}
	isOnly := len(s.sheets) == 1 || s.flags.Sheet == ""
	if (want != "" || !isOnly) && rule.Fold(name) != rule.Fold(s.reading.Sheet) {
		s.reading.Sheet = name
	}
	expected := s.file.Expected.Sheets
	at := slices.IndexFunc(expected, func(sheet *afs.Sheet) bool {
		return rule.Fold(sheet.Name) == rule.Fold(cmp.Or(want, name))
	})
	if want == "" && len(expected) == 1 {
		at = 0
	}
	if at < 0 {
		s.reading.RenameSheets = s.file.RenameSheets
		return s.readTable(ctx, name, nil)
	}
	s.renameSheet(name, expected[at].Name)
	return s.readTable(ctx, name, expected[at])
}

// oneSheet finds the sheet to read where the contract wants one by name, or with no name the only one.
func (s *surveyor) oneSheet(want string) (string, error) {
	if s.flags.Sheet != "" {
		return s.flags.Sheet, nil
	}
	offered := s.offered()
	if want == "" && s.earlier != nil && len(offered) > 1 {
		want = s.earlier.sheet
	}
	if want != "" {
		name, err := s.findSheet(want, offered)
		switch {
		case err == nil:
			return name, nil
		case len(offered) != 1 && s.reading.Sheet != "":
			return "", err
		}
	}
	if len(offered) == 1 {
		return offered[0], nil
	}
	if len(offered) == 0 {
		return "", diag.Errorf(diag.SchemaMismatch, "each sheet of the workbook is empty, or was left out before").
			WithHint("ask for a new export, or name the sheet to read with --sheet").
			Offer("Read this sheet", diag.Fill("sheet", "Name of the sheet", s.sheets...))
	}
	return "", diag.Errorf(diag.SchemaMismatch, "the workbook has %s with values, and all but one would go unread",
		diag.Count(len(offered), "sheet")).
		WithDetail("its sheets: %s", ui.Some(offered, 10)).
		WithHint("name the one to read with --sheet, or read like sheets as one table with --stack-sheets").
		Ask("The workbook has several sheets. Which is the table?").
		Offer("One of them", diag.Among("sheet", "Sheet", offered...)).
		Offer("All of them together", diag.Set("stack-sheets", true))
}

// findSheet finds what the supplier now calls a sheet of the contract. Spare lists the sheets that it could be.
func (s *surveyor) findSheet(want string, spare []string) (string, error) {
	ways := append([]afs.Reading{{RenameSheets: s.flags.Rename}, s.reading}, s.memberReadings...)
	for i, way := range ways {
		for _, name := range s.sheets {
			to := renamed(way.RenameSheets, name)
			if rule.Fold(to) == rule.Fold(want) && (i > 0 || to != name) ||
				i > 1 && rule.Fold(way.Sheet) == rule.Fold(name) {
				s.renameSheet(name, want)
				return name, nil
			}
		}
	}
	if name, err := s.bytes.Sheet(want); err == nil {
		return name, nil // it is empty, which reading it reports
	}
	if slices.Contains(spare, s.flags.Sheet) {
		s.renameSheet(s.flags.Sheet, want)
		return s.flags.Sheet, nil
	}
	fault := diag.Errorf(diag.SchemaMismatch, "the workbook has no sheet %s", tabular.Quote(want)).
		WithDetail("its sheets: %s", ui.Some(s.sheets, 10)).
		WithHint("ask for a new export")
	fault.Sheet = want
	if len(spare) > 0 {
		guess := cmp.Or(diag.Nearest(want, spare), spare[0])
		fault.WithHint("if the supplier renamed it, add --rename %s", ui.Shell(guess+"="+want))
	}
	return "", offerRenames(fault, []string{want}, spare)
}

func (s *surveyor) renameSheet(name, want string) {
	if rule.Fold(name) != rule.Fold(want) {
		s.reading.RenameSheets = merged(s.reading.RenameSheets, map[string]string{name: want})
	}
}

// changesSheets reports whether the flags ask for other sheets than a pin is read from.
func (d *delivery) changesSheets(known *afs.Pin) bool {
	if !tabular.FormatOf(known.Path, known.Reading).Sheets {
		return false
	}
	flags, have := d.Reading, known.Reading
	isOtherSheet := flags.Sheet != "" && rule.Fold(flags.Sheet) != rule.Fold(have.Sheet) &&
		have.RenameSheets[flags.Sheet] == ""
	readsSeveral := have.AllSheets || have.StackSheets
	switch {
	case flags.StackSheets && !have.StackSheets:
		return true
	case isOtherSheet:
		// Where no sheet is named, the one that is read is the one that is not ignored.
		return readsSeveral || have.Sheet != "" || rule.Ignores(have.IgnoreSheets, flags.Sheet)
	}
	return readsSeveral && known.Member == nil && len(without(flags.IgnoreSheets, have.IgnoreSheets)) > 0
}
