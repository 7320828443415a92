package desk

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/desk/browse"
	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/team/notes"
)

var (
	severities = []string{"high", "medium", "low"}
	statuses   = []string{findings.Open, findings.Accepted, findings.Dismissed, findings.Resolved}
)

// worklist is the findings that an address picks. A finding's page keeps it, for next and previous.
type worklist struct {
	Signal, Severity, Status string
	OnlyNew                  bool
}

func (v *visit) worklist() worklist {
	return worklist{v.param("signal"), v.param("severity"), v.param("status"), v.param("new") != ""}
}

// At is a path with the worklist's parameters, after some changes, which come as name and value.
func (w worklist) At(path string, changes ...string) string {
	query := url.Values{"signal": {w.Signal}, "severity": {w.Severity}, "status": {w.Status}}
	if w.OnlyNew {
		query.Set("new", "yes")
	}
	for change := range slices.Chunk(changes, 2) {
		query.Set(change[0], change[1])
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// filter picks the worklist's findings, as they stand after all decisions.
func (v *visit) filter(f *frame, w worklist) (filter findings.Filter, err error) {
	filter = findings.Filter{Signal: w.Signal, Severity: w.Severity, Status: w.Status}
	if w.Status != "" && !slices.Contains(statuses, w.Status) {
		return filter, diag.Errorf(diag.Usage, "%q is not the status of a finding", w.Status).
			WithHint("use open, accepted, dismissed or resolved")
	}
	if f.Build() == nil {
		return filter, missing("%s", f.Unbuilt())
	}
	if f.HoldsBack(findings.Table) {
		return filter, kls.HeldBackFault(diag.InputMissing, findings.Table)
	}
	if w.OnlyNew {
		since := v.newsOf(f.Build().Build)
		if since == nil {
			return filter, diag.Errorf(diag.StorageUnavailable, "the comparison with the previous build is still running").
				WithHint("try again in a moment")
		}
		filter.IDs = slices.AppendSeq([]string{}, maps.Keys(since.IsNew))
	}
	if f.Subset() {
		filter.Later, err = notes.DecisionsFor(v.ctx, v.t, f.Build().Build)
	} else {
		filter.Later, err = v.unbuiltDecisions(f)
	}
	return filter, err
}

// unbuiltDecisions are those that were made since the build.
func (v *visit) unbuiltDecisions(f *frame) ([]findings.Decision, error) {
	if f.Build().AFSCommit == f.Head.Commit {
		return f.View.Decisions, nil
	}
	return notes.DecisionsSince(v.ctx, v.t, f.Build().AFSCommit)
}

// tally sums up the findings of a build after some later decisions.
type tally struct {
	Signals []findings.Summary

	build, decisions string
	// built has the sums before the later decisions.
	built   []findings.Summary
	overlay *findings.Overlay
}

// tallyOf reads every finding, so the last answer is kept until a build or a decision changes it.
func (v *visit) tallyOf(ctx context.Context, store *browse.Store, later []findings.Decision) (*tally, error) {
	decided, err := json.Marshal(later)
	if err != nil {
		return nil, err
	}
	fresh := &tally{build: store.Manifest.RunID, decisions: files.Key(string(decided))}
	known := v.tally.Load()
	switch {
	case known == nil || known.build != fresh.build:
		fresh.built, err = store.Signals(ctx)
	case known.decisions == fresh.decisions:
		return known, nil
	default:
		fresh.built, fresh.overlay = known.built, known.overlay
	}
	if err == nil {
		fresh.overlay, err = store.Lay(ctx, later, fresh.overlay)
	}
	if err == nil {
		fresh.Signals, err = store.Resum(ctx, fresh.built, later, fresh.overlay)
	}
	if err != nil {
		return nil, err
	}
	v.tally.Store(fresh)
	return fresh, nil
}

// narrowed limits a filter to its gravest severity if that fills the pages up to a number. The rest need no sorting.
func (t *tally) narrowed(filter findings.Filter, number int64) findings.Filter {
	for _, severity := range severities {
		count := t.Count(filter.Signal, severity, filter.Status)
		if filter.Severity == "" && count/browse.PageSize >= max(1, number) {
			filter.Severity = severity
		}
		if count > 0 {
			break
		}
	}
	return filter
}

// Count counts the findings of a signal, a severity and a status other than resolved. An empty one stands for any.
func (t *tally) Count(signal, severity, status string) (count int64) {
	for _, s := range t.Signals {
		if (signal == "" || signal == s.ID) && (severity == "" || severity == s.Severity) {
			count += map[string]int64{
				"": s.Count, findings.Open: s.Open, findings.Accepted: s.Accepted, findings.Dismissed: s.Dismissed,
			}[status]
		}
	}
	return count
}

// AtStake is the amount of all findings that are not dismissed, or "" if none has one.
func (t *tally) AtStake() (sum string) {
	for _, s := range t.Signals {
		sum = findings.AddAmounts(sum, s.AtStake)
	}
	return sum
}
