package pin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/shape"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

func usage(format string, args ...any) *diag.Error { return diag.Errorf(diag.Usage, format, args...) }

// request pins each file of a request in turn. One that fails leaves no edit
// behind, so that the faults of the others are their own.
func (r *run) request(ctx context.Context, request *Request) error {
	if err := r.checkRequest(request); err != nil {
		return err
	}
	shapes, err := r.shapesFor(request)
	if err != nil {
		return err
	}
	if r.incomplete && len(shapes) == 0 {
		r.incomplete = false
		if err := r.restore(r.doc.Bytes()); err != nil {
			return err
		}
	}
	r.incomplete = len(shapes) > 0
	deliveries, err := r.deliveries(ctx, request, shapes)
	if err != nil {
		return err
	}
	var faults diag.List
	renamed, dates := map[string]bool{}, plainDates{}
	r.batching = len(deliveries) > fewDeliveries
	for _, d := range deliveries {
		r.offerOtherWays(d)
		rewind := r.checkpoint()
		d.renamed, d.dates, r.local[d.sha256] = renamed, dates, d.from
		if err := r.pin(ctx, d); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			if err := rewind(); err != nil {
				return errors.Join(faults.Err(), err, r.restore(r.parsed)) // the fault is among the held members
			}
			faults.Add(diag.Placed(err, d.shown, 0))
		}
	}
	if len(r.held) > 0 {
		if err := r.reparse(); err != nil {
			return errors.Join(faults.Err(), err, r.restore(r.parsed))
		}
	}
	if r.incomplete && len(faults) == 0 {
		r.incomplete = false
		faults.Add(r.reparse())
	}
	for _, old := range slices.Sorted(maps.Keys(request.Reading.Rename)) {
		if len(faults) == 0 && !renamed[old] && len(r.arrivals) > 0 {
			faults.Add(usage("--rename names %s, which is no column or sheet of the new file", tabular.Quote(old)).
				WithHint("write the supplier's name first: --rename SUPPLIERS=CONTRACTS"))
		}
	}
	return faults.Err()
}

func (r *run) checkRequest(q *Request) error {
	var faults diag.List
	check := func(value string, err error) {
		if value != "" {
			faults.Add(err)
		}
	}
	check(q.Channel, rule.ChannelID(r.contract.Tenant, q.Channel))
	check(q.File, rule.ID("file id", q.File))
	check(q.SourceSystem, rule.SourceName("source_system", q.SourceSystem))
	check(q.Type, rule.OneOf("--type", q.Type, rule.SourceTypes...))
	check(q.Series, rule.OneOf("--series", q.Series, afs.LoadAll, afs.LoadLatest))
	for _, answer := range q.Answers {
		faults.Add(answer.Check())
	}
	q.Date = cmp.Or(q.Date, r.t.Now().Format(time.DateOnly))
	if _, err := time.Parse(time.DateOnly, q.Date); err != nil {
		faults.Add(usage("--date %q is not a date", q.Date).WithHint("write year, month and day: 2026-02-17"))
	}
	return faults.Err()
}

// deliveries finds a request's files and the entry of each, earlier periods first.
func (r *run) deliveries(ctx context.Context, q *Request, shapes []shape.File) (all []*delivery, err error) {
	var faults diag.List
	for _, given := range q.Paths {
		own := q.forFile(filepath.Base(given))
		if own != q {
			faults.Add(r.checkRequest(own))
		}
		found, err := r.find(ctx, own, given)
		faults.Add(err)
		if err == nil {
			all = append(all, found...)
		}
	}
	all, err = r.openArchives(ctx, all)
	faults.Add(err)
	if len(shapes) > 0 && len(faults) > 0 {
		return nil, faults.Err()
	} else if len(shapes) > 0 {
		return r.matchShapes(ctx, q, all, shapes)
	}
	entries := candidates(r.contract, q)
	for _, d := range all {
		if q.Uploaded {
			faults.Add(r.askTable(d, r.place(d)))
		} else if err := r.match(d, entries); err != nil {
			faults.Add(err)
		} else if err := r.checkEntry(d); diag.Is(err, diag.Usage) {
			return nil, err // the same flag is wanting for all of them
		} else {
			faults.Add(err)
		}
	}
	if len(q.Paths) == 0 {
		faults.Add(r.checkFilter(q))
		all, err = r.waiting(ctx, q)
		faults.Add(err)
		all, err = r.openArchives(ctx, all)
		faults.Add(err)
		for _, d := range all {
			if d.file == "" {
				faults.Add(errors.Join(r.match(d, entries), r.checkEntry(d)))
			}
		}
	}
	if len(faults) > 0 {
		return nil, faults.Err()
	}
	if q.Series != "" || q.File != "" || slices.ContainsFunc(all, r.joinsSeries) {
		periods := map[*delivery]string{}
		for _, d := range all {
			periods[d] = periodIn(d.name)
		}
		slices.SortStableFunc(all, func(a, b *delivery) int { return cmp.Compare(periods[a], periods[b]) })
	}
	return all, r.refuseClashes(all)
}

// place finds the entry of a delivery that has a request of its own.
func (r *run) place(d *delivery) error {
	if err := r.match(d, candidates(r.contract, d.Request)); err != nil {
		return err
	}
	return r.checkEntry(d)
}

func (r *run) joinsSeries(d *delivery) bool {
	_, f := r.entry(d)
	return d.Series != "" || f != nil && f.IsSeries()
}

func (r *run) checkFilter(q *Request) error {
	for _, f := range q.entries(r.contract) {
		if isInZoneSeries(f) {
			return nil
		}
	}
	if q.Channel == "" && q.File == "" {
		return nil
	}
	return usage("no file is named, and there is no series %s whose folder could hold one", strings.Trim(q.Channel+"."+q.File, ".")).
		WithHint("name the delivery: git jin pin FILE --channel %s", cmp.Or(q.Channel, "CHANNEL"))
}
