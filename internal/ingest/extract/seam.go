package extract

import (
	"context"
	"errors"
	"slices"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/ingest/upstream"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/sys/version"
)

// SeamRecord is what the journal keeps of one file entry that a seam feeds.
type SeamRecord struct {
	Read    string `json:"read"`
	Seam    string `json:"seam"`
	Channel string `json:"channel"`
	File    string `json:"file"`
	// Commit is the other repository's HEAD, or empty where it was absent.
	Commit      string   `json:"commit,omitempty"`
	SkippedDays []string `json:"skipped_days,omitempty"`
}

// seamReading is a run's reading of other repositories.
type seamReading struct {
	run    *run
	groups []group
	// repos are by read, and nil where one is absent.
	repos    map[string]*upstream.Repo
	absences map[string]error
	listings map[*unit]*upstream.Listing
}

func (g group) isSeam() bool { return g.file.Source != nil && g.file.Source.Seam != "" }

// openSeams finds the manifest and the source of each unit that a seam feeds. Close the result, also after an error.
func (r *run) openSeams(ctx context.Context, groups []group) (*seamReading, error) {
	s := &seamReading{run: r, repos: map[string]*upstream.Repo{}, absences: map[string]error{}, listings: map[*unit]*upstream.Listing{}}
	for _, g := range groups {
		if !g.isSeam() || len(g.units) == 0 {
			continue
		}
		s.groups = append(s.groups, g)
		id := g.file.Source.Seam
		if _, tried := s.repos[id]; !tried {
			repo, err := upstream.Open(ctx, r.tenant, r.contract.Seams.Read(id), r.Clean)
			if err != nil && !errors.Is(err, upstream.ErrAbsent) {
				return s, err
			}
			s.repos[id], s.absences[id] = repo, err
		}
		if s.absences[id] == nil {
			if err := s.repos[id].CheckWhole(ctx, g.channel, g.file, r.revision.Past); err != nil {
				return s, diag.Placed(err, r.contract.Path, g.file.Line)
			}
		}
		for _, u := range g.units {
			u.absence = s.absences[id]
			if u.absence != nil {
				continue
			}
			listing, blob, err := s.repos[id].Pinned(ctx, u.pin, r.revision.Past)
			s.listings[u] = listing
			u.setBlob(blob, err)
			if g.channel.Script != "" && u.pin.Loaded && u.format.Loadable() {
				u.planPlainReading()
			}
		}
	}
	return s, nil
}

// planPlainReading has a pin that only a script reads extracted under build/, so that its records can be held to
// their manifest. It sets aside what the contract expects, because that is of the script's output.
func (u *unit) planPlainReading() {
	u.pin.File = &afs.File{ID: u.pin.File.ID, Line: u.pin.File.Line}
	u.pin.Reading = afs.Reading{Footer: &afs.Footer{}, Totals: rule.Keep}
	u.pin.Columns, u.precedent = nil, nil
	u.format = tabular.FormatOf(u.pin.Path, u.pin.Reading)
	u.planParts()
}

func (s *seamReading) close() {
	for _, repo := range s.repos {
		if repo != nil {
			repo.Close()
		}
	}
}

// verify holds what was extracted to its manifests, and each daily series to the calendar.
// It takes over the faults of its units, so that one unknown version is one fault.
func (s *seamReading) verify(ctx context.Context) (records []SeamRecord, err error) {
	if len(s.groups) == 0 {
		return nil, nil
	}
	memo := cache(s.run.tenant, "versions.json")
	if s.run.Clean {
		memo = ""
	}
	versions := files.OpenMemo[[]string](memo)
	defer versions.Save()
	var faults diag.List
	for _, g := range s.groups {
		read := s.run.contract.Seams.Read(g.file.Source.Seam)
		for _, u := range g.units {
			if u.err == nil && u.manifest != nil && u.format.Loadable() {
				u.err = s.verifyRecords(ctx, read, u, versions)
			}
			if diag.Is(u.err, diag.SchemaVersionUnsupported) {
				faults.Add(u.err)
				u.err, u.manifest = errShared, nil
			}
		}
		record := SeamRecord{Read: read.ID, Seam: read.Seam, Channel: g.channel.ID, File: g.file.ID}
		if repo := s.repos[read.ID]; repo != nil {
			record.Commit = repo.Head()
		}
		record.SkippedDays, err = s.missingDays(read, g)
		faults.Add(err)
		records = append(records, record)
	}
	return records, upstream.Merged(faults)
}

func (s *seamReading) verifyRecords(ctx context.Context, read *afs.SeamRead, u *unit, memo *files.Memo[[]string]) (err error) {
	p, listing := u.parts[0], s.listings[u]
	key := keyOf(version.Build(), u.format, p.output)
	versions, known := memo.Get(key)
	if !known {
		if versions, err = p.recordVersions(ctx); err != nil {
			return err
		}
		memo.Put(key, versions)
	}
	for _, observed := range versions {
		if !slices.Contains(read.SchemaVersions, observed) {
			return upstream.Unsupported(read, "a record of "+u.pin.Path, observed, u.pin.Path)
		}
	}
	if listing != nil && listing.Records >= 0 && listing.Records != p.output.Rows {
		return upstream.Mismatch(read, u.pin.Path, "%s has %s, but %s says %s", u.pin.Path, diag.Count(p.output.Rows, "record"), listing.Manifest, diag.Number(listing.Records))
	}
	return nil
}

// mostVersions is more than any read lists, so a file that has so many is refused anyway.
const mostVersions = 1000

// recordVersions lists the different values of the artifact's column schema_version, if it has one.
func (p *part) recordVersions(ctx context.Context) (versions []string, err error) {
	column := slices.IndexFunc(p.output.Header.Cells, func(name string) bool { return rule.Fold(name) == "schema_version" })
	if column < 0 {
		return nil, nil
	}
	err = p.eachRow(ctx, []int{column}, func(row *grid.Row) error {
		value := row.Cells[column].Text
		if len(value) > 0 && len(versions) < mostVersions && !slices.Contains(versions, string(value)) {
			versions = append(versions, string(value))
		}
		return nil
	})
	return versions, err
}

// missingDays returns the days that a series lacks if its read skips them, and else their fault.
func (s *seamReading) missingDays(read *afs.SeamRead, g group) ([]string, error) {
	var days []string
	for _, pin := range g.channel.Pins(g.file) {
		if _, day := read.Match(pin.Path); day != "" && pin.Loaded {
			days = append(days, day)
		}
	}
	missing := rule.MissingDays(days)
	switch {
	case len(missing) == 0:
		return nil, nil
	case read.OnMissing == "skip":
		s.run.tenant.UI.Notify("missing_day", "%s.%s lacks %s, which the read %s skips: %s", g.channel.ID, g.file.ID, diag.Count(len(missing), "day"), read.ID, ui.Some(missing, 5))
		return missing, nil
	}
	e := diag.Errorf(diag.InputMissing, "%s.%s lacks %s: %s", g.channel.ID, g.file.ID, diag.Count(len(missing), "day"), ui.Some(missing, 5)).At(s.run.contract.Path, g.file.Line).
		WithHint("once %s has committed them, even if empty, run `git jin pin --channel %s --seam %s`; to do without, give the read `on_missing: skip`", read.Repo, g.channel.ID, read.ID)
	endpoint, _ := read.Match(g.units[0].pin.Path)
	e.Delivery = rule.Pattern(endpoint.Path).Fill(missing[0])
	return nil, e
}
