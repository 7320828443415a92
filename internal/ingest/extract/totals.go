package extract

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/tenant"
)

// ControlTotal is one number of a supplier's total, beside the sum of its rows.
type ControlTotal struct {
	Sheet string `json:"sheet,omitempty"`
	Row   int    `json:"row"`
	// Column is the supplier's name in a manifest, and the contract's everywhere else.
	Column string `json:"column"`
	Label  string `json:"label,omitempty"`
	// Stated and Computed have a decimal point, and as many decimals as their column.
	Stated   string `json:"stated"`
	Computed string `json:"computed"`
	// Inner is true for a total that another takes in.
	Inner bool `json:"inner,omitempty"`
	// Slip is the contract's reason for a total that does not add up.
	Slip string `json:"slip,omitempty"`
}

// ControlTotals are those of one table or one delivery.
type ControlTotals []ControlTotal

func controlTotals(o *Output, ending tabular.Ending) ControlTotals {
	if len(ending.Reconciled) == 0 {
		return nil
	}
	names, _ := o.Header.Names(nil, nil) // only a rename makes names clash
	var list ControlTotals
	for _, t := range ending.Reconciled {
		for _, f := range t.Figures {
			total := ControlTotal{
				Row: t.Row, Column: names[f.Column], Label: t.Label, Inner: !t.Outermost,
				Stated: f.Spell(f.Stated), Computed: f.Spell(f.Computed),
			}
			if f.Differs {
				total.Slip = t.Slip
			}
			list = append(list, total)
		}
	}
	return list
}

// controlTotals has the part's totals under the contract's names.
func (p *part) controlTotals() ControlTotals {
	if len(p.output.Totals) == 0 || p.table == "" {
		return nil
	}
	delivered, _ := p.output.Header.Names(nil, nil)
	names, _ := p.output.Header.Names(p.reading.Rename, statedNames(p.shape)) // the check reports names that clash
	list := slices.Clone(p.output.Totals)
	for i := range list {
		list[i].Sheet = p.output.Sheet
		if at := slices.Index(delivered, list[i].Column); at >= 0 {
			list[i].Column = names[at]
		}
	}
	return list
}

// ControlTotals calls yield with the totals of each of the table's deliveries, in period order.
func (t Table) ControlTotals(yield func(afs.Pin, ControlTotals) bool) {
	for _, p := range t.members {
		if list := p.controlTotals(); len(list) > 0 && !yield(p.unit.pin, list) {
			return
		}
	}
}

// TotalsOf finds a pin's totals where a `make` or a `pin` has left them. It extracts nothing.
func TotalsOf(t *tenant.Tenant, pin afs.Pin) ControlTotals {
	if pin.Channel.Script != "" || pin.Reading.Totals == "" && !hasFooter(pin) {
		return nil
	}
	u := newUnit(pin)
	u.planParts()
	for _, dir := range []string{t.Path(tenant.Source, u.folder()), stagingDir(t, u)} {
		m, _ := ReadManifest(dir) // `make` reports a damaged one
		if m == nil || keyOf(m.Recipe) != keyOf(u.recipe()) {
			continue
		}
		if u.isStack() {
			u.stack(sheetsOf(m))
		}
		var list ControlTotals
		for i, p := range u.parts[:min(len(u.parts), len(m.Outputs))] {
			p.output = m.Outputs[i]
			list = append(list, p.controlTotals()...)
		}
		return list
	}
	return nil
}

func hasFooter(pin afs.Pin) bool {
	return pin.Reading.Footer != nil || slices.ContainsFunc(pin.File.Expected.Sheets, func(s *afs.Sheet) bool { return s.Footer != nil })
}

// HasSlip reports whether a total does not add up, for a reason that the contract gives.
func (list ControlTotals) HasSlip() bool {
	return slices.ContainsFunc(list, func(t ControlTotal) bool { return t.Slip != "" })
}

// Sentence says how the rows stand to the totals, in words that follow a file's name. It is empty if there are none.
func (list ControlTotals) Sentence() string {
	const shown = 3
	if len(list) == 0 {
		return ""
	}
	if at := slices.IndexFunc(list, func(t ControlTotal) bool { return t.Slip != "" }); at >= 0 {
		t := list[at]
		return fmt.Sprintf("adds up to %s in %s, where the supplier's total in row %d is %s; known slip: %s",
			t.Computed, t.Column, t.Row, t.Stated, t.Slip)
	}
	main := slices.MaxFunc(list, func(a, b ControlTotal) int { return cmp.Compare(a.rank(), b.rank()) })
	var figures, zeros []string
	rows, tolerance := 0, ""
	for i, t := range list {
		switch {
		case t.Row != main.Row || t.Sheet != main.Sheet:
		case strings.Trim(t.Stated, "0.") == "":
			zeros = append(zeros, t.Stated+" in "+t.Column)
		default:
			figures = append(figures, t.Stated+" in "+t.Column)
		}
		if i == 0 || t.Row != list[i-1].Row || t.Sheet != list[i-1].Sheet {
			rows++
		}
		if t.Stated != t.Computed {
			tolerance = ", but for rounding"
		}
	}
	figures = append(figures, zeros...)
	if len(figures) > shown {
		figures = append(figures[:shown-1], diag.Count(len(figures)-shown+1, "more column"))
	}
	sentence := "reconciles to the supplier's total of " + rule.Join(figures, "and")
	if rows > 1 {
		sentence += ", and to " + diag.Count(rows-1, "other total")
	}
	return sentence + tolerance
}

// rank puts the largest of the outermost totals last.
func (t ControlTotal) rank() float64 {
	if t.Inner {
		return -1
	}
	stated, _ := strconv.ParseFloat(strings.TrimPrefix(t.Stated, "-"), 64) // Spell wrote it
	return stated
}

// refuseUnproved stands in for the search for totals in a folder that release 0.1.0 extracted, where
// the delivery is out of reach. That release read most totals as data, and cut a footer unseen.
func (p *part) refuseUnproved(ctx context.Context) error {
	if p.unit.manifest.TotalsChecked || p.unit.format.Keyed || !p.unit.format.Loadable() {
		return nil
	}
	if footer := p.reading.Footer; footer != nil && footer.Rows > 0 {
		return diag.Errorf(diag.InputMissing, "release %s cut its footer off without proving it a total or a remark",
			p.unit.manifest.JinVersion).
			WithHint("run `git jin make` once with the DLZ at hand, or copy source/ from a clone that has")
	}
	return tabular.CheckEnding(ctx, p.csvRows(), p.output.Header, p.totalsReading())
}

// totalsReading is the part's reading. A seam's manifest counts every row, so none is a total or a ruled line.
func (p *part) totalsReading() afs.Reading {
	reading := p.reading
	if source := p.unit.pin.File.Source; source != nil && source.Seam != "" && reading.Totals == "" {
		reading.Totals, reading.KeepEmptyRows = rule.Keep, true
		reading.Footer = cmp.Or(reading.Footer, &afs.Footer{})
	}
	return reading
}
