package pin

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/dlz"
	"github.com/git-jin/git-jin/internal/format"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// pinAgain answers for bytes that the entry has. Only --series and other reading options still do something.
func (r *run) pinAgain(ctx context.Context, d *delivery, known *afs.Pin) error {
	p := newPinned(recordOf(Unchanged, *known))
	p.SizeBytes = d.size
	r.result.Pins = append(r.result.Pins, p)
	rereads := d.rereads(known)
	undrafted := d.Replace && len(known.File.Expected.Columns) == 0 && !d.Text && d.isSeed()
	canRedraft := len(known.Channel.Pins(known.File)) == 1 && known.Channel.Script == ""
	switch m := known.Member; {
	case m == nil && d.Series != "":
		p.Changes = append(p.Changes, "it is now a series")
		return r.makeSeries(ctx, d, true)
	case (rereads || undrafted) && d.Replace && canRedraft:
		p.Action, p.shown = Redrafted, d.shown
		if err := errors.Join(r.redraft(ctx, d, p), d.showDecoded(ctx, p), r.reparse()); err != nil {
			r.result.Pins = r.result.Pins[:len(r.result.Pins)-1]
			return err
		}
	case rereads && canRedraft:
		return d.fault(diag.Conflict, "these bytes are pinned as %s.%s, and are read in another way than the flags say", d.channel, d.file).
			WithHint("add --replace to draft the entry's reading options and `expected` anew").
			Offer("Read the file anew, in the way that I have chosen", replacing)
	case rereads:
		return d.fault(diag.Conflict, "these bytes are pinned in %s.%s, and are read in another way than the flags say", d.channel, d.file).WithHint("change the options in %s", r.path)
	case m != nil && m.ReplacedBy != "":
		r.t.UI.Notify("replaced", "%s is on record as replaced by %s, and is not loaded; to go back to it, move `replaced_by` to the other member", d.name, m.ReplacedBy)
	case m != nil && d.inZone != "" && d.inZone != known.Path:
		r.t.UI.Notify("same_bytes", "%s has the same bytes as the period %s; list it under `ignore` to stop it waiting", d.shown, m.Period)
	case m != nil && cmp.Or(d.Period, periodIn(d.name), m.Period) != m.Period && path.Base(m.Name) != d.name:
		r.t.UI.Notify("same_bytes", "%s has the same bytes as the period %s, so it is not added; did the supplier send an old file?", d.shown, m.Period)
	}
	// A pin whose file a DLZ has lost, or never got, is mended by pinning it again.
	r.arrivals = append(r.arrivals, dlz.Arrival{From: d.from, Path: known.Path})
	for old := range d.Reading.Rename {
		d.renamed[old] = true
	}
	return nil
}

// rereads reports whether the flags ask for another reading than a pin has.
func (d *delivery) rereads(known *afs.Pin) bool {
	readings := []afs.Reading{known.Reading}
	for _, sheet := range known.File.Expected.Sheets {
		readings = append(readings, afs.Reading{HeaderRow: sheet.HeaderRow, HeaderRows: sheet.HeaderRows,
			NoHeader: sheet.NoHeader, Range: sheet.Range, Footer: sheet.Footer})
	}
	flags := fitted(d.Reading, tabular.FormatOf(known.Path, overlaid(known.Reading, d.Reading)))
	lacks := func(has func(afs.Reading) bool) bool { return !slices.ContainsFunc(readings, has) }
	differs := func(flag, have string) bool { return flag != "" && rule.Fold(flag) != rule.Fold(have) }
	have := known.Reading
	return flags.HeaderRow > 0 && lacks(func(r afs.Reading) bool { return max(1, r.HeaderRow) == flags.HeaderRow }) ||
		flags.HeaderRows > 0 && lacks(func(r afs.Reading) bool { return max(1, r.HeaderRows) == flags.HeaderRows }) ||
		flags.NoHeader && lacks(func(r afs.Reading) bool { return r.NoHeader }) ||
		flags.RowsIn != "" && flags.RowsIn != cmp.Or(have.RowsIn, format.WholeDocument) ||
		flags.Range != "" && lacks(func(r afs.Reading) bool { return r.Range == flags.Range }) ||
		changesTotals(have, flags) ||
		flags.Footer != nil && lacks(func(r afs.Reading) bool { return cmp.Or(r.Footer, &afs.Footer{}).Rows == flags.Footer.Rows }) ||
		flags.Delimiter != "" && flags.Delimiter != delimiterOf(known.Path, have) ||
		d.changesSheets(known) || differs(flags.Encoding, have.Encoding) || differs(flags.Format, have.Format) ||
		differs(flags.DecimalSeparator, notationOf(have).Decimal) ||
		d.DateCells != "" && !statesDateCells(known, d.DateCells) ||
		d.Text && known.Member == nil && len(known.File.Expected.Columns) > 0 && d.Replace
}

