package pin

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/draft"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/shape"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// withoutShapes hides csv_schemas/ from a contract that gets a system's files one by one.
type withoutShapes struct{ fs.ReadLinkFS }

func (w withoutShapes) Lstat(name string) (fs.FileInfo, error) {
	if name == shape.Folder {
		return nil, fs.ErrNotExist
	}
	return w.ReadLinkFS.Lstat(name)
}

// shapesFor returns the shapes to which a request's files are matched by their columns, if any.
// But for a database's extract, where it names the database, --system names the source system.
func (r *run) shapesFor(q *Request) ([]shape.File, error) {
	disk := os.DirFS(r.dir)
	isExtract := q.Type == "db_extract"
	for _, f := range q.entries(r.contract) {
		isExtract = isExtract || f.Source.Type == "db_extract"
	}
	if q.Job != PinFiles || len(q.Paths) == 0 {
		return nil, nil
	}
	systems, c := shape.Systems(disk), r.contract.Channel(q.Channel)
	asked := q.Governance.System != "" && q.SourceSystem == "" && !isExtract && len(systems) > 0
	if asked {
		q.SourceSystem, q.Governance.System = q.Governance.System, ""
	}
	system := cmp.Or(q.SourceSystem, q.Channel)
	switch known := slices.Contains(systems, system); {
	case asked && !known:
		return nil, usage("there is no %s", shape.Path(system)).WithHint("--system is one of %s", ui.Some(systems, 10))
	case asked && q.Channel == "":
		return nil, usage("--system needs --channel").WithHint("add one, such as --channel %s", system)
	case !known, q.Channel == "", c != nil && (!asked || c.SourceSystem != system):
		return nil, nil
	}
	for _, other := range r.contract.Channels {
		if asked && other.Cadence == afs.Regen && other.SourceSystem == system {
			return nil, diag.Errorf(diag.Conflict, "the channel %s invents the files of %s, and would mix with real ones", other.ID, system).
				At(r.path, other.Line).WithHint("remove that channel, or pin into a new tenant")
		}
	}
	return shape.Read(disk, system)
}

// fit is how a table's columns compare with a shape's.
type fit struct {
	shape   *shape.File
	found   int
	missing []string
	// rename maps the names that differ in more than letter case to the shape's.
	rename map[string]string
}

// bare is a name without its letter case and whatever parts its words.
func bare(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("_-.", r) {
			return -1
		}
		return r
	}, rule.Fold(name))
}

func fitOf(t *draft.Table, wanted *shape.File) fit {
	f := fit{shape: wanted, rename: map[string]string{}}
	for i, name := range wanted.Names() {
		var alike []string
		for _, c := range t.Columns {
			if bare(c.Name) == bare(name) {
				alike = append(alike, c.Name)
			}
		}
		switch {
		case hasName(alike, name):
			f.found++
		case len(alike) == 1:
			f.found++
			f.rename[alike[0]] = name
		case i < len(wanted.Required):
			f.missing = append(f.missing, name)
		}
	}
	return f
}

// bestFit returns the shape of which a table has all required columns, and the most. Among equals, the name decides.
// It is nil for a table that is like no shape.
func bestFit(d *delivery, t *draft.Table, shapes []shape.File) (*fit, error) {
	var best []fit
	var near fit
	isNamed := func(f fit) bool {
		return d.File == f.shape.ID || strings.Contains(bare(d.name+"/"+t.Reading.Sheet), bare(f.shape.ID))
	}
	for i := range shapes {
		switch f := fitOf(t, &shapes[i]); {
		case d.File != "" && d.File != f.shape.ID, f.found == 0 && !isNamed(f):
		case len(f.missing) > 0:
			if (f.found > len(f.missing) || isNamed(f)) && (near.shape == nil || f.found > near.found) {
				near = f
			}
		case len(best) == 0 || f.found > best[0].found:
			best = []fit{f}
		case f.found == best[0].found:
			best = append(best, f)
		}
	}
	named := slices.DeleteFunc(slices.Clone(best), func(f fit) bool { return !isNamed(f) })
	switch {
	case near.shape != nil && (len(best) == 0 || near.found > best[0].found && len(named) == 0):
		var names []string
		for _, c := range t.Columns {
			names = append(names, c.Name)
		}
		fault := d.fault(diag.SchemaMismatch, "it is most like %s, but lacks %s",
			near.shape.ID, ui.Some(near.missing, 10)).
			WithDetail("its columns: %s", ui.Some(names, 30)).
			WithHint("if a column has another name, add --rename THEIRS=%s; else ask for a new export", near.missing[0])
		return &near, offerRenames(fault, near.missing, without(names, near.shape.Names()))
	case len(best) == 0:
		return nil, nil
	case len(best) == 1:
		return &best[0], nil
	case len(named) == 1:
		return &named[0], nil
	}
	return nil, d.fault(diag.SchemaMismatch, "its columns fit both %s and %s", best[0].shape.ID, best[1].shape.ID).
		WithHint("put the right one of these ids into the file's name")
}

