package tabular

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format"
	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/ingest/totals"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// Ending is what a table holds besides data: the supplier's totals, and remarks under its last row.
type Ending struct {
	// Found is what the rows show, whatever the contract says of it.
	Found totals.Result
	// Names are the table's columns.
	Names []string
	// Reconciled are the totals that were left out.
	Reconciled []Reconciled
	// Refused is true if the contract does not fit what was found.
	Refused bool
}

// Reconciled is a total that adds up, or whose slip the contract knows.
type Reconciled struct {
	totals.Total
	// Slip is the contract's reason for a total that does not add up.
	Slip string
}

// Pass is one reading of a table. It carries what it has found to the next.
type Pass struct {
	ending *Ending
	// signs is what rules.longest came to in a reading that took a row of data for a ruled line.
	signs []int
	// again is true if the reading left out other rows than it should have.
	again bool
}

var errReadAgain = errors.New("the table must be read again, now that its rows of data are known")

// TotalsLast calls read, which reads a table with Pass.Shape. A total may stand above its block, so only the table's
// end shows which rows are totals. The first pass leaves out those that look like it. If that was wrong, it ends in an
// error and read is called again. Where an earlier reading of the table has given its ending, one pass is enough.
func TotalsLast(earlier *Ending, read func(*Pass) error) error {
	pass := &Pass{ending: earlier}
	err := read(pass)
	// The ruled lines and the totals can each ask for one more pass.
	for pass.again {
		pass.again = false
		err = read(pass)
	}
	return err
}

// reconciler leaves a table's totals out, and holds them to the contract.
type reconciler struct {
	reading afs.Reading
	pass    *Pass
	finder  *totals.Finder
	names   []string
	// left are the rows that a first reading has left out, and toLeave those that a second one has yet to.
	left    []int
	toLeave []Reconciled
}

func newReconciler(reading afs.Reading, header Header, pass *Pass) *reconciler {
	r := &reconciler{reading: reading, pass: pass}
	if pass.ending != nil {
		r.toLeave = pass.ending.Reconciled
		return r
	}
	r.names, _ = header.Names(reading.Rename, nil) // the sink reports names that clash
	footer := footerRows(reading)
	options := totals.Options{
		Expected: reading.Totals == rule.Reconcile || footer > 0, RemarksOnly: reading.Totals == rule.Keep && footer == 0,
		Labels: reading.TotalLabels, Tolerance: reading.TotalTolerance, DecimalComma: reading.DecimalSeparator == ",",
		Left: header.Column, Width: len(header.Cells),
	}
	if footer > 0 && reading.Footer.Contains != "" {
		options.Labels = append(slices.Clip(options.Labels), reading.Footer.Contains)
	}
	stated := rule.FoldedSet(reading.TotalColumns)
	for i, name := range r.names {
		if stated[rule.Fold(name)] {
			options.Columns = append(options.Columns, i)
		}
	}
	r.finder = totals.NewFinder(options, header.Row)
	return r
}

// leavesOut takes each row of the body, and reports whether it is taken for a total.
func (r *reconciler) leavesOut(row *grid.Row) bool {
	if r.finder == nil {
		isTotal := len(r.toLeave) > 0 && r.toLeave[0].Row == row.Number
		if isTotal {
			r.toLeave = r.toLeave[1:]
		}
		return isTotal
	}
	likely := r.finder.Add(row) && r.reading.Totals == rule.Reconcile
	if likely {
		r.left = append(r.left, row.Number)
	}
	return likely
}

func (r *reconciler) addRule(row *grid.Row) {
	if r.finder != nil {
		r.finder.AddRule(row.Number)
	}
}

