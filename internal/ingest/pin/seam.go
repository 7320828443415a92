package pin

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/upstream"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/sys/yamledit"
)

// seamPinning brings one channel's entries up to date with one read.
type seamPinning struct {
	*run
	Request
	read *afs.SeamRead
	// created has the offers of each new entry, by file id.
	created map[string][]upstream.Offer
}

func (r *run) pinSeam(ctx context.Context, request Request) error {
	s := &seamPinning{run: r, Request: request, created: map[string][]upstream.Offer{}}
	if err := s.findRead(request.Read); err != nil {
		return err
	}
	repo, err := upstream.Open(ctx, r.t, s.read, false)
	if err != nil {
		return err
	}
	offers, err := repo.Offers(ctx)
	repo.Close()
	if err != nil {
		return diag.Placed(err, afs.SeamsFile, s.read.Line)
	}
	if err := s.pinOffers(offers); err != nil {
		return err
	}
	return s.try(ctx)
}

// findRead finds the read, and the channel if only one has that read.
func (s *seamPinning) findRead(readID string) error {
	s.read = s.contract.Seams.Read(readID)
	if s.read == nil {
		e := diag.Errorf(diag.ForbiddenIO, "%s declares no read with the id %s", afs.SeamsFile, readID).At(afs.SeamsFile, 0).
			WithHint("declare it, as in `reads: [{id: events, seam: S1, repo: ../event-bus, schema_versions: [event.v1]}]`")
		for _, read := range cmp.Or(s.contract.Seams, &afs.Seams{}).Reads {
			e.WithHint("--seam takes the id of a read, such as %s", read.ID)
			if read.Seam == readID {
				break
			}
		}
		return e
	}
	var holders []string
	for _, c := range s.contract.Channels {
		if slices.ContainsFunc(c.Files, s.isFed) {
			holders = append(holders, c.ID)
		}
	}
	if s.Channel == "" && len(holders) != 1 {
		return usage("pin needs --channel, which names the schema of the seam's table").WithHint("add one, such as --channel upstream")
	} else if s.Channel == "" {
		s.Channel = holders[0]
	}
	return s.checkRequest(&s.Request)
}

func (s *seamPinning) isFed(f *afs.File) bool { return f.Source != nil && f.Source.Seam == s.read.ID }