// tablesOf reads a file for the names of its columns.
func (r *run) tablesOf(ctx context.Context, d *delivery) ([]*draft.Table, error) {
	file, err := draft.Open(d.from, d.name, d.Reading)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	file.UI, file.Flags = r.t.UI, d.Reading
	drafted, err := file.Draft(ctx, fitted(d.Reading, file.Format), false)
	if err != nil {
		return nil, err
	}
	return drafted.Tables, nil
}

// matchShapes gives each delivery the id of its shape. A workbook becomes one delivery for each sheet that has a shape.
// A file that is like no shape becomes a table of its own.
func (r *run) matchShapes(ctx context.Context, q *Request, found []*delivery, shapes []shape.File) ([]*delivery, error) {
	var all []*delivery
	var faults diag.List
	var others []string
	claims := map[string][]*delivery{}
	for _, d := range found {
		tables, err := r.tablesOf(ctx, d)
		if err != nil {
			faults.Add(diag.Placed(err, d.shown, 0))
			continue
		}
		before := len(all)
		for _, t := range tables {
			f, err := bestFit(d, t, shapes)
			faults.Add(err)
			if f == nil {
				continue
			}
			one := d.as(f.shape.ID)
			one.shape, one.Reading.Rename = f.shape, f.rename
			maps.Copy(one.Reading.Rename, d.Reading.Rename)
			if len(tables) > 1 {
				one.Reading.Sheet = t.Reading.Sheet
			}
			claims[one.file] = append(claims[one.file], one)
			all = append(all, one)
		}
		if len(all) == before {
			all = append(all, d.as(cmp.Or(q.File, fileID(d.name, q.Channel, q.Series != ""))))
			others = append(others, d.name)
		}
	}
	for _, wanted := range shapes {
		faults.Add(r.checkClaims(q, wanted, claims[wanted.ID], others))
	}
	if len(faults) > 0 {
		return nil, faults.Err()
	}
	if len(others) > 0 {
		r.t.UI.Notify("no_shape", "pinned under their own names, since they fit no shape: %s", ui.Some(others, 10))
	}
	for _, d := range all {
		if q.File == "" && q.Period == "" && len(claims[d.file]) < 2 && periodIn(d.name) == "" {
			d.Series = "" // one undated file among the periods of others
		}
	}
	slices.SortStableFunc(all, func(a, b *delivery) int { return cmp.Compare(periodIn(a.name), periodIn(b.name)) })
	return all, r.refuseClashes(all)
}

// as is a copy of a delivery, with a request of its own, for a file of the request's channel.
func (d *delivery) as(file string) *delivery {
	one, request := *d, *d.Request
	one.Request, one.channel, one.file = &request, d.Channel, file
	return &one
}

// checkClaims refuses a shape that no file fits, and one that two sheets of a workbook fit.
func (r *run) checkClaims(q *Request, wanted shape.File, claims []*delivery, others []string) error {
	for i := 1; i < len(claims); i++ {
		a, b := claims[i-1], claims[i]
		if a.from == b.from && a.Reading.Sheet != b.Reading.Sheet {
			return a.fault(diag.SchemaMismatch, "the sheets %s and %s both fit %s", a.Reading.Sheet, b.Reading.Sheet, wanted.ID).
				WithHint("read them as one table with --stack-sheets, or leave one out with --ignore-sheet").
				Ask("The sheets %s and %s have the same columns. How are they read?", a.Reading.Sheet, b.Reading.Sheet).
				Offer("As one table", diag.Set("stack-sheets", true)).
				Offer("One is left out", diag.Among("ignore-sheet", "Sheet", a.Reading.Sheet, b.Reading.Sheet))
		}
	}
	c := r.contract.Channel(q.Channel)
	if len(claims) > 0 || c != nil && c.File(wanted.ID) != nil {
		return nil
	}
	fault := diag.Errorf(diag.InputMissing, "no file fits %s, which has the columns %s", wanted.ID, ui.Some(wanted.Required, 30)).
		At(shape.Path(cmp.Or(q.SourceSystem, q.Channel)), wanted.Line).
		WithHint("pin all of the system's files together; --rename THEIRS=OURS gives a column the shape's name")
	if len(others) > 0 {
		fault.WithDetail("these fit no shape: %s", ui.Some(others, 10))
	}
	return fault
}