// finish holds what was found to the contract. Footer has the rows that `footer` cut.
func (r *reconciler) finish(footer []*grid.Row) (Ending, error) {
	if r.finder == nil {
		return *r.pass.ending, nil
	}
	e := Ending{Found: r.finder.Finish(), Names: r.names}
	cut := math.MaxInt
	if len(footer) > 0 {
		cut = footer[0].Number
	}
	err := checkFooter(r.reading, footer, e.Found)
	if err == nil {
		err = errors.Join(r.checkTotals(&e, cut), checkRemarks(r.reading, e.Found, cut))
	}
	if err != nil {
		e.Refused = true
		return e, err
	}
	var want []int
	for _, t := range e.Reconciled {
		want = append(want, t.Row)
	}
	isCut := func(row int) bool { return row >= cut }
	if slices.Equal(slices.DeleteFunc(r.left, isCut), slices.DeleteFunc(want, isCut)) {
		return e, nil
	}
	r.pass.ending, r.pass.again = &e, true
	return e, errReadAgain
}

func (r *reconciler) checkTotals(e *Ending, cut int) error {
	// This is also the cause of any total that seems not to add up.
	if e.Found.DoubleCount != nil && r.reading.Totals != rule.Keep {
		return doubleCount(e.Found.DoubleCount)
	}
	var undecided, wrong Repeats
	for _, t := range e.Found.Totals {
		slip, inFooter := r.slipOf(t.Row), t.Row >= cut
		at := slices.IndexFunc(t.Figures, func(f totals.Figure) bool { return f.Differs })
		switch {
		case !inFooter && r.reading.Totals == rule.Keep:
		case !inFooter && t.Doubtful && !r.vouchesFor(t):
			undecided.Add(func() *diag.Error { return undecidedTotal(t) })
		case at >= 0 && slip == "":
			wrong.Add(func() *diag.Error { return r.wrongTotal(t, t.Figures[at], e.Found) })
		case !inFooter && r.reading.Totals == "":
			undecided.Add(func() *diag.Error { return undecidedTotal(t) })
		case at >= 0:
			e.Reconciled = append(e.Reconciled, Reconciled{Total: t, Slip: slip})
		default:
			e.Reconciled = append(e.Reconciled, Reconciled{Total: t})
		}
	}
	return errors.Join(wrong.Err(), undecided.Err())
}

// vouchesFor reports whether the contract settles a row that could add up by chance.
// Where it knows the supplier's labels, a row with another one stays in doubt.
func (r *reconciler) vouchesFor(t totals.Total) bool {
	return r.reading.Totals == rule.Reconcile && (len(r.reading.TotalLabels) == 0 || t.Label == "" || t.Known)
}

func (r *reconciler) slipOf(row int) string {
	for _, slip := range r.reading.KnownSlips {
		if slip.Row == row && (slip.Sheet == "" || r.reading.Sheet == "" || rule.Fold(slip.Sheet) == rule.Fold(r.reading.Sheet)) {
			return slip.Reason
		}
	}
	return ""
}

// blockOf names the rows that a total adds up.
func blockOf(t totals.Total) string { return spellRows(t.First, t.Last) }

func spellRows(first, last int) string {
	switch first {
	case 0:
		return "no rows"
	case last:
		return fmt.Sprintf("row %d", first)
	}
	return fmt.Sprintf("rows %d to %d", first, last)
}

func undecidedTotal(t totals.Total) *diag.Error {
	side, doubt := "above", "so every sum would count twice"
	if t.First > t.Row {
		side = "below"
	}
	if t.Doubtful {
		doubt = "and may be a total or data"
	}
	e := RowFault(t.Row, "is the sum of the rows %s it, %s", side, doubt).
		WithHint("%s to leave totals out and check them, or %s if the row is data",
			set("totals", rule.Reconcile), setting("totals", rule.Keep)).
		Ask("Is row %d a total?", t.Row).
		Offer("Yes: check the rows against it, and leave it out", diag.Set("totals", rule.Reconcile)).
		Offer("No, it is data", diag.Set("totals", rule.Keep))
	if t.Label != "" {
		return e.WithDetail("it is labelled %s, and adds up %s", Quote(t.Label), blockOf(t))
	}
	return e.WithDetail("it adds up %s", blockOf(t))
}