// pinnedAs finds the pin that already stands for a delivery. It is nil for
// new bytes, and for known ones that --period declares to cover another period.
func (d *delivery) pinnedAs(c *afs.Channel, f *afs.File) *afs.Pin {
	known := findPin(c, f, d.sha256)
	if known == nil || d.returnsTo(known) {
		return nil
	}
	period := cmp.Or(d.Period, periodIn(d.name))
	for _, p := range c.Pins(f) {
		if p.SHA256 == d.sha256 && p.Member != nil && p.Member.ReplacedBy == "" && p.Period == period {
			return &p
		}
	}
	if known.Member != nil && d.Period != "" && d.Period != known.Period && !d.fetched() {
		return nil
	}
	return known
}

// refuseRepeat stops known bytes that are meant to change the table, and would not. They are those
// of a replaced member under --replace, and a file whose name gives them a new period. Leaving
// that one out would lose the period, unless it only repeats the snapshot that is loaded.
func (d *delivery) refuseRepeat(known *afs.Pin) error {
	if m := known.Member; m != nil && m.ReplacedBy != "" && d.Replace && !d.fetched() {
		return d.fault(diag.Conflict, "these bytes are on record as replaced by %s, and cannot replace it in turn",
			m.ReplacedBy).
			WithHint("to go back to them, move `replaced_by` to the other member in the contract")
	}
	period := periodIn(d.name)
	isOtherPeriod := period != "" && known.Period != known.Delivery && period != known.Period &&
		!d.dates.overlap(period, known.Period)
	switch {
	case known.Member == nil || d.fetched() || d.Period != "" || !isOtherPeriod:
		return nil
	case path.Base(known.Path) == safeName(d.name), known.File.Load == afs.LoadLatest && known.Loaded:
		return nil
	}
	fault := d.fault(diag.Conflict, "it is named for %s, but has the same bytes as the period %s",
		period, known.Period).
		WithHint("ask whether the supplier sent an old file; if the two periods are truly alike, add --period %s",
			period).
		Offer("The two periods are truly alike", diag.Set("period", period))
	if d.inZone != "" {
		_ = fault.OrHint("to leave it unread, list it under `ignore`")
	}
	return fault
}

// returnsTo is true where a feed of snapshots has gone back to an earlier state, which is then its latest.
func (d *delivery) returnsTo(known *afs.Pin) bool {
	return d.fetched() && known.File.Load == afs.LoadLatest && !known.Loaded && known.Period != cmp.Or(d.Period, periodIn(d.name))
}

// changesTotals reports whether the flags say something else of totals than a pin does.
func changesTotals(have, flags afs.Reading) bool {
	want := overlaidTotals(have, flags)
	return len(differences(totalsKeys(have), totalsKeys(want))) > 0 || !slices.Equal(have.KnownSlips, want.KnownSlips)
}

// isSeed is false too where the project cannot be read, which drafting and the build both report.
func (d *delivery) isSeed() bool {
	if d.SeedAt == nil {
		return false
	}
	seed, _ := d.SeedAt(d.from)
	return seed != nil
}
