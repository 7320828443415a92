// Package pin lands deliveries in the DLZ and writes their entries in the work
// tree's contract. It never commits in the AFS: accepting a delivery is a reviewed change.
//
// A run has these steps. Plan stops before the last, and Run takes them all.
//
//  1. Find the files (find.go, fetch.go, seam.go).
//  2. Match each to its entry in the contract (match.go).
//  3. Edit the contract in memory (entry.go, series.go). A new entry is drafted from
//     the file (draft.go), and new bytes for a known one are held to it (compare.go).
//  4. Try the edited contract with the code that `make` uses (trial.go).
//  5. Land the files in the DLZ, and write the contract (save.go).
package pin

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/dlz"
	"github.com/git-jin/git-jin/internal/ingest/draft"
	"github.com/git-jin/git-jin/internal/ingest/extract"
	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Job is what a request asks for.
type Job int

// The jobs.
const (
	// PinFiles pins the request's Paths.
	PinFiles Job = iota
	// PinFetched runs the fetch scripts of the request's channel and file, or of all, and pins what they write.
	PinFetched
	// PinSeam pins all that the manifests of the request's Read list and the channel lacks.
	PinSeam
	// Renumber mends the contract after two branches have pinned members of one series.
	Renumber
)

// Request is files to pin, and what is said of them. Its fields are the flags of `git jin pin`.
type Request struct {
	Job Job
	// Read is the id of a read in seams.yml.
	Read string
	// Paths are local files or folders. With none, the members waiting in the DLZ are pinned.
	Paths         []string
	Channel, File string

	Purpose, Type, SourceSystem, DeliveredBy string
	// Date is YYYY-MM-DD, and today if empty.
	Date string
	// Series is afs.LoadAll, afs.LoadLatest or empty.
	Series, Period     string
	Replace, New, Text bool
	// DateCells is "swap" or "keep", for the dates of a workbook whose day and month may have been swapped.
	DateCells string
	// Reading is obeyed, and the rest of it is drafted. Its Rename may also name sheets.
	Reading    afs.Reading
	Governance afs.Governance
	// Fetch is the source's script, relative to scripts/.
	Fetch string
	// SeedAt, if set, gives nil for a file on disk that is no dbt seed.
	SeedAt func(path string) (*draft.Seed, error)

	// Uploaded is true where a form stands in for the flags. Files then go by their names, which must differ,
	// and a column that can be read in two ways is a question, where it would otherwise stay text.
	Uploaded bool
	// Answers are to the questions of earlier runs with the same uploaded files, the oldest first.
	Answers []Answer

	// spellings and noRename have no flag, since the user of a terminal edits the contract instead.
	spellings map[string]string
	noRename  bool
	// system is the one that an answer has named for a file.
	system string
}

// fetched is true for a fetch script's files, among which Replace may meet new periods.
func (q *Request) fetched() bool { return q.Job == PinFetched }

// allows reports whether an entry is among those that Channel and File leave open.
func (q *Request) allows(channel, file string) bool {
	return cmp.Or(q.Channel, channel) == channel && cmp.Or(q.File, file) == file
}

// entries yields the files with a source that the request allows.
func (q *Request) entries(contract *afs.Contract) iter.Seq2[*afs.Channel, *afs.File] {
	return func(yield func(*afs.Channel, *afs.File) bool) {
		for _, c := range contract.Channels {
			for _, f := range c.Files {
				if f.Source != nil && q.allows(c.ID, f.ID) && !yield(c, f) {
					return
				}
			}
		}
	}
}

// Action is what pinning did with a file.
type Action string

// The actions.
const (
	Added      Action = "added"
	Replaced   Action = "replaced"
	Unchanged  Action = "unchanged"
	Redrafted  Action = "redrafted"
	Renumbered Action = "renumbered"
	// Removed is for a file, other than a daily one, that its seam no longer lists.
	Removed Action = "removed"
)

// Result is what a run did, or what a plan would do.
type Result struct {
	DryRun bool      `json:"dry_run"`
	Pins   []*Pinned `json:"pins"`
	// Contract is the path of pipeline.yml, and Edited says whether its text is new.
	Contract string `json:"contract"`
	Edited   bool   `json:"edited"`
	// DLZCommit is empty if the DLZ had all the files.
	DLZCommit string `json:"dlz_commit"`
	// Before and After are the contract's text.
	Before, After []byte `json:"-"`
	// OtherWays has, for each uploaded file that has found its entry, how else it could be taken.
	// A run that fails has them too.
	OtherWays []diag.Question `json:"-"`
}

// Pinned is one file of a Result.
type Pinned struct {
	Record
	Tables []Table `json:"tables"`
	// Changes says how the file differs from the one before it.
	Changes []string `json:"changes"`

	shown string
}

func newPinned(record Record, changes ...string) *Pinned {
	return &Pinned{Record: record, Tables: []Table{}, Changes: append([]string{}, changes...)}
}

// Record is the part of a Pinned that is journalled, which quotes nothing from inside the file.
type Record struct {
	Action  Action `json:"action"`
	Channel string `json:"channel"`
	File    string `json:"file"`
	// Path is in the DLZ.
	Path string `json:"path"`
	// Inner is the file that is read, where Path is an archive.
	Inner     string `json:"inner,omitempty"`
	Delivery  string `json:"delivery"`
	Period    string `json:"period,omitempty"`
	SHA256    string `json:"sha256"`
	SizeBytes int64  `json:"size_bytes"`
	// Replaces is the path of the pin that is no longer loaded.
	Replaces string `json:"replaces,omitempty"`
}

