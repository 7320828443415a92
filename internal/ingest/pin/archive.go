package pin

import (
	"cmp"
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format/archive"
	"github.com/git-jin/git-jin/internal/ingest/draft"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// openArchives puts a delivery for each inner file that gives a table in the place of its archive.
func (r *run) openArchives(ctx context.Context, all []*delivery) ([]*delivery, error) {
	var opened []*delivery
	var faults diag.List
	seen := map[string]bool{}
	for _, d := range all {
		switch {
		case !archive.Named(d.name) && (d.Reading.Inner != "" || len(d.Reading.IgnoreInner) > 0):
			faults.Add(usage("--inner and --ignore-inner are for .zip and .gz files, and %s is neither", d.shown).
				WithHint("leave the flag out"))
		case !archive.Named(d.name):
			opened = append(opened, d)
		case r.keepsWhole(d):
			opened = append(opened, d.whole())
		case !seen[d.shown]: // an archive may wait in the folder of several series
			seen[d.shown] = true
			inner, err := r.openArchive(ctx, d)
			faults.Add(diag.Placed(err, d.shown, 0))
			opened = append(opened, inner...)
		}
	}
	return opened, faults.Err()
}

// keepsWhole is true for an archive that goes to an extractor, or to an entry that only keeps such files.
func (r *run) keepsWhole(d *delivery) bool {
	if d.Reading.Inner != "" {
		return false
	}
	trial := *d
	if trial.file == "" && r.match(&trial, candidates(r.contract, d.Request)) != nil {
		trial.file = ""
	}
	c, f := r.entry(&trial)
	if c != nil && c.Script != "" {
		return true
	}
	if f == nil || len(c.Pins(f)) == 0 {
		return false
	}
	return !slices.ContainsFunc(c.Pins(f), func(p afs.Pin) bool { return tabular.FormatOf(p.Path, p.Reading).Loadable() })
}

// reader is an entry that has read a file of an archive like the one at hand.
type reader struct {
	candidate
	load string
	// exact is the inner file that it reads of these very bytes, if any.
	exact   string
	ignored []string
}

// readersOf finds the entries that read an archive's earlier deliveries, by its bytes, its folder or its name.
func (r *run) readersOf(d *delivery) []reader {
	var best []reader
	bestRank := 2
	for c, f := range d.entries(r.contract) {
		own := reader{candidate: candidate{channel: c.ID, file: f.ID}, load: f.Load}
		for _, p := range innerPins(c, f) {
			own.stems = append(own.stems, innerStems(p.Reading.Inner)...)
			own.extensions = append(own.extensions, extension(p.Reading.Inner))
			own.ignored = append(own.ignored, without(p.Reading.IgnoreInner, own.ignored)...)
			if p.SHA256 == d.sha256 {
				own.exact = p.Reading.Inner
			}
		}
		rank := newCandidate(c, f).likeness(stem(d.name))
		isChosen := d.File != "" || d.Uploaded && d.Channel != "" && !d.New
		if own.exact != "" || isChosen || d.channel == c.ID && d.file == f.ID {
			rank = surestLikeness
		}
		switch {
		case len(own.stems) == 0:
		case rank > bestRank:
			best, bestRank = []reader{own}, rank
		case rank == bestRank:
			best = append(best, own)
		}
	}
	return best
}

// innerStems are the stems of an inner file's path and of its name alone, since its folder may hold the month too.
func innerStems(inner string) []string {
	return slices.Compact([]string{stem(inner), stem(path.Base(inner))})
}

// readerOf finds the one entry that an inner file belongs to, or returns nil.
func readerOf(readers []reader, inner string) *reader {
	var entries []candidate
	for i, known := range readers {
		if known.exact == inner {
			return &readers[i]
		}
		if known.exact == "" {
			entries = append(entries, known.candidate)
		}
	}
	for _, name := range []string{inner, path.Base(inner)} {
		if best := bestMatches(entries, name); len(best) == 1 {
			return &readers[slices.IndexFunc(readers, func(known reader) bool { return known.String() == best[0].String() })]
		}
	}
	return nil
}

func innerNames(d *delivery) ([]string, error) {
	disk, err := os.Open(d.from)
	if err != nil {
		return nil, err
	}
	defer disk.Close()
	packed, err := archive.Open(disk, d.name)
	if err != nil {
		return nil, err
	}
	wanted := d.Reading.Inner
	switch {
	case wanted != "" && packed.Single:
		return []string{wanted}, nil
	case wanted != "" && !slices.Contains(packed.Names, wanted):
		return nil, d.fault(diag.SchemaMismatch, "the archive has no file %q", wanted).
			WithDetail("its files: %s", ui.Some(packed.Names, 10)).WithHint("give --inner one of them, with its folder")
	}
	return packed.Names, nil
}

// openArchive settles what becomes of each inner file. An archive with no table is kept as it is.
func (r *run) openArchive(ctx context.Context, d *delivery) ([]*delivery, error) {
	names, err := innerNames(d)
	if err != nil {
		return nil, err
	}
	readers := r.readersOf(d)
	var earlier []string
	for _, known := range readers {
		earlier = append(earlier, without(known.ignored, earlier)...)
	}
	ignored := slices.Clone(d.Reading.IgnoreInner)
	var found []*delivery
	taken := map[*reader]bool{}
	for _, name := range names {
		known := readerOf(readers, name)
		if len(readers) == 1 && (len(names) == 1 || d.Reading.Inner == name && d.File != "") {
			known = &readers[0]
		}
		isAsked := d.Reading.Inner == name
		switch {
		case !isAsked && rule.IgnoresInner(ignored, name):
			taken[known] = true
		case !isAsked && d.Reading.Inner != "":
			ignored = append(ignored, name)
		case known != nil && taken[known]:
			return nil, d.fault(diag.Conflict, "%q is named like %s, as another file of the archive is", name, known).
				WithHint("leave one out with --ignore-inner, or pin each with --inner and --file").
				Offer("Leave one of them out", diag.Among("ignore-inner", "File", names...).Proposing(name))
		case known != nil:
			taken[known] = true
			inner := d.inner(name, known.load)
			inner.channel, inner.file, inner.New = known.channel, known.file, false
			found = append(found, inner)
		case !isAsked && rule.IgnoresInner(earlier, name):
			ignored = append(ignored, without(earlier, ignored)...)
		case len(readers) > 0 && !d.New:
			return nil, d.fault(diag.SchemaMismatch, "the archive has a new file %q, which nothing reads", name).
				WithHint("add --new for a table of its own, or --ignore-inner %s to leave it out", ui.Shell(name)).
				Ask("The archive has a new file, %s. What becomes of it?", name).
				Offer("It is left out", diag.Set("ignore-inner", name)).
				Offer("It becomes a table of its own", diag.Set("new", true))
		default:
			inner, err := r.newInner(ctx, d, name, readers)
			if err != nil {
				return nil, err
			}
			if inner == nil {
				ignored = append(ignored, name)
			} else {
				found = append(found, inner)
			}
		}
	}
	if len(found) == 0 {
		return []*delivery{d.whole()}, nil
	}
	for _, inner := range found {
		inner.Reading.IgnoreInner = ignored
	}
	for i := range readers {
		known := &readers[i]
		if taken[known] || d.Reading.Inner != "" {
			continue
		}
		if d.Replace {
			return nil, d.fault(diag.SchemaMismatch, "the archive has no file for %s, which would keep its old rows", known).
				WithHint("ask for the whole archive, or replace one table with --inner").
				Offer("It corrects only one table", diag.Among("inner", "File", names...))
		}
		r.t.UI.Notify("inner_missing", "%s has no file for %s, so that table gets no delivery", d.name, known)
	}
	return found, nameTables(d, found)
}

// newInner is the delivery of an inner file that no entry reads yet, or nil for one that gives no table.
func (r *run) newInner(ctx context.Context, d *delivery, name string, readers []reader) (*delivery, error) {
	inner := d.inner(name, d.Series)
	if len(readers) > 0 {
		inner = d.inner(name, readers[0].load)
		inner.Channel, inner.Series = readers[0].channel, cmp.Or(d.Series, readers[0].load)
	}
	file, err := draft.Open(d.from, d.name, inner.Reading)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if !file.Format.Loadable() {
		r.t.UI.Notify("not_loaded", "%s in %s gives no table, and is left out", name, d.name)
		return nil, ctx.Err()
	}
	return inner, ctx.Err()
}

// whole is the delivery of an archive that is only kept, and so has no inner file to leave out.
func (d *delivery) whole() *delivery {
	whole, request := *d, *d.Request
	whole.Request = &request
	whole.Reading.IgnoreInner = nil
	return &whole
}

// inner is the delivery of one file of an archive. Where only that file's name has a date, it is a member's period.
func (d *delivery) inner(name, load string) *delivery {
	inner := *d
	inner.shown = rule.SourceFile(d.shown, name)
	inner.Request = new(*d.forFile(inner.shown))
	inner.Reading.Inner = name
	inner.channel, inner.file = "", ""
	if cmp.Or(load, d.Series) != "" && inner.Period == "" && periodIn(d.name) == "" {
		inner.Period = periodIn(name)
	}
	return &inner
}

// nameTables gives each new inner file the shortest name that tells it from the others, from which its id is made.
func nameTables(d *delivery, found []*delivery) error {
	if d.File != "" && len(found) > 1 {
		var names []string
		for _, inner := range found {
			names = append(names, inner.Reading.Inner)
		}
		return usage("%s holds %s, and --file names one", d.shown, diag.Count(len(found), "table")).
			WithHint("leave out --file for a table of each, or choose one with --inner; "+
				"--ignore-inner '*' only keeps the archive").
			Ask("The archive holds several tables. Which is the one to read?").
			Offer("This one, and the others are left out", diag.Among("inner", "File", names...))
	}
	spellings := []func(string) string{path.Base, strings.Clone, func(name string) string { return name + "." }}
	for _, spell := range spellings {
		count := map[string]int{}
		idOf := func(inner *delivery) string { return fileID(spell(inner.Reading.Inner), "file", inner.Series != "") }
		for _, inner := range found {
			count[idOf(inner)]++
		}
		for _, inner := range found {
			if inner.label == "" && count[idOf(inner)] == 1 {
				inner.label = spell(inner.Reading.Inner)
			}
		}
	}
	for _, inner := range found {
		if inner.label == "" && inner.file == "" {
			return usage("%s would get the same id as another file of the archive", inner.shown).
				WithHint("pin each with --inner and --file")
		}
	}
	return nil
}
