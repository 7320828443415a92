package pin

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// revisionWord matches what people add to the name of a file that they send again.
var revisionWord = lazy.Regexp(`^(v\d+|rev\d*|revised|corrected|correction|corr|korrigiert|korrektur|korr|` +
	`corrige|final|fixed|update|updated|new|neu|copy|kopie|copie)$`)

var digits = lazy.Regexp(`[0-9]+`)

// stem is a file's name without what changes each month: its date, letter case, punctuation and extension.
func stem(name string) string { return strings.Join(undatedWords(name), "_") }

// unrevised is a stem without words such as "corrected".
func unrevised(stem string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(stem, "_"), revisionWord().MatchString), "_")
}

// unnumbered is a stem in which all numbers are alike.
func unnumbered(stem string) string { return digits().ReplaceAllString(unrevised(stem), "0") }

// candidate is an entry of the contract, with the names under which its deliveries have come.
type candidate struct {
	channel, file string
	isSeries      bool
	// example is the name of the last pin.
	example           string
	stems, extensions []string
}

func (n candidate) String() string { return n.channel + "." + n.file }

func newCandidate(c *afs.Channel, f *afs.File) candidate {
	n := candidate{channel: c.ID, file: f.ID, isSeries: f.IsSeries()}
	for _, p := range c.Pins(f) {
		n.example = path.Base(p.Path)
		n.stems = append(n.stems, stem(n.example))
		n.extensions = append(n.extensions, extension(n.example))
	}
	slices.Sort(n.stems)
	n.stems = slices.Compact(n.stems)
	return n
}

func extension(name string) string { return strings.ToLower(path.Ext(name)) }

const surestLikeness = 4

// likeness ranks how well a stem fits the entry. It is 0 for one that does not.
func (n candidate) likeness(stem string) int {
	count := func(reduce func(string) string) (alike int) {
		for _, known := range n.stems {
			if reduce(known) == reduce(stem) {
				alike++
			}
		}
		return alike
	}
	switch bare := unrevised(stem); {
	case slices.Contains(n.stems, stem):
		return surestLikeness
	case count(unrevised) > 0:
		return 3
	case count(unnumbered) > 1:
		// The series' own names differ in a number, such as the time of the export.
		return 2
	case bare == n.file || bare == n.channel+"_"+n.file:
		return 1
	}
	return 0
}

// bestMatches returns the entries that a file's name fits best. Among equals, the extension decides.
func bestMatches(entries []candidate, name string) []candidate {
	var best []candidate
	bestRank, own := 1, stem(name)
	for _, entry := range entries {
		switch rank := entry.likeness(own); {
		case rank > bestRank:
			best, bestRank = []candidate{entry}, rank
		case rank == bestRank:
			best = append(best, entry)
		}
	}
	sameKind := slices.DeleteFunc(slices.Clone(best), func(entry candidate) bool {
		return !slices.Contains(entry.extensions, extension(name))
	})
	if len(sameKind) > 0 {
		return sameKind
	}
	return best
}

// candidates lists the entries to which the files of a request may be matched by name.
func candidates(contract *afs.Contract, q *Request) []candidate {
	if q.New || q.Channel != "" && q.File != "" {
		return nil
	}
	var entries []candidate
	for c, f := range q.entries(contract) {
		if f.Source.Seam == "" {
			entries = append(entries, newCandidate(c, f))
		}
	}
	return entries
}

// match gives a delivery the entry that it belongs to, where the flags leave that open.
// It leaves the channel or the file empty if there is no series that it could belong to.
func (r *run) match(d *delivery, entries []candidate) error {
	if d.Reading.Inner != "" && d.file != "" {
		return nil // the archive's earlier deliveries have settled it
	}
	d.channel, d.file = d.Channel, d.File
	matches := bestMatches(entries, cmp.Or(d.label, d.name))
	if c, f := r.holder(d); f != nil {
		// Two series may get the same bytes, such as a header with no rows. Then the name decides.
		_, inFolder := within(f.Source.Path, d.inZone)
		isHolder := func(n candidate) bool { return n.channel == c.ID && n.file == f.ID }
		if inFolder || len(matches) == 0 || slices.ContainsFunc(matches, isHolder) {
			d.channel, d.file = c.ID, f.ID
			return nil
		}
	}
	if d.File != "" && len(entries) == 1 {
		matches = entries
	}
	switch {
	case len(matches) > 1:
		return ambiguousName(d, matches)
	case len(matches) == 0:
		return unmatchedName(d, entries)
	case !matches[0].isSeries && d.Series == "" && !d.Replace:
		fault := usage("%s is named like %s, which is a single file and no series", d.shown, matches[0]).
			WithHint("pin it by itself: add --replace if it corrects that file, or --series all if it adds a period")
		return askHowItFollows(fault, matches[0])
	}
	d.channel, d.file = matches[0].channel, matches[0].file
	return nil
}

