package pin

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/dlz"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/yamledit"
)

// pin edits the contract for one delivery.
func (r *run) pin(ctx context.Context, d *delivery) error {
	c, f := r.entry(d)
	if f != nil {
		if known := d.pinnedAs(c, f); known != nil {
			if err := d.refuseRepeat(known); err != nil {
				return err
			}
			return r.pinAgain(ctx, d, known)
		}
	}
	if err := checkGovernance(d, f); err != nil {
		return err
	}
	p := newPinned(Record{Action: Added, Channel: d.channel, File: d.file, SHA256: d.sha256, SizeBytes: d.size})
	p.shown, p.Inner = d.shown, d.Reading.Inner
	var err error
	if p.Delivery, err = r.deliveryID(d); err != nil {
		return err
	}
	if err = r.startStack(ctx, d, p); err != nil {
		return err
	}
	switch {
	case f == nil:
		err = r.newFile(ctx, d, p)
	case f.IsSeries():
		err = r.addMember(ctx, d, p)
	case d.Series != "":
		if err = r.makeSeries(ctx, d, false); err == nil {
			err = r.addMember(ctx, d, p)
		}
	case d.Replace || f.Source.SHA256 == "":
		err = r.replaceFile(ctx, d, p)
	default:
		fault := d.fault(diag.Conflict, "%s.%s already pins other bytes, in %s", c.ID, f.ID, f.Source.Path).
			WithDetail("--replace        this file corrects that one, and takes its place").
			WithDetail("--series all     each delivery adds a period, and all are loaded").
			WithDetail("--series latest  each delivery is a full snapshot, and the last is loaded").
			WithHint("add the flag that fits")
		return askHowItFollows(fault, newCandidate(c, f))
	}
	if err == nil {
		err = d.showDecoded(ctx, p)
	}
	if err == nil && !r.isParsed() {
		err = r.reparse()
	}
	if err == nil {
		r.arrivals = append(r.arrivals, dlz.Arrival{From: d.from, Path: p.Path})
		r.result.Pins = append(r.result.Pins, p)
	}
	return err
}

// checkGovernance asks for the flags of the source's type: a review of other bytes does not count.
func checkGovernance(d *delivery, f *afs.File) error {
	sourceType, have := d.Type, stated(governanceKeys(d.Governance).With("fetch", d.Fetch))
	if f != nil {
		sourceType = cmp.Or(d.Type, f.Source.Type)
		if sourceType != f.Source.Type && (f.IsSeries() || d.Series != "") {
			return d.fault(diag.ContractInvalid, "%s.%s is of type %s, and its members cannot differ in that", d.channel, f.ID, f.Source.Type).WithHint("leave out --type")
		}
		if rule.IsFetched(sourceType) {
			have = append(have, stated(governanceKeys(f.Source.Governance).With("fetch", f.Source.Fetch))...)
		}
	}
	var flags []string
	for _, key := range rule.RequiredKeys(sourceType) {
		if !slices.ContainsFunc(have, func(e yamledit.Entry) bool { return e.Key == key }) {
			flags = append(flags, "--"+strings.NewReplacer("_", "-", "fetch", "fetch-script").Replace(key))
		}
	}
	if len(flags) == 0 {
		return nil
	}
	fault := d.fault(diag.ContractInvalid, "a delivery of type %s needs %s", sourceType, rule.Join(flags, "and")).
		WithHint("add them; they answer for these bytes, so each new delivery states them afresh")
	fault.Question.About = d.name
	return askGovernance(fault, flags)
}

// deliveryID gives the files of one run the channel's next id of the day,
// and further members of one series the ids after it.
func (r *run) deliveryID(d *delivery) (string, error) {
	day := strings.ReplaceAll(d.Date, "-", "")
	key := [2]string{d.channel, day}
	if shared := r.first[key]; shared != "" && !slices.Contains(r.deliveryIDs(d.channel, d.file), shared) {
		return shared, nil
	}
	id, err := nextDelivery(day, r.deliveryIDs(d.channel, ""))
	r.first[key] = cmp.Or(r.first[key], id)
	return id, err
}

// deliveryIDs lists the ids that a file has used, or with no file its whole channel.
func (r *run) deliveryIDs(channel, file string) (ids []string) {
	q := Request{Channel: channel, File: file}
	for _, f := range q.entries(r.contract) {
		if !f.IsSeries() && f.Source.SHA256 != "" {
			ids = append(ids, f.Source.Delivery)
		}
		for _, m := range f.Source.Members {
			ids = append(ids, m.Delivery)
		}
	}
	return ids
}

func nextDelivery(day string, taken []string) (string, error) {
	const perDay = 10000
	next := 0
	for _, id := range taken {
		digits, isOfDay := strings.CutPrefix(id, day)
		if !isOfDay {
			continue
		}
		sequence, err := strconv.Atoi(digits)
		if err == nil {
			next = max(next, sequence+1)
		}
	}
	if next == perDay {
		return "", diag.Errorf(diag.LimitExceeded, "the channel has used its last delivery id of %s", day).WithHint("give another --date")
	}
	return fmt.Sprintf("%s%04d", day, next), nil
}

