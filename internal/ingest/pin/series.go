package pin

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/dlz"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/sys/yamledit"
)

// undated is the period of a file that became a series without one. It sorts before every date.
const undated = "0000"

// currentMembers lists the members that are not replaced, by period.
func currentMembers(f *afs.File) []*afs.Member {
	members := slices.DeleteFunc(slices.Clone(f.Source.Members), func(m *afs.Member) bool { return m.ReplacedBy != "" })
	slices.SortFunc(members, func(a, b *afs.Member) int { return cmp.Compare(a.Period, b.Period) })
	return members
}

// member settles the delivery's place in a series. It returns the first keys of the
// new member, and the member that it replaces, if any.
func (d *delivery) member(f *afs.File, p *Pinned) (yamledit.Map, *afs.Member, error) {
	members := currentMembers(f)
	period, err := d.period(f, members)
	if err != nil {
		return nil, nil, err
	}
	name, inFolder := within(f.Source.Path, d.inZone)
	if !inFolder {
		name = d.hashed()
	}
	if d.fetched() && slices.ContainsFunc(f.Source.Members, func(m *afs.Member) bool { return m.Name == name }) {
		name = p.Delivery + "/" + safeName(d.name)
	}
	p.Path, p.Period = path.Join(f.Source.Path, name), cmp.Or(period, p.Delivery)
	var replaced *afs.Member
	var periods []string
	for _, m := range members {
		periods = append(periods, m.Period)
		if m.Period == period || period == "" && d.Replace {
			replaced = m
		}
	}
	switch {
	case replaced != nil && !d.Replace:
		fault := d.fault(diag.Conflict, "%s.%s already has the period %s, from %s",
			d.channel, f.ID, period, replaced.Name).
			WithHint("if this file corrects that one, add --replace; if it covers another period, say which with --period").
			Ask("The table %s.%s has the period %s already. What is this file?", d.channel, f.ID, period).
			Offer("A correction, which takes the place of "+path.Base(replaced.Name), replacing)
		return nil, nil, offerOtherPeriod(fault, period)
	case replaced == nil && d.Replace && !d.fetched():
		return nil, nil, d.fault(diag.Conflict, "%s.%s has no period %s to replace", d.channel, f.ID, period).WithDetail("its periods: %s", ui.Some(periods, 24)).
			WithHint("name one with --period, or leave out --replace to add this one").
			Ask("The table %s.%s has no period %s to correct. What is this file?", d.channel, f.ID, period).
			Offer("A new period", adding).
			Offer("A correction of another period", diag.Among("period", "Period", periods...))
	}
	return stated(memberKeys(period, name, p.Record)), replaced, nil
}

var digit = lazy.Regexp(`[0-9]`)

// period is what the delivery covers, or "" where its delivery id stands in for that.
func (d *delivery) period(f *afs.File, members []*afs.Member) (string, error) {
	period := cmp.Or(strings.TrimSpace(d.Period), periodIn(d.name))
	dated := slices.DeleteFunc(slices.Clone(members), func(m *afs.Member) bool { return m.Period == undated })
	last, byDelivery := "2026-01", f.Load == afs.LoadLatest && period == ""
	if n := len(dated); n > 0 {
		last, byDelivery = dated[n-1].Period, f.Load == afs.LoadLatest && dated[n-1].Period == dated[n-1].Delivery
	}
	const hint = "say what it covers, as in --period %s"
	switch {
	case d.Period == "" && byDelivery:
		return "", nil
	case period == "":
		fault := d.fault(diag.ContractInvalid, "the name %s holds no one clear date to take as its period", d.name)
		return "", askPeriod(fault.WithHint(hint, last), last)
	case slices.ContainsFunc(members, func(m *afs.Member) bool { return m.Period == period }):
		return period, nil
	case len(dated) > 0 && d.Period == "" && digit().ReplaceAllString(period, "0") != digit().ReplaceAllString(last, "0"):
		fault := d.fault(diag.ContractInvalid, "the name gives the period %s, but the series has periods such as %s",
			period, last)
		return "", askPeriod(fault.WithHint(hint, last), last)
	case f.Load == afs.LoadAll && len(dated) < len(members) && len(dated) > 0 && period < dated[0].Period:
		return "", d.fault(diag.Conflict, "%s has no period yet, and might cover %s too", members[0].Name, period).WithHint("write its period in the contract in place of %q, then pin this again", undated)
	}
	for _, m := range dated {
		if f.Load == afs.LoadAll && d.dates.overlap(m.Period, period) {
			fault := d.fault(diag.Conflict, "the period %s overlaps %s, so rows would count twice", period, m.Period).
				WithHint("to correct that period, use --period %s --replace", m.Period).
				Ask("The period %s overlaps %s, which the table has. What is this file?", period, m.Period).
				Offer("A correction of "+m.Period, diag.Set("period", m.Period), replacing)
			return "", offerOtherPeriod(fault, m.Period)
		}
	}
	return period, nil
}

// plainDates remembers each period in the one spelling of its date, or as "" if it is no date.
type plainDates map[string]string

func (p plainDates) of(period string) string {
	date, known := p[period]
	if known {
		return date
	}
	periods, rest := cutPeriods(words(period + "."))
	if len(periods) == 1 && strings.Trim(rest, "_") == "" {
		date = periods[0]
	}
	p[period] = date
	return date
}

