package pin

import (
	"cmp"
	"slices"

	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// columnChange is how a table's columns differ from those of the delivery before it.
type columnChange struct {
	// added and gone are names as the contract has them. Optional is the contract's `optional_columns`.
	added, gone, optional []string
	// combined is true where both deliveries are loaded.
	combined bool
	// place names the sheet for a message, or is empty.
	place string
}

// refuseRename stops where one column goes as another comes. If it is a rename, its values would be
// split over two columns, or leave an optional column NULL, and no later check would show it.
func (c columnChange) refuseRename() error {
	added, gone := without(c.added, c.optional), c.gone
	if !c.combined {
		gone = without(gone, without(gone, c.optional))
	}
	added = slices.DeleteFunc(added, func(name string) bool { return isAnotherPeriod(name, gone) })
	if len(added) == 0 || len(gone) == 0 {
		return nil
	}
	guess := cmp.Or(diag.Nearest(gone[0], added), added[0])
	return diag.Errorf(diag.SchemaMismatch, "the column %s is gone%s, and %s is new", tabular.Quote(gone[0]),
		c.place, tabular.Quote(guess)).
		WithHint("if it is the same one, add --rename %s; if not, list both in `optional_columns`",
			ui.Shell(guess+"="+gone[0])).
		Ask("The column %s is gone%s. Has it a new name?", tabular.Quote(gone[0]), c.place).
		Offer("Yes", diag.Among("rename", "It is now called", added...).For(gone[0]).Proposing(guess)).
		Offer("No, the new columns hold something else", diag.Set("no-rename", true))
}

// isAnotherPeriod reports whether a column's name is one of the others with another date or month in it.
func isAnotherPeriod(name string, others []string) bool {
	// The point keeps the end of a name from being taken for an extension.
	isDated := func(name string) bool { return stem(name+".") != words(name+".") }
	return isDated(name) && slices.ContainsFunc(others, func(other string) bool {
		isSameDate := words(name+".") == words(other+".") ||
			periodIn(name+".") != "" && periodIn(name+".") == periodIn(other+".")
		return isDated(other) && stem(other+".") == stem(name+".") && !isSameDate
	})
}

// refuseOtherPeriods stops a table with columns for each period whose periods have moved on.
// A rename would put the figures of one period under the name of another, so none is suggested.
func refuseOtherPeriods(missing, spare []string) error {
	moved := slices.DeleteFunc(slices.Clone(missing), func(name string) bool { return !isAnotherPeriod(name, spare) })
	if len(moved) == 0 {
		return nil
	}
	fault := diag.Errorf(diag.SchemaMismatch, "the header lacks %s: %s", diag.Count(len(missing), "required column"),
		ui.Some(missing, 10)).
		WithDetail("it has columns of other periods: %s", ui.Some(spare, 10)).
		WithHint("if the periods move on with each delivery, move the old ones to `optional_columns` in the " +
			"contract; or pin this as a table of its own, with --new")
	fault.Column = missing[0]
	return fault
}

// repeatedName matches the number that tells a repeated heading from the first.
var repeatedName = lazy.Regexp(`_[0-9]+$`)

// refuseTwin stops where a new column has the heading of another, so that only their order would tell which
// is the known one.
// Cells is the header as it was delivered, and names has the name of each.
func (c columnChange) refuseTwin(cells, names []string) error {
	added := rule.FoldedSet(without(c.added, c.optional))
	first := map[string]int{}
	for i, cell := range cells {
		heading := rule.Fold(cell)
		twin, isRepeated := first[heading]
		if !isRepeated {
			first[heading] = i
			continue
		}
		isNumbered := rule.Fold(names[i]) != heading &&
			repeatedName().ReplaceAllString(rule.Fold(names[i]), "") == heading
		if heading != "" && added[rule.Fold(names[i])] && !added[rule.Fold(names[twin])] && isNumbered {
			return diag.Errorf(diag.SchemaMismatch, "two columns%s are now headed %s, and either may be the known one",
				c.place, tabular.Quote(cell)).
				WithHint("if the first is, add --rename %s; if the second is, add --rename %s --rename %s",
					ui.Shell(names[i]+"=NAME"), ui.Shell(names[twin]+"=NAME"), ui.Shell(names[i]+"="+names[twin])).
				Ask("Two columns%s are headed %s. Which is the one that earlier files had?",
					c.place, tabular.Quote(cell)).
				Offer("The first", diag.Set("rename", names[i]).For(names[twin]+" (new)")).
				Offer("The second", diag.Set("rename", names[twin]).For(names[twin]+" (new)"),
					diag.Set("rename", names[i]).For(names[twin]))
		}
	}
	return nil
}

// refuseShortRows stops where rows begin to end before a column of figures or dates. Such a row may
// have lost a cell anywhere, which shifts the others. A text at the end is often just left off.
func refuseShortRows(before, now *knownTable) error {
	row := now.FirstShortRow()
	if row == 0 || before.FirstShortRow() > 0 {
		return nil
	}
	last := now.Columns[len(now.Columns)-1]
	declared := now.declared(last).Type
	if declared == "" || declared == "text" || hasName(now.shape.OptionalColumns, last.Name) {
		return nil
	}
	fault := diag.Errorf(diag.SchemaMismatch, "row %d has fewer cells than the header, so its values may be shifted",
		row).
		WithDetail("the delivery before it had no such row").
		WithHint("ask for a corrected export; if rows may end before the column %s, move it to `optional_columns`",
			tabular.Quote(last.Name))
	fault.Row = row
	return fault
}