// doubleCount words totals that cannot be left out, since nothing shows that all of them were found.
func doubleCount(d *totals.DoubleCount) *diag.Error {
	const twice = "so a sum over the table would count twice"
	var e *diag.Error
	switch {
	case len(d.Blocks) > 0:
		e = RowFault(d.Row, "is the sum of %s and again of %s, %s",
			spellRows(d.Blocks[0].First, d.Blocks[0].Last), spellRows(d.Blocks[1].First, d.Blocks[1].Last), twice).
			WithDetail("the table breaks one total down in more than one way")
	case len(d.Parts) > 0:
		e = RowFault(d.Row, "is the sum of rows %s, which lie apart from it, %s", spellParts(d), twice)
		if d.Peers > 0 {
			e = e.WithDetail("and at least %s like it", diag.Count(d.Peers, "more row"))
		}
	case d.Peers > 0:
		e = RowFault(d.Row, "starts %d totals of the other rows, which lie apart from them, %s", d.Peers+1, twice)
	default:
		e = RowFault(d.Row, "is the sum of all the other rows, above and below it, %s", twice)
	}
	if d.Label != "" {
		e = e.WithDetail("row %d is labelled %s", d.Row, Quote(d.Label))
	}
	return e.WithHint("%s to load every row, and choose in a model the rows that count; or ask for an export "+
		"with one level of detail", set("totals", rule.Keep))
}

func spellParts(d *totals.DoubleCount) string {
	var parts []string
	for _, row := range d.Parts {
		parts = append(parts, strconv.Itoa(row))
	}
	if d.PartCount > len(parts) {
		parts = append(parts, fmt.Sprintf("%d more", d.PartCount-len(parts)))
	}
	return rule.Join(parts, "and")
}

func (r *reconciler) wrongTotal(t totals.Total, f totals.Figure, found totals.Result) *diag.Error {
	e := RowFault(t.Row, "states %s, and the rows add up to %s", f.Spell(f.Stated), f.Spell(f.Computed)).
		WithDetail("that is the total of column %s, over %s", Quote(r.names[f.Column]), blockOf(t))
	e.Column = r.names[f.Column]
	e = e.WithHint("ask the supplier for a corrected file")
	if tolerance := roundingOf(found); tolerance != "" {
		e = e.OrHint("if its figures are rounded, %s", set("total_tolerance", tolerance)).
			Offer("Its figures are rounded, so a total may be off by "+tolerance,
				diag.Set("total-tolerance", tolerance))
	}
	e = e.OrHint("if the rows are right, %s", set("known_slips", SlipRow(t.Row))).
		Offer("The rows are right, and the total is wrong", diag.Fill("known-slip", "Why").For(strconv.Itoa(t.Row)))
	if added := addedUp(t, r.names); len(added) > 0 && f.Rounding == 0 {
		var columns []diag.Option
		for _, name := range added {
			columns = append(columns, diag.Set("total-column", name))
		}
		e = e.OrHint("if only other columns are sums, %s", set("total_columns", TotalColumns(added))).
			Offer("The row adds up only "+rule.Join(added, "and"), columns...)
	}
	if footerRows(r.reading) == 0 {
		e = e.OrHint("if the row is data, %s", set("totals", rule.Keep)).
			Offer("The row is data, and no total", diag.Set("totals", rule.Keep))
	}
	return e
}

// addedUp names the columns in which a total is right, if they are few.
func addedUp(t totals.Total, names []string) (added []string) {
	const few = 4
	for _, f := range t.Figures {
		if !f.Differs && f.Stated != 0 {
			added = append(added, names[f.Column])
		}
	}
	if len(added) > few {
		return nil
	}
	return added
}

// roundingOf spells the least tolerance for all the differences that rounding explains, or "" if there is none.
func roundingOf(found totals.Result) string {
	most := 0.0
	for _, t := range found.Totals {
		for _, f := range t.Figures {
			if f.Differs {
				most = max(most, f.Rounding)
			}
		}
	}
	if most == 0 {
		return ""
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(most, 'g', 6, 64), 64) // it was just written as a number
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// CheckEnding holds the totals and remarks among the rows of a table's body to a reading that has no footer.
func CheckEnding(ctx context.Context, body format.Rows, header Header, reading afs.Reading) error {
	r := newReconciler(reading, header, &Pass{})
	err := body.Each(ctx, func(row *grid.Row) error {
		r.leavesOut(row)
		return nil
	})
	if err == nil {
		_, err = r.finish(nil)
	}
	return err
}