// overlap is true for two spellings of one date, and for a day or a month and what holds it.
func (p plainDates) overlap(a, b string) bool {
	outer, inner := p.of(a), p.of(b)
	if len(inner) < len(outer) {
		outer, inner = inner, outer
	}
	rest, isWithin := strings.CutPrefix(inner, outer)
	return outer != "" && isWithin && (rest == "" || rest[0] == '-')
}

// addMember writes a member as one line, in the order of periods. So two branches that fill
// different gaps merge by themselves, and any other conflict is settled by keeping both lines.
func (r *run) addMember(ctx context.Context, d *delivery, p *Pinned) error {
	c, f := r.entry(d)
	if cmp.Or(d.Series, f.Load) != f.Load {
		return d.fault(diag.ContractInvalid, "%s.%s is a series with `load: %s`", c.ID, f.ID, f.Load).WithHint("leave out --series, or change `load` in %s", r.path)
	}
	member, replaced, err := d.member(f, p)
	if err != nil {
		return err
	}
	previous := neighbour(c, f, replaced, p.Period)
	found, err := r.compare(ctx, d, p, previous)
	if err != nil {
		return err
	}
	at := r.filePath(c, f)
	if cmp.Or(d.SourceSystem, c.SourceSystem) != c.SourceSystem {
		member = member.With("source_system", d.SourceSystem)
	}
	if found != nil {
		member = append(member, r.adoptAsMember(at, f, found, p)...)
	}
	member = append(member, stated(slipKeys(d.Reading))...)
	if replaced != nil {
		name, _ := within(f.Source.Path, p.Path)
		r.set(r.memberPath(at, slices.Index(f.Source.Members, replaced)), "replaced_by", name, "")
		p.Action, p.Replaces = Replaced, previous.Path
	}
	place := len(f.Source.Members)
	for place > 0 && f.Source.Members[place-1].Period > p.Period {
		place--
	}
	r.setStated(at.To("source"), keys("fetch", d.Fetch), "members")
	r.describe(at, d, f)
	if all := currentMembers(f); f.Load == afs.LoadLatest && len(all) > 0 && all[len(all)-1].Period > p.Period {
		r.t.UI.Notify("not_loaded", "%s is on record but not loaded, because the period %s is later", d.name, all[len(all)-1].Period)
	}
	r.insertMember(c, f, place, flow(append(member, stated(governanceKeys(d.Governance))...)))
	return nil
}

// neighbour is the pin to compare a new member with: the one that it
// replaces, or else the nearest before it, or else the first.
func neighbour(c *afs.Channel, f *afs.File, replaced *afs.Member, period string) *afs.Pin {
	var nearest *afs.Member
	for _, m := range currentMembers(f) {
		if nearest == nil || m.Period < period {
			nearest = m
		}
	}
	if nearest == nil {
		return nil
	}
	// Only this pin is made, since a series may have thousands.
	file, source := *f, *f.Source
	file.Source, source.Members = &source, []*afs.Member{cmp.Or(replaced, nearest)}
	pin := c.Pins(&file)[0]
	pin.File = f
	return &pin
}

// makeSeries turns a single file into a series whose one member is its pin. With own, d is that very file.
func (r *run) makeSeries(ctx context.Context, d *delivery, own bool) error {
	c, f := r.entry(d)
	at, s := r.filePath(c, f), f.Source
	folder, members := d.seriesFolder(s.Path), []any{}
	name, inFolder := within(folder, s.Path)
	if s.SHA256 != "" {
		if !inFolder {
			from, err := r.copyOut(ctx, dlz.Want{Path: s.Path, SHA256: s.SHA256})
			if err != nil {
				return err
			}
			name = s.SHA256[:hashDigits] + "/" + path.Base(s.Path)
			r.arrivals = append(r.arrivals, dlz.Arrival{From: from, Path: folder + name})
		}
		period := r.firstPeriod(d, path.Base(s.Path), own)
		member := memberKeys(period, name, Record{Delivery: s.Delivery, SHA256: s.SHA256, SizeBytes: s.SizeBytes})
		if !rule.IsFetched(s.Type) {
			member = append(member, governanceKeys(s.Governance)...)
		}
		member = append(member, slipKeys(f.Reading)...)
		members = append(members, flow(stated(member)))
	}
	source := at.To("source")
	r.set(at, "load", d.Series, "source")
	r.setAll(at, slipKeys(afs.Reading{}), "")
	r.setAll(source, keys("path", folder, "delivery", nil, "sha256", nil, "size_bytes", nil), "")
	if !rule.IsFetched(s.Type) {
		r.setAll(source, governanceKeys(afs.Governance{}), "")
	}
	r.set(source, "members", members, "")
	if folder == d.ownFolder() {
		// What else is in the folder was pinned before, and replaced.
		others, err := r.zone.List(path.Clean(folder))
		r.keep(err)
		r.setStated(source, keys("ignore", slices.DeleteFunc(others, func(other string) bool {
			return other == name || other == d.hashed() || folder+other == d.inZone || len(path.Dir(other)) != hashDigits
		})), "")
	}
	return r.reparse()
}

// firstPeriod is the period of the file that a series starts from.
func (r *run) firstPeriod(d *delivery, name string, own bool) string {
	next := cmp.Or(d.Period, periodIn(d.name))
	period := cmp.Or(periodIn(name), monthBefore(name, next))
	switch {
	case own && next != "", d.Replace && period == "" && next != "":
		return next
	case d.Series == afs.LoadLatest && next == "":
		return ""
	case period != "":
		return period
	case d.Series == afs.LoadAll:
		r.t.UI.Notify("period", "the name %s holds no date, so its period is %q; write in %s which one it covers", name, undated, r.path)
	}
	return undated
}
