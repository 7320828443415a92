package pulse

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/ingest/inventory"
	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/tenant"
)

// lastRun is the newest record that this user wrote on this machine, or else
// an empty one. The journal also holds colleagues' runs, which say nothing of this clone.
func (r *reading) lastRun(ctx context.Context, log journal.Log) (last journal.Header, err error) {
	const searched = 1000
	user, machine := journal.Who(ctx, r.t)
	seen := 0
	type details struct {
		Aside bool `json:"aside"`
	}
	err = journal.Backward(ctx, r.t, log, func(record journal.Record[details]) bool {
		if record.User == user && record.Machine == machine && !record.Details.Aside {
			last = record.Header
		}
		seen++
		return last.RunID == "" && seen < searched
	})
	return last, err
}

// addBeat adds the beat of a log. Its state lists its troubles, or is the text in well if it has none.
func (r *reading) addBeat(ctx context.Context, log journal.Log, well string, troubles []string) error {
	last, err := r.lastRun(ctx, log)
	r.Beats = append(r.Beats, newBeat(string(log), well, troubles))
	r.Beats[len(r.Beats)-1].Last = last.FinishedAt
	return err
}

// addUnchecked adds a beat of which nothing could be compared. It is neither well nor in trouble.
func (r *reading) addUnchecked(ctx context.Context, log journal.Log, why string, troubles []string) error {
	err := r.addBeat(ctx, log, why, troubles)
	r.Beats[len(r.Beats)-1].Unchecked = len(troubles) == 0
	return err
}

func newBeat(name, well string, troubles []string) Beat {
	if len(troubles) == 0 {
		return Beat{Name: name, State: well, Healthy: true}
	}
	return Beat{Name: name, State: strings.Join(troubles, "; ")}
}

// deliveries finds drift, arrivals, gaps and overdue channels.
func (r *reading) deliveries(ctx context.Context, all remotes) error {
	contract, fault := afs.Load(r.head.Tree)
	if fault != nil {
		r.notice(Drift, "contract"+r.Commit, "the contract at HEAD cannot be read, so no pin was checked: run `git jin check`")
		return r.addBeat(ctx, journal.Extract, "", []string{"the contract cannot be read"})
	}
	inv, err := inventory.Take(ctx, r.t, contract, inventory.Options{Hashes: true})
	if err != nil {
		return err
	}
	r.Tenant, r.Pins = inv.Tenant, inv.Pins()
	for _, pin := range inv.Broken() {
		r.notice(Drift, pin.Path+pin.SHA256+string(pin.Status), "%s is %s in %s, against its pin at %s: run `git jin check`", pin.Path, pin.Status, pin.Holder(), pin.Fault.Place())
	}
	for _, arrival := range inv.Waiting {
		r.notice(Arrival, arrival.Path, "%s waits to be pinned in %s.%s: run `%s`", arrival.Path, arrival.Channel, arrival.File, arrival.Command())
	}
	for _, arrival := range inv.Uncommitted {
		r.notice(Exhale, "pinned"+arrival.Path, "%s is in the work tree's contract, which is not committed: commit %s",
			arrival.Path, contract.Path)
	}
	r.Gaps = inv.Gaps()
	for _, gap := range r.Gaps {
		series := gap.Channel + "." + gap.File
		r.notice(Gap, series+":"+gap.First+":"+gap.Last,
			"%s has no delivery for %s: pin what is missing, or add `%s` to its source's `skipped_periods`",
			series, gap, gap.Entry())
	}
	for _, channel := range inv.Channels {
		if channel.Overdue {
			r.notice(Overdue, channel.ID+channel.Due, "%s expects a delivery every %s; the last one pinned is of %s, and the next was due on %s", channel.ID, channel.ExpectEvery, channel.Newest, channel.Due)
		}
	}
	if err := r.structure(ctx); err != nil {
		return err
	}
	absent := inv.DLZ == "" && inv.NeedsDLZ()
	if place := r.t.DLZPath(ctx, contract); absent && place != "" {
		r.notice(Drift, "no DLZ", "the DLZ is not at %s, so no pin was checked: put it back, or run `git config jin.dlz %s`"+
			" if this clone is to have none", tenant.Shown(place), tenant.NoDLZ)
	}
	if err := r.uncommittedDeliveries(ctx, all); err != nil {
		return err
	}
	var troubles []string
	if n := len(inv.Uncommitted); n > 0 {
		troubles = append(troubles, diag.Count(n, "pin")+" to commit")
	}
	for _, kind := range [][3]string{
		{Drift, "fault", ""}, {Arrival, "delivery", " to pin"}, {Gap, "gap", ""}, {Overdue, "channel", " overdue"},
	} {
		if n := r.count(kind[0]); n > 0 {
			troubles = append(troubles, diag.Count(n, kind[1])+kind[2])
		}
	}
	if absent || inv.DLZ == "" && len(r.Pins) == 0 {
		return r.addUnchecked(ctx, journal.Extract, "no DLZ here, so pins are unchecked", troubles)
	}
	return r.addBeat(ctx, journal.Extract, diag.Count(len(r.Pins), "pin")+", no drift", troubles)
}