func ambiguousName(d *delivery, matches []candidate) error {
	var names []string
	for _, match := range matches {
		names = append(names, match.String())
	}
	return usage("%s could belong to %s", d.shown, diag.Count(len(matches), "table")).
		WithDetail("they are: %s", ui.Some(names, 10)).
		WithHint("pin it by itself and say which, as in --channel %s --file %s", matches[0].channel, matches[0].file)
}

// unmatchedName is nil where there is no series, so that the fault is about the flags that a new file needs.
func unmatchedName(d *delivery, entries []candidate) error {
	series := slices.DeleteFunc(slices.Clone(entries), func(n candidate) bool { return !n.isSeries })
	if len(series) == 0 {
		return nil
	}
	var examples, stems []string
	for _, s := range series {
		examples = append(examples, s.String()+" ("+cmp.Or(s.example, "no member yet")+")")
		stems = append(stems, stem(s.example))
	}
	guess := candidate{channel: "CHANNEL", file: "ID"}
	if near := diag.Nearest(stem(d.name), stems); near != "" || len(entries) == 1 {
		guess = series[max(0, slices.Index(stems, near))]
	}
	wanted, known, fresh := "--file", "--file "+guess.file, "--new"
	if d.Channel == "" {
		wanted = "--channel and --file"
		known = "--channel " + guess.channel + " " + known
		fresh = "--channel CHANNEL --new"
	}
	return usage("%s is named like no series, so pin needs %s for it", d.shown, wanted).
		WithDetail("the series: %s", ui.Some(examples, 10)).
		WithHint("pin it by itself, and add %s for a new delivery of that table, or %s for a table of its own",
			known, fresh)
}

// entry is the delivery's channel and file, each nil while the contract lacks it.
func (r *run) entry(d *delivery) (*afs.Channel, *afs.File) {
	if c := r.contract.Channel(d.channel); c != nil {
		return c, c.File(d.file)
	}
	return nil, nil
}

// checkEntry checks the channel and the file that a delivery was given, and makes up the id of a new file.
func (r *run) checkEntry(d *delivery) error {
	c, f := r.entry(d)
	switch {
	case d.channel == "":
		fault := usage("pin needs --channel, which names the schema of the file's table").WithHint("add one that says what the files are about, such as --channel billing")
		if ids := channelIDs(r.contract); len(ids) > 0 {
			fault.WithDetail("the channels so far: %s", ui.Some(ids, 10))
		}
		return fault
	case c != nil && c.Cadence == afs.Regen:
		return d.fault(diag.ContractInvalid, "the channel %s is generated, and takes no deliveries", c.ID).WithHint("run `git jin regen %s`, or name another channel", c.ID)
	case d.file == "" && c != nil && !d.New:
		return usage("the channel %s exists, so say which of its files %s is", c.ID, d.name).WithDetail("its files: %s", ui.Some(fileIDs(c), 10)).
			WithHint("add --file %s for a new delivery of that table, or --new for a table of its own", cmp.Or(diag.Nearest(fileID(d.name, c.ID, true), fileIDs(c)), onlyFile(c)))
	case d.file == "":
		d.file = fileID(cmp.Or(d.label, d.name), d.channel, d.Series != "")
	case c != nil && f == nil && !d.New && misspelt(d.file, fileIDs(c)) != "":
		return usage("the channel %s has no file %s", c.ID, d.file).WithHint("did you mean --file %s? For a new table, add --new", misspelt(d.file, fileIDs(c)))
	}
	switch c, f = r.entry(d); {
	case f == nil && d.Replace:
		return d.fault(diag.ContractInvalid, "there is no %s.%s to replace", d.channel, d.file).WithHint("check --channel and --file against `git jin inspect --list`, or leave out --replace")
	case f == nil:
		return nil
	case f.Source == nil || f.Source.Seam != "":
		return d.fault(diag.ContractInvalid, "%s.%s does not come from the DLZ", c.ID, f.ID).WithHint("name another file with --file")
	case d.New && findPin(c, f, d.sha256) == nil:
		return d.fault(diag.Conflict, "%s.%s exists, so it is not new", c.ID, f.ID).WithHint("for a new delivery of it, use --file %s in place of --new; for another table, give --file another id", f.ID)
	}
	return nil
}

