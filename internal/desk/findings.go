package desk

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/git-jin/git-jin/internal/desk/browse"
	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/team/notes"
)

// pendingNews is the comparison of one build with the one before it. The other fields are set once ready is closed.
type pendingNews struct {
	build string
	ready chan struct{}

	News   *browse.News
	Faults diag.List
	IsNew  map[string]bool
	// Released is true where the data comes as releases, so that the next one will not be compared either.
	Released bool
}

// newsOf compares once for each build, and is nil while that takes long: it may have to wait for a running make.
func (v *visit) newsOf(current kls.Build) *pendingNews {
	const patience = 5 * time.Second
	if current.IsSubset() { // a comparison would build from the DLZ, and show findings that no release has
		return &pendingNews{News: &browse.News{}, Released: true}
	}
	for {
		known := v.news.Load()
		if known != nil && known.build == current.RunID {
			select {
			case <-known.ready:
				if diag.Is(known.Faults.Err(), diag.StorageUnavailable) { // it may pass
					v.news.CompareAndSwap(known, nil)
				}
				return known
			case <-time.After(patience):
				return nil
			}
		}
		if fresh := (&pendingNews{build: current.RunID, ready: make(chan struct{}), IsNew: map[string]bool{}}); v.news.CompareAndSwap(known, fresh) {
			fresh.Released = v.follower != nil && current.IsRelease()
			v.chores.Go(func() { fresh.fill(browse.NewsOf(v.life, v.t, current)) })
		}
	}
}

func (p *pendingNews) fill(news *browse.News, err error) {
	defer close(p.ready)
	p.Faults = diag.All(err)
	if err == nil {
		p.News = news
		p.Released = p.Released && news.Commit == ""
		for _, finding := range news.New {
			p.IsNew[finding.ID] = true
		}
	}
}

// notedCell is a cell with the note that holds it.
type notedCell struct {
	notes.Cell
	Note notes.Note
}

// Path is the cell's place in its note.
func (c notedCell) Path() string { return subjectPath(notes.Subject{Note: c.Note.ID, Cell: c.ID}) }

func cellsWhere(view *notes.View, wanted func(notes.Cell) bool) (cells []notedCell) {
	for _, note := range view.Notes {
		for _, cell := range note.Cells {
			if wanted(cell) {
				cells = append(cells, notedCell{cell, note})
			}
		}
	}
	return cells
}

type findingsView struct {
	*tally
	List     worklist
	Since    *pendingNews
	Findings []findings.Finding
	Paging   browse.Paging
	// Notes counts cells by finding.
	Notes map[string]int
}

// Severities and Statuses are what the list can be narrowed to.
func (*findingsView) Severities() []string { return severities }
func (*findingsView) Statuses() []string   { return statuses }

// CanDecideAll reports whether the list is longer than its page, and short enough for one request.
func (view *findingsView) CanDecideAll() bool {
	return view.Paging.Pages() > 1 && view.Paging.Total <= mostDecided
}

func (v *visit) findings() error {
	return v.showBuilt(page{Template: "findings", Section: "Findings", Title: "Findings"}, func(p *page) error {
		view := &findingsView{List: v.worklist(), Since: v.newsOf(p.Build().Build), Notes: map[string]int{}}
		view.List.OnlyNew = view.List.OnlyNew && view.Since != nil
		filter, err := v.filter(p.frame, view.List)
		if err != nil {
			return err
		}
		for _, cell := range cellsWhere(p.View, func(c notes.Cell) bool { return c.FindingID != "" }) {
			view.Notes[cell.FindingID]++
		}
		p.Data = view
		return v.read(p.frame, func(ctx context.Context, store *browse.Store) error {
			if view.tally, err = v.tallyOf(ctx, store, filter.Later); err != nil {
				return err
			}
			filter.Overlay = view.overlay
			if filter.IDs != nil || filter.Status == findings.Resolved {
				view.Findings, view.Paging, err = store.Findings(ctx, filter, v.pageNumber())
				return err
			}
			total := view.Count(filter.Signal, filter.Severity, filter.Status)
			filter = view.narrowed(filter, v.pageNumber())
			view.Findings, view.Paging, err = store.FindingsOf(ctx, filter, v.pageNumber(), total)
			return err
		})
	})
}