// uncommittedDeliveries finds files that were put into the DLZ's folder, or changed there, with no commit.
func (r *reading) uncommittedDeliveries(ctx context.Context, all remotes) error {
	if len(all) == 1 || all[1].repo.Bare {
		return nil
	}
	zone := all[1].repo
	changed, err := zone.Uncommitted(ctx)
	if err != nil {
		return err
	}
	head, unborn := zone.TreeAt("HEAD")
	for _, file := range changed {
		name := path.Base(file)
		if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") { // left by the system or by an open workbook
			continue
		}
		if unborn == nil {
			if _, err := head.Entry(file); err == nil {
				r.notice(Drift, "edited"+file, "%s was changed or deleted in the DLZ's folder, and builds use the delivered file:"+
					" run `git %s`", file, ui.Shell("-C", tenant.Shown(zone.Dir), "checkout", "HEAD", "--", file))
				continue
			}
		}
		r.notice(Arrival, file, "%s lies in the DLZ's folder, and is neither committed nor pinned: run `git jin pin %s`",
			file, ui.Shell(tenant.Shown(filepath.Join(zone.Dir, file))))
	}
	return nil
}

func (r *reading) count(class string) (n int) {
	for _, notice := range r.found {
		if notice.Class == class {
			n++
		}
	}
	return n
}

// structure repeats the structure checks that the last build failed, unless the contract has changed since.
func (r *reading) structure(ctx context.Context) error {
	last, err := r.lastRun(ctx, journal.Build)
	if err != nil || len(last.Errors) == 0 {
		return err
	}
	changed, err := r.t.Repo.Diff(ctx, last.AFSCommit, r.Commit, "pipeline.yml")
	if err != nil || len(changed) > 0 {
		return ctx.Err() // a commit that is gone says nothing of HEAD
	}
	var places []string
	for _, fault := range last.Errors {
		place := fmt.Sprintf("%s:%d", fault.File, fault.Line)
		if fault.Delivery != "" {
			place = fault.Delivery
		}
		if fault.Type == diag.SchemaMismatch && !slices.Contains(places, place) {
			places = append(places, place)
			r.notice(Drift, "structure"+place, "%s failed a structure check: run `git jin check`", place)
		}
	}
	return nil
}

func (r *reading) build(ctx context.Context) error {
	var troubles []string
	status, err := build.StatusOf(r.t)
	if err != nil && !diag.Is(err, diag.ContractInvalid) && !diag.Is(err, diag.InputMissing) && !diag.Is(err, diag.SchemaVersionUnsupported) {
		return err
	}
	if status == nil {
		status = &build.Status{}
	}
	if behind := status.Behind(); behind != "" {
		state, _, _ := strings.Cut(behind, ";")
		troubles = append(troubles, state)
		r.notice(Stale, r.Commit, "%s", behind)
	}
	last, err := r.lastRun(ctx, journal.Build)
	if err != nil {
		return err
	}
	if len(last.Errors) > 0 {
		troubles = []string{"the last build failed" + placesOf(last.Errors)}
		r.notice(Failed, last.RunID, "the last build, of %s, failed%s with %s: run `git jin make` to see why",
			git.Short(last.AFSCommit), placesOf(last.Errors), last.Errors[0].Type)
	}
	return r.addBeat(ctx, journal.Build, currentState(status.Manifest), troubles)
}