// holder finds the one entry that a file belongs to without being told: that which pins
// its bytes under its name, or the series in whose folder it lies.
func (r *run) holder(d *delivery) (channel *afs.Channel, file *afs.File) {
	for c, f := range d.entries(r.contract) {
		_, inFolder := within(f.Source.Path, d.inZone)
		holds := findPin(c, f, d.sha256) != nil || inFolder && isInZoneSeries(f)
		if d.New || !holds {
			continue
		}
		if file != nil {
			return nil, nil
		}
		channel, file = c, f
	}
	return channel, file
}

func findPin(c *afs.Channel, f *afs.File, sha256 string) *afs.Pin {
	hasBytes := func(m *afs.Member) bool { return m.SHA256 == sha256 }
	if f.IsSeries() && f.Source != nil && !slices.ContainsFunc(f.Source.Members, hasBytes) {
		return nil
	}
	var found *afs.Pin
	for _, p := range c.Pins(f) {
		if p.SHA256 == sha256 && (found == nil || p.Loaded) {
			found = &p
		}
	}
	return found
}

// refuseClashes stops files of one run from replacing each other.
func (r *run) refuseClashes(all []*delivery) error {
	first, firstAt := map[[3]string]*delivery{}, map[string]*delivery{}
	for _, d := range all {
		_, f := r.entry(d)
		key, isSeries := [3]string{d.channel, d.file}, d.Series != "" || f != nil && f.IsSeries()
		if isSeries {
			key[2] = cmp.Or(d.Period, periodIn(d.name), d.sha256)
		}
		switch other := first[key]; {
		case d.inZone != "" && firstAt[d.inZone] != nil && len(d.Paths) == 0 && d.Reading.Inner == "":
			return usage("%s waits in the folder of both %s and %s", d.shown, firstAt[d.inZone].file, d.file).WithHint("pin it by its path, with --channel and --file")
		case other == nil || other.sha256 == d.sha256 && other.Reading.Inner == d.Reading.Inner:
			first[key], firstAt[d.inZone] = d, d
		case isSeries:
			fault := usage("%s and %s would both be the period %s of %s.%s",
				other.shown, d.shown, key[2], d.channel, d.file).
				WithHint("pin them one at a time, each with its --period")
			fault.Question.About = d.name
			return offerOtherPeriod(fault, key[2])
		default:
			fault := usage("%s and %s would both be %s.%s", other.shown, d.shown, d.channel, d.file).
				WithHint("for periods of one table add --series all; for different tables pin them one at a time, each with its --file")
			fault.Question.About = d.name
			return fault.Offer("They are periods of one table", diag.Set("series", afs.LoadAll))
		}
	}
	return nil
}

// misspelt is the id that a new one is too like to be meant as another. Numbered ids are meant.
func misspelt(id string, known []string) string {
	const shortest = 5
	near := diag.Nearest(id, known)
	if len(id) < shortest || strings.ContainsAny(id, "0123456789_") {
		return ""
	}
	return near
}

func channelIDs(contract *afs.Contract) (ids []string) {
	for _, c := range contract.Channels {
		ids = append(ids, c.ID)
	}
	return ids
}

func fileIDs(c *afs.Channel) (ids []string) {
	for _, f := range c.Files {
		ids = append(ids, f.ID)
	}
	return ids
}

// onlyFile is the id of a channel's one file. Among several it names none, since a guess could replace the wrong table.
func onlyFile(c *afs.Channel) string {
	if len(c.Files) == 1 {
		return c.Files[0].ID
	}
	return "ID"
}
