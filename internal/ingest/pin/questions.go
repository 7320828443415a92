package pin

import (
	"cmp"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format/archive"
	"github.com/git-jin/git-jin/internal/format/delimited"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/shape"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// mostTables is how many tables a question lists one by one.
const mostTables = 8

var (
	replacing = diag.Set("replace", true)
	adding    = diag.Set("replace", false)

	seriesPicks = []diag.Pick{
		{Value: afs.LoadAll, Label: "Each adds a period, such as a month"},
		{Value: afs.LoadLatest, Label: "Each is the whole table, and the latest counts"},
		{Value: "", Label: "None are expected"},
	}
	typePicks = []diag.Pick{
		{Value: "system_export", Label: "Exported from a system"},
		{Value: "reference_data", Label: "Published by someone else"},
		{Value: "expert_curation", Label: "Written by an expert"},
		{Value: "pipeline_config", Label: "Settings that steer the models"},
	}
	governancePrompts = map[string]string{
		"author": "Who wrote it", "reviewer": "Who else checked it", "justification": "Why it is as it is",
		"publisher": "Who publishes it", "license": "Its licence", "upstream-url": "The web address that it came from",
		"impact-statement": "What it changes", "affects": "The models that it affects",
	}
)

// settleQuestions says which file each question is about, and drops those that an earlier one's answer settles too.
func settleQuestions(faults diag.List) diag.List {
	var kept diag.List
	for _, fault := range faults {
		q := &fault.Question
		q.About = cmp.Or(q.About, fault.File)
		for _, choice := range q.Choices {
			for i, o := range choice.Options {
				if o.Key == "known-slip" && fault.Sheet != "" {
					choice.Options[i].Of = fault.Sheet + "!" + o.Of
				}
			}
		}
		isOffered := func(earlier *diag.Error) bool { return reflect.DeepEqual(earlier.Question, *q) }
		if q.Text == "" && slices.ContainsFunc(kept, isOffered) {
			q.Choices = nil // each row is named, and the way out of them all is offered once
		}
		isSettled := func(earlier *diag.Error) bool { return settles(earlier.Question, *q) }
		if !slices.ContainsFunc(kept, isSettled) {
			kept = append(kept, fault)
		}
	}
	return kept
}

func settles(earlier, q diag.Question) bool {
	if q.Text == "" || q.Text != earlier.Text {
		return false
	}
	reachesFurther := options[q.Choices[0].Options[0].Key].reach == namedAlike
	return earlier.About == q.About || reachesFurther && areAlike(earlier.About, q.About)
}

// askTable makes a question of each fault in finding a delivery's entry that is none yet.
func (r *run) askTable(d *delivery, err error) error {
	faults := diag.All(err)
	for _, fault := range faults {
		if fault.Question.Text == "" {
			fault.Question = diag.Question{Text: "Which table is this file for?", Choices: r.placements(d)}
		}
		fault.Question.About = d.name
	}
	return faults.Err()
}

// placements are the tables that a delivery may be for, the likeliest first, and a new one.
func (r *run) placements(d *delivery) []diag.Choice {
	var choices []diag.Choice
	var others []string
	for i, entry := range r.likelyEntries(d) {
		if i >= mostTables {
			others = append(others, entry.String())
			continue
		}
		label := "The table " + entry.String()
		if entry.example != "" {
			label += ", which last got " + entry.example
		}
		choices = append(choices, choice(label, diag.Set("table", entry)))
	}
	if len(others) > 0 {
		choices = append(choices, choice("Another table", diag.Among("table", "Table", others...)))
	}
	for _, c := range r.contract.Channels {
		readsArchives := slices.ContainsFunc(c.Files, func(f *afs.File) bool { return len(innerPins(c, f)) > 0 })
		if readsArchives && archive.Named(d.name) {
			choices = append(choices,
				choice("The tables of "+c.ID+", as its last archive was", diag.Set("channel", c.ID)))
		}
	}
	for _, system := range shape.Systems(os.DirFS(r.dir)) {
		if !slices.ContainsFunc(r.contract.Channels, func(c *afs.Channel) bool { return c.SourceSystem == system }) {
			choices = append(choices,
				choice("One of those that the system "+system+" exports", diag.Set("system", system)))
		}
	}
	return append(choices, r.newTable(d))
}

func choice(label string, options ...diag.Option) diag.Choice {
	return diag.Choice{Label: label, Options: options}
}

func innerPins(c *afs.Channel, f *afs.File) []afs.Pin {
	return slices.DeleteFunc(c.Pins(f), func(p afs.Pin) bool { return p.Reading.Inner == "" })
}

// likelyEntries lists the entries that take deliveries, those first whose names share most with the delivery's.
func (r *run) likelyEntries(d *delivery) []candidate {
	entries := candidates(r.contract, &Request{})
	entries = slices.DeleteFunc(entries, func(n candidate) bool {
		return r.contract.Channel(n.channel).Cadence == afs.Regen
	})
	own := undatedWords(d.name)
	unshared := func(n candidate) int {
		return len(without(own, slices.Concat(undatedWords(n.example), strings.Split(n.file, "_"))))
	}
	slices.SortStableFunc(entries, func(a, b candidate) int { return unshared(a) - unshared(b) })
	return entries
}

// newTable asks what a new entry needs. The files of an archive get their ids from their names.
func (r *run) newTable(d *delivery) diag.Choice {
	series := diag.Option{Key: "series", Prompt: "Later deliveries", Picks: seriesPicks, Optional: true}
	if periodIn(d.name) != "" {
		series.Value = afs.LoadAll
	}
	label := "A new table for each of its files"
	fields := []diag.Option{diag.Fill("channel", "Channel: an existing one, or a new name", channelIDs(r.contract)...)}
	if !archive.Named(d.name) {
		label = "A new table"
		fields = append(fields, diag.Fill("file", "Name of the table").Proposing(fileID(d.name, "", true)))
	}
	return choice(label, append(fields, diag.Set("new", true), series,
		diag.Option{Key: "type", Prompt: "Where it comes from", Picks: typePicks},
		diag.Option{Key: "purpose", Prompt: "What it is for", Optional: true})...)
}

// askHowItFollows asks what other bytes are to a single file.
func askHowItFollows(fault *diag.Error, entry candidate) *diag.Error {
	table := diag.Set("table", entry)
	return fault.Ask("The table %s has a file already. What is this one?", entry).
		Offer("A correction, which takes that file’s place", table, replacing).
		Offer("Another period: all deliveries are loaded together", table, diag.Set("series", afs.LoadAll)).
		Offer("A newer copy of the whole table: the latest is loaded", table, diag.Set("series", afs.LoadLatest))
}

// askPeriod asks for a period like the example.
func askPeriod(fault *diag.Error, example string) *diag.Error {
	return fault.Ask("Which period does this file cover?").
		Offer("This one", diag.Fill("period", "Period, written like "+example))
}

// offerOtherPeriod lets a file that meets a known period have a new one.
func offerOtherPeriod(fault *diag.Error, example string) *diag.Error {
	return fault.Offer("It covers another period", diag.Fill("period", "Period, written like "+example), adding)
}

// askGovernance asks for the flags, unless one is of a feed, whose script has to be written first.
func askGovernance(fault *diag.Error, flags []string) *diag.Error {
	var fields []diag.Option
	for _, flag := range flags {
		key := strings.TrimPrefix(flag, "--")
		if governancePrompts[key] == "" {
			return fault
		}
		fields = append(fields, diag.Fill(key, governancePrompts[key]))
	}
	return fault.Ask("Who answers for this file?").Offer("Each delivery of this kind states it anew", fields...)
}

// offerRenames lets each missing name be one of the spare ones.
func offerRenames(fault *diag.Error, missing, spare []string) *diag.Error {
	const most = 20
	if len(spare) < len(missing) || len(missing) > most {
		return fault
	}
	var fields []diag.Option
	for i, name := range missing {
		field := diag.Among("rename", tabular.Quote(name)+" is now called", spare...).For(name)
		fields = append(fields, field.Proposing(cmp.Or(diag.Nearest(name, spare), spare[i])))
	}
	return fault.Offer("The supplier has changed a name", fields...)
}

// offerOtherWays notes how else a person may want an uploaded file taken, though nothing is in doubt.
func (r *run) offerOtherWays(d *delivery) {
	isOffered := func(q diag.Question) bool { return q.About == d.name }
	if !d.Uploaded || slices.ContainsFunc(r.result.OtherWays, isOffered) {
		return
	}
	choices := r.placements(d)
	if r.joinsSeries(d) {
		choices = append(choices, choice("It covers another period", diag.Fill("period", "Period"), adding))
	}
	format := tabular.FormatOf(d.name, d.Reading)
	if format.Sheets {
		choices = append(choices,
			choice("Read only one sheet", diag.Fill("sheet", "Name of the sheet")),
			choice("Leave a sheet out", diag.Fill("ignore-sheet", "Name of the sheet")),
			choice("Read all sheets as one table", diag.Set("stack-sheets", true)))
	}
	if format.Loadable() && !format.Keyed {
		choices = append(choices,
			choice("The columns’ names are in another row", diag.Fill("header-row", "Number of the row")),
			choice("It has no row of names", diag.Set("no-header", true)),
			choice("Read only some cells", diag.Fill("range", "Cells, written like A6:F")))
	}
	switch {
	case archive.Named(d.name):
		choices = append(choices, choice("Leave one of its files out", diag.Fill("ignore-inner", "Name of the file")))
	case format.Text || !format.Loadable():
		choices = append(choices,
			choice("It is text with another mark between the cells", delimited.DelimiterField),
			choice("Its letters come out wrong", delimited.EncodingField))
	}
	r.result.OtherWays = append(r.result.OtherWays, diag.Question{About: d.name, Choices: choices})
}