// recordOf describes a pin that the contract already has. It leaves the size out.
func recordOf(action Action, p afs.Pin) Record {
	return Record{
		Action: action, Channel: p.Channel.ID, File: p.File.ID,
		Path: p.Path, Inner: p.Reading.Inner, Delivery: p.Delivery, Period: p.Period, SHA256: p.SHA256,
	}
}

// Table is a sheet or a text of a pinned file.
type Table struct {
	// Name is the source table, with its channel.
	Name  string `json:"name"`
	Sheet string `json:"sheet,omitempty"`
	// Sheets are those of a stack, which has no Sheet.
	Sheets  []string `json:"sheets,omitempty"`
	Rows    int      `json:"rows"`
	Columns []Column `json:"columns"`
	// Totals are the supplier's, which the rows add up to.
	Totals extract.ControlTotals `json:"totals,omitempty"`
}

// Column is a column with the contract's type.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Plan returns what Run would do. It leaves the contract, the DLZ and the journal as they are.
// It does run fetch scripts, but trusts none. It takes the tenant's lock.
func Plan(ctx context.Context, t *tenant.Tenant, request Request) (*Result, error) {
	r, err := begin(ctx, t)
	if err != nil {
		return nil, err
	}
	defer r.close()
	r.result.DryRun = true
	return r.result, r.plan(ctx, request)
}

// Run pins all files of a request, or none. It takes the tenant's lock.
func Run(ctx context.Context, t *tenant.Tenant, request Request) (*Result, error) {
	r, err := begin(ctx, t)
	if err != nil {
		return nil, err
	}
	defer r.close()
	commit, _ := t.Repo.Resolve("HEAD") // empty before the first commit
	record := journal.Start(t, "pin", commit)
	err = r.plan(ctx, request)
	if diag.Is(err, diag.Usage) {
		return r.result, err
	}
	if err == nil {
		err = r.save(ctx)
	}
	return r.result, r.result.journal(ctx, t, record, err)
}

// plan takes every step but the last, and leaves the outcome in r.result and r.arrivals.
func (r *run) plan(ctx context.Context, q Request) error {
	r.incomplete = q.Job == PinFiles && q.Governance.System != "" // the shapes may have gained a file
	if q.Job != Renumber {
		if err := r.restore(r.saved); err != nil {
			return err
		}
	}
	var err error
	switch q.Job {
	case PinFiles:
		if err = r.openZone(ctx); err == nil {
			err = r.requests(ctx, q.bySystem())
		}
	case PinFetched:
		err = r.pinFetched(ctx, q)
	case PinSeam:
		err = r.pinSeam(ctx, q)
	case Renumber:
		err = r.renumberAll()
	}
	if err != nil {
		return err
	}
	r.result.After = r.doc.Bytes()
	r.result.Edited = !bytes.Equal(r.result.Before, r.result.After)
	return nil
}

// requests edits the contract for each request, and then tries all new files together.
func (r *run) requests(ctx context.Context, requests []Request) error {
	var faults diag.List
	for _, request := range requests {
		faults.Add(r.request(ctx, &request))
	}
	uploaded := slices.ContainsFunc(requests, func(q Request) bool { return q.Uploaded })
	// An upload's questions come first, since the trial's faults may only follow from them.
	isPremature := diag.Is(faults.Err(), diag.Usage) || uploaded && len(faults) > 0
	if !isPremature && ctx.Err() == nil {
		faults.Add(r.try(ctx))
	}
	for _, fault := range faults {
		fault.WordSettings(asFlag)
	}
	if uploaded {
		faults = settleQuestions(faults)
	}
	return faults.Err()
}

// run is the edits of one run, none of which is saved until all have passed.
type run struct {
	*editor
	t      *tenant.Tenant
	zone   *dlz.Zone
	result *Result
	unlock func()
	// scratch is a folder for copies of the DLZ's files.
	scratch  string
	arrivals []dlz.Arrival
	// local holds where the bytes with a hash are on disk.
	local map[string]string
	// first holds the first delivery id of this run, by channel and day.
	first map[[2]string]string
}

// begin takes the tenant's lock and reads the contract's text. The caller closes the run.
func begin(ctx context.Context, t *tenant.Tenant) (*run, error) {
	unlock, err := t.Lock(ctx)
	if err != nil {
		return nil, err
	}
	e, err := openEditor(t.Repo.Dir)
	if err != nil {
		unlock()
		return nil, err
	}
	return &run{
		editor: e, t: t, unlock: unlock, scratch: filepath.Join(t.Repo.GitDir, "jin-pin"),
		result: &Result{Pins: []*Pinned{}, Contract: e.path, Before: e.saved},
		local:  map[string]string{}, first: map[[2]string]string{},
	}, nil
}

func (r *run) openZone(ctx context.Context) (err error) {
	r.zone, err = dlz.Open(ctx, r.t.DLZPath(ctx, r.contract), r.t.Path(tenant.Build))
	return err
}

func (r *run) close() {
	if r.zone != nil {
		r.zone.Close()
	}
	_ = os.RemoveAll(r.scratch) // the next run tries again
	r.unlock()
}