// pinOffers gives each endpoint that has files an entry of its own.
func (s *seamPinning) pinOffers(offers []upstream.Offer) error {
	if len(offers) == 0 {
		return diag.Errorf(diag.InputMissing, "%s has no manifest of %s", s.read.Repo, s.read.Seam).At(afs.SeamsFile, s.read.Line).
			WithDetail("looked for %s", s.read.Endpoints[0].Manifest).WithHint("run `git jin export` there, and commit what it writes")
	}
	several := offers[0].Endpoint != offers[len(offers)-1].Endpoint
	for _, endpoint := range s.read.Endpoints {
		own := slices.DeleteFunc(slices.Clone(offers), func(o upstream.Offer) bool { return o.Endpoint != endpoint })
		c, f := s.entryOf(endpoint)
		var err error
		switch {
		case f != nil && s.read.Snapshot != "":
			err = s.replaceTiles(c, f, own)
		case f != nil:
			err = s.extend(c, f, endpoint, own)
		case len(own) == 0:
		case several:
			err = s.addEntry(c, cmp.Or(s.File, s.read.ID)+"_"+endpoint.Name, own)
		default:
			err = s.addEntry(c, cmp.Or(s.File, s.read.ID), own)
		}
		if err == nil {
			err = s.reparse()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// entryOf finds the file that has members of an endpoint, or else one of the read that has none yet.
func (s *seamPinning) entryOf(endpoint *afs.Endpoint) (c *afs.Channel, entry *afs.File) {
	c = s.contract.Channel(s.Channel)
	if c == nil {
		return nil, nil
	}
	for _, f := range c.Files {
		if pins := c.Pins(f); s.isFed(f) && len(pins) == 0 {
			entry = cmp.Or(entry, f)
		} else if s.isFed(f) && slices.ContainsFunc(pins, func(p afs.Pin) bool { return s.isOf(endpoint, p) }) {
			return c, f
		}
	}
	return c, entry
}

func (s *seamPinning) isOf(endpoint *afs.Endpoint, p afs.Pin) bool {
	e, _ := s.read.Match(p.Path)
	return e != nil && e.Path == endpoint.Path
}

// member spells an offer as the next delivery of the channel.
func (s *seamPinning) member(file, folder string, o upstream.Offer, action Action) (yamledit.Map, error) {
	taken := s.deliveryIDs(s.Channel, "")
	if n := len(s.result.Pins); n > 0 && s.result.Pins[n-1].Action != Removed {
		taken = append(taken, s.result.Pins[n-1].Delivery)
	}
	delivery, err := nextDelivery(strings.ReplaceAll(s.Date, "-", ""), taken)
	period, _ := rule.Pattern(o.Endpoint.Path).Match(o.Path)
	period = cmp.Or(period, strings.TrimSuffix(path.Base(o.Path), path.Ext(o.Path)))
	if s.read.Snapshot != "" {
		period = tileNumber(o.Path)
	}
	record := Record{
		Action: action, Channel: s.Channel, File: file, Path: o.Path,
		Delivery: delivery, Period: period, SHA256: o.SHA256, SizeBytes: max(o.Bytes, 0),
	}
	s.result.Pins = append(s.result.Pins, newPinned(record))
	name := strings.TrimPrefix(o.Path, path.Clean(folder)+"/")
	return memberKeys(period, name, record), err
}

func (s *seamPinning) addEntry(c *afs.Channel, id string, offers []upstream.Offer) error {
	if c != nil && c.File(id) != nil {
		return diag.Errorf(diag.Conflict, "%s.%s exists, and holds other files than %s", c.ID, id, offers[0].Endpoint.Path).WithHint("give the new table another id with --file")
	}
	var members []any
	for _, o := range offers {
		member, err := s.member(id, "", o, Added)
		if err != nil {
			return err
		}
		members = append(members, flow(stated(member)))
	}
	s.created[id] = offers
	purpose := cmp.Or(s.Purpose, "What the seam "+s.read.Seam+" brings from "+s.read.Repo+".")
	entry := stated(keys("id", id, "purpose", purpose, "load", s.Series, "source", keys("seam", s.read.ID, "members", members)))
	if path.Ext(offers[0].Path) == ".csv" { // the manifest counts every row, so none is a footer
		entry = entry.With("footer", flow(keys("rows", 0)))
	}
	return s.appendFile(s.Channel, s.SourceSystem, purpose, entry)
}

// extend adds the new files, and gives changed ones their new hash. A changed day needs Replace.
func (s *seamPinning) extend(c *afs.Channel, f *afs.File, endpoint *afs.Endpoint, offers []upstream.Offer) error {
	list, pins := s.filePath(c, f).To("source", "members"), c.Pins(f)
	place := map[string]int{}
	for i, p := range pins {
		place[p.Path] = i
	}
	var changedDays []string
	for _, o := range offers {
		i, known := place[o.Path]
		delete(place, o.Path)
		switch {
		case !known && !slices.Contains(f.Source.Ignore, o.Path):
			member, err := s.member(f.ID, f.Source.Path, o, Added)
			s.keep(cmp.Or(err, s.doc.Append(list, flow(stated(member)))))
		case !known || pins[i].SHA256 == o.SHA256:
		case o.Day != "" && !s.Replace:
			changedDays = append(changedDays, o.Day)
		default:
			member, err := s.member(f.ID, f.Source.Path, o, Replaced)
			s.keep(err)
			s.setAll(list.To(i), member[1:], "")
		}
	}
	for i, p := range slices.Backward(pins) {
		if _, gone := place[p.Path]; gone && s.isOf(endpoint, p) && !rule.Pattern(endpoint.Path).IsDaily() {
			s.keep(s.doc.Delete(list.To(i)))
			s.result.Pins = append(s.result.Pins, newPinned(recordOf(Removed, p)))
		}
	}
	if len(changedDays) > 0 {
		return diag.Errorf(diag.IntegrityMismatch, "%s has changed a daily file that %s.%s pins: %s", s.read.Repo, c.ID, f.ID, ui.Some(changedDays, 5)).At(s.path, f.Line).
			WithHint("ask whoever writes it why; --replace accepts the new bytes")
	}
	return nil
}