type findingView struct {
	ID   string
	List worklist
	// Finding is the first case, or a finding that is resolved. It is nil for any other that is gone.
	Finding *findings.Finding
	// Cases has more than one where a signal repeats an entity and a time bucket, and none for a finding that is gone.
	Cases []*browse.Case
	Total int64
	// Behind is the trace of the first case.
	Behind *traceView
	// TraceWaits is true where tracing is slow enough to wait until it is asked for.
	TraceWaits bool
	Notes      []notedCell
	// History has the newest decision first.
	History   []notes.Decided
	Conflicts []conflictCard
	Record    []keptText

	later []findings.Decision
}

func (v *visit) finding() error {
	id := v.r.PathValue("finding")
	return v.showBuilt(page{Template: "finding", Section: "Findings", Title: "Finding " + id}, func(p *page) error {
		filter, err := v.filter(p.frame, worklist{})
		if err != nil {
			return err
		}
		view := &findingView{ID: id, List: v.worklist(), later: filter.Later}
		const mostTracedAtOnce = 50_000
		table := p.Build().Table(findings.Table)
		view.TraceWaits = table != nil && table.Rows > mostTracedAtOnce && v.param("rows") == ""
		view.Notes = cellsWhere(p.View, func(c notes.Cell) bool { return c.FindingID == id })
		history := make(chan error, 1)
		go func() { history <- v.readDecisions(p.frame, view) }()
		err = v.read(p.frame, view.read)
		if err := cmp.Or(err, <-history); err != nil {
			return err
		}
		p.Data, p.Target = view, "/findings/"+id
		if view.Finding != nil {
			p.Title = view.Finding.Signal + ": " + view.Finding.EntityType + " " + view.Finding.EntityID
		} else if len(view.Notes)+len(view.History) == 0 {
			return missing("this build has no finding %q", id).
				WithHint("a later delivery or a change of its signal may have resolved it")
		}
		return nil
	})
}

// readDecisions adds a finding's history, its conflicts, and the decisions that gave way.
func (v *visit) readDecisions(f *frame, view *findingView) (err error) {
	if view.History, err = f.View.DecisionHistory(v.ctx, v.t.Repo, view.ID); err != nil {
		return err
	}
	slices.Reverse(view.History)
	noNote := func(note string) bool { return note == "" }
	view.Conflicts = slices.DeleteFunc(conflictCards(f.View, noNote), func(c conflictCard) bool {
		return c.Finding != view.ID
	})
	record, err := v.record(f.View, noNote)
	view.Record = slices.DeleteFunc(record, func(kept keptText) bool { return kept.Item != view.ID })
	return err
}

func (view *findingView) read(ctx context.Context, store *browse.Store) error {
	const mostCases = 10
	// Laying decisions over a large table is slow, and only those on the finding's entity can change it.
	filter := findings.Filter{IDs: []string{view.ID}}
	found, err := store.FirstFindings(ctx, filter, mostCases+1)
	if len(found) > 0 {
		filter.Signal = found[0].Signal
		filter.Later = slices.DeleteFunc(slices.Clone(view.later), func(d findings.Decision) bool {
			return d.Signal != found[0].Signal || d.EntityID != found[0].EntityID
		})
	}
	if len(filter.Later) > 0 {
		found, err = store.FirstFindings(ctx, filter, mostCases+1)
	}
	if err != nil {
		return err
	}
	if len(found) == 0 {
		filter.Status, filter.Later = findings.Resolved, view.later
		found, err = store.FirstFindings(ctx, filter, 1)
		if len(found) > 0 {
			view.Finding = &found[0]
		}
		return err
	}
	view.Finding = &found[0]
	for i, finding := range found[:min(mostCases, len(found))] {
		c, err := store.Case(ctx, finding, found[:i])
		if err != nil {
			return err
		}
		view.Cases = append(view.Cases, c)
	}
	view.Total = int64(len(found))
	if view.Total > mostCases {
		_, paging, err := store.Findings(ctx, filter, 1)
		if err != nil {
			return err
		}
		view.Total = paging.Total
	}
	if view.TraceWaits {
		return nil
	}
	column := "amount"
	if found[0].Amount == "" {
		column = "entity_id"
	}
	// The evidence is worth showing even where its trace fails.
	view.Behind = &traceView{Of: view.Cases[0].Figure(column)}
	view.Behind.Faults = diag.All(view.Behind.read(ctx, store))
	return nil
}