// ownFolder is where pinning puts a file's deliveries.
func (d *delivery) ownFolder() string { return d.channel + "/" + d.file + "/" }

// seriesFolder is the folder for a series that starts with the file at a path of the DLZ, if any.
func (d *delivery) seriesFolder(inZone string) string {
	if folder := path.Dir(inZone); folder != "." && !strings.HasPrefix(inZone, d.ownFolder()) {
		return folder + "/"
	}
	return d.ownFolder()
}

func (r *run) newFile(ctx context.Context, d *delivery, p *Pinned) error {
	c, _ := r.entry(d)
	var drafted yamledit.Map
	var err error
	if c == nil || c.Script == "" {
		if drafted, err = r.draftFile(ctx, d, p); err != nil {
			return err
		}
	}
	source := keys("type", cmp.Or(d.Type, "system_export"))
	if d.Series == "" {
		if d.Period != "" {
			return usage("--period is for a series, and %s.%s would be a single file", d.channel, d.file).WithHint("add --series all")
		}
		p.Path = cmp.Or(d.inZone, d.ownFolder()+d.hashed())
		source = slices.Concat(source, sourceKeys(p.Record), governanceKeys(d.Governance), keys("fetch", d.Fetch))
		drafted = append(slipKeys(d.Reading), drafted...)
	} else {
		series := &afs.File{ID: d.file, Load: d.Series, Source: &afs.Source{Type: d.Type, Path: d.seriesFolder(d.inZone)}}
		member, _, err := d.member(series, p)
		if err != nil {
			return err
		}
		source = source.With("path", series.Source.Path)
		if rule.IsFetched(d.Type) {
			source = append(source, governanceKeys(d.Governance)...)
		} else {
			member = append(member, stated(governanceKeys(d.Governance))...)
		}
		member = append(member, stated(slipKeys(d.Reading))...)
		source = source.With("fetch", d.Fetch).With("members", []any{flow(member)})
	}
	purpose := d.Purpose
	if d.shape != nil {
		purpose = cmp.Or(purpose, d.shape.Description)
	}
	if purpose == "" && !d.Uploaded {
		r.t.UI.Notify("purpose", "no --purpose was given, so a plain one is drafted; say in %s what the data is for", r.path)
	}
	purpose = cmp.Or(purpose, "The supplier's "+strings.ReplaceAll(d.file, "_", " ")+" file.")
	entry := keys("id", d.file, "purpose", purpose, "delivered_by", d.DeliveredBy, "load", d.Series)
	entry = stated(slices.Concat(entry, keys("source", stated(source)), drafted))
	purpose = cmp.Or(d.Purpose, "Deliveries of "+strings.ReplaceAll(d.channel, "_", " ")+" data.")
	r.keep(r.appendFile(d.channel, d.SourceSystem, purpose, entry))
	return refuseOtherSystem(d, c)
}

func refuseOtherSystem(d *delivery, c *afs.Channel) error {
	if c == nil || cmp.Or(d.SourceSystem, c.SourceSystem) == c.SourceSystem {
		return nil
	}
	return d.fault(diag.ContractInvalid, "the channel %s has the source system %s, and only a later member of a series can have another", c.ID, c.SourceSystem).
		WithHint("leave out --source-system, or name another channel")
}

// replaceFile gives a single file new bytes.
func (r *run) replaceFile(ctx context.Context, d *delivery, p *Pinned) error {
	c, f := r.entry(d)
	if d.Period != "" {
		return usage("--period is for a series, and %s.%s is a single file", c.ID, f.ID).WithHint("add --series all, or leave out --period")
	}
	at := r.filePath(c, f)
	var previous *afs.Pin
	if f.Source.SHA256 != "" {
		previous = &c.Pins(f)[0]
		p.Action, p.Replaces = Replaced, f.Source.Path
	}
	found, err := r.compare(ctx, d, p, previous)
	if err != nil {
		return err
	}
	if found != nil {
		r.adoptAsFile(at, f, found, p)
	}
	p.Path = cmp.Or(d.inZone, d.ownFolder()+d.hashed())
	r.setAll(at, slipKeys(d.Reading), "expected")
	source := at.To("source")
	r.setStated(source, slices.Concat(keys("type", d.Type), sourceKeys(p.Record), keys("fetch", d.Fetch)), "")
	if rule.IsFetched(cmp.Or(d.Type, f.Source.Type)) {
		r.setStated(source, governanceKeys(d.Governance), "")
	} else {
		r.setAll(source, governanceKeys(d.Governance), "")
	}
	r.describe(at, d, f)
	return refuseOtherSystem(d, c)
}

// describe brings what an entry says of its deliveries up to date.
func (r *run) describe(at yamledit.Path, d *delivery, f *afs.File) {
	r.setStated(at, keys("purpose", d.Purpose, "delivered_by", d.DeliveredBy), "source")
	if f.DeliveredAt != "" {
		r.set(at, "delivered_at", d.Date, "")
	}
}