// currentState describes a KLS that is HEAD's. The manifest may be nil.
func currentState(m *kls.Manifest) string {
	switch {
	case m == nil || !m.IsSubset():
		return "the KLS is current"
	case m.HoldsBack(findings.Table):
		return "the KLS is current; it holds only the released tables, so findings are not counted"
	}
	return "the KLS is current; it holds only the released tables"
}

// placesOf names the models or deliveries in which a run failed, as " in models/costs.sql".
func placesOf(faults []journal.Fault) string {
	var places []string
	for _, fault := range faults {
		place := cmp.Or(fault.Delivery, fault.File)
		if place != "" && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	if len(places) == 0 {
		return ""
	}
	return " in " + ui.Some(places, 3)
}

// exhale finds what has not left this machine.
func (r *reading) exhale(ctx context.Context, all remotes) error {
	now, b := r.t.Now(), r.Backlog
	var unpublished []string
	if tally := b.Unpublished; tally.Count > 0 {
		unpublished = append(unpublished, diag.Count(tally.Count, "edit")+" unpublished for "+ui.Age(now.Sub(tally.Since)))
		r.notice(Exhale, "unpublished"+tally.Since.String(), "%s", tally.Unpublished(now))
	}
	byHand, err := r.t.Repo.Uncommitted(ctx, notebook.Dirs()...)
	if err != nil {
		return err
	}
	byHand = slices.DeleteFunc(byHand, func(file string) bool { return notebook.LayoutOf(file) == nil })
	if len(byHand) > 0 {
		unpublished = append(unpublished, diag.Count(len(byHand), "file")+" edited by hand, not committed")
		r.notice(Exhale, "uncommitted", "edits by hand to %s are not committed, so nobody else sees them: commit them", ui.Some(byHand, 3))
	}
	capture := newBeat("capture", "nothing waits", unpublished)
	capture.Last = b.LastEdit
	r.Beats = append(r.Beats, capture)
	return r.unpushed(ctx, all)
}

// unpushed tells of published edits and of commits, in either repository, that no remote has.
func (r *reading) unpushed(ctx context.Context, all remotes) error {
	var troubles []string
	for i, one := range all {
		if one.Remote == "" {
			continue
		}
		tally, err := one.unpushedCommits(ctx)
		if err != nil {
			return err
		}
		what := diag.Count(tally.Count, "commit") + " of the " + one.name
		next := "run `git " + ui.Shell("-C", tenant.Shown(one.repo.Dir), "push") + "`"
		if edits := r.Backlog.Unpushed; i == 0 && edits.Count > 0 {
			tally, what, next = edits, diag.Count(edits.Count, "edit")+" published and", "run `git jin publish --push`"
			if len(r.Backlog.Branches) > 0 {
				next = "push the branch " + ui.Some(r.Backlog.Branches, 3)
			}
		}
		if tally.Count > 0 {
			state := what + " not pushed for " + ui.Age(r.t.Now().Sub(tally.Since))
			troubles = append(troubles, state)
			r.notice(Exhale, "unpushed"+one.name+tally.Since.String(), "%s: %s", state, next)
		}
	}
	if all[0].Remote == "" {
		return r.addUnchecked(ctx, journal.Publish, "no remote", troubles)
	}
	return r.addBeat(ctx, journal.Publish, "all is pushed", troubles)
}

func (r *reading) reconcile(ctx context.Context) error {
	var troubles []string
	if tally := r.Backlog.Conflicts; tally.Count > 0 {
		troubles = append(troubles, diag.Count(tally.Count, "conflict"))
		r.notice(Exhale, "conflicts"+tally.Since.String(), "%s", tally.InConflict(r.t.Now()))
	}
	return r.addBeat(ctx, journal.Reconcile, "no conflicts", troubles)
}
