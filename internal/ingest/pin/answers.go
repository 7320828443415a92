package pin

import (
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// Answer is a choice that a person has made of one that a fault offered.
type Answer struct {
	// About is the name of a file, or of a file inside an archive.
	About   string        `json:"about"`
	Options []diag.Option `json:"options"`
}

// reach says which files of a request an option holds for.
type reach int

const (
	oneFile reach = iota
	// namedAlike takes in the files whose names differ only in a date, so that a year of months is placed at once.
	namedAlike
)

// option is how an answer changes a request.
type option struct {
	reach reach
	set   func(q *Request, o diag.Option) error
}

// plain is an option that takes any value.
func plain(reach reach, set func(q *Request, value string)) option {
	return option{reach, func(q *Request, o diag.Option) error {
		set(q, o.Value)
		return nil
	}}
}

// oneOf is an option that takes only some values.
func oneOf(reach reach, set func(q *Request, value string), allowed ...string) option {
	return option{reach, func(q *Request, o diag.Option) error {
		if !slices.Contains(allowed, o.Value) {
			return usage("%q is none of %s", o.Value, rule.Join(allowed, "and"))
		}
		set(q, o.Value)
		return nil
	}}
}

// counted is an option that takes a number of rows, or a row's number.
func counted(least int, set func(r *afs.Reading, n int)) option {
	return option{oneFile, func(q *Request, o diag.Option) error {
		n, err := strconv.Atoi(o.Value)
		if err != nil || n < least {
			return usage("%q is not a whole number from %d up", o.Value, least)
		}
		set(&q.Reading, n)
		return nil
	}}
}

// options has all that a question may offer. A later answer takes the place of one that it contradicts.
var options = map[string]option{
	"system":  {namedAlike, setSystem},
	"channel": {namedAlike, setChannel},
	"table":   {namedAlike, setTable},
	"file":    plain(namedAlike, func(q *Request, v string) { q.File = idOf(v) }),
	"new":     plain(namedAlike, func(q *Request, _ string) { q.New = true }),
	"series":  oneOf(namedAlike, func(q *Request, v string) { q.Series = v }, "", afs.LoadAll, afs.LoadLatest),
	"purpose": plain(namedAlike, func(q *Request, v string) { q.Purpose = v }),
	"type":    oneOf(namedAlike, func(q *Request, v string) { q.Type = v }, rule.SourceTypes...),
	"period":  plain(oneFile, func(q *Request, v string) { q.Period = v }),
	"replace": plain(oneFile, func(q *Request, v string) { q.Replace = v == "true" }),
	"text":    plain(oneFile, func(q *Request, _ string) { q.Text = true }),

	"author":           plain(namedAlike, func(q *Request, v string) { q.Governance.Author = v }),
	"reviewer":         plain(namedAlike, func(q *Request, v string) { q.Governance.Reviewer = v }),
	"justification":    plain(namedAlike, func(q *Request, v string) { q.Governance.Justification = v }),
	"publisher":        plain(namedAlike, func(q *Request, v string) { q.Governance.Publisher = v }),
	"license":          plain(namedAlike, func(q *Request, v string) { q.Governance.License = v }),
	"upstream-url":     plain(namedAlike, func(q *Request, v string) { q.Governance.UpstreamURL = v }),
	"impact-statement": plain(namedAlike, func(q *Request, v string) { q.Governance.ImpactStatement = v }),
	"affects": plain(namedAlike, func(q *Request, v string) {
		q.Governance.Affects = strings.Fields(strings.ReplaceAll(v, ",", " "))
	}),

	"inner": plain(oneFile, func(q *Request, v string) { q.Reading.Inner = v }),
	"ignore-inner": plain(oneFile, func(q *Request, v string) {
		q.Reading.IgnoreInner = plus(q.Reading.IgnoreInner, v)
	}),
	"sheet":        plain(oneFile, func(q *Request, v string) { q.Reading.Sheet, q.Reading.StackSheets = v, false }),
	"stack-sheets": plain(oneFile, func(q *Request, _ string) { q.Reading.Sheet, q.Reading.StackSheets = "", true }),
	"ignore-sheet": plain(oneFile, func(q *Request, v string) {
		q.Reading.IgnoreSheets = plus(q.Reading.IgnoreSheets, v)
	}),

	"header-row":  counted(1, func(r *afs.Reading, n int) { r.HeaderRow, r.Range, r.NoHeader = n, "", false }),
	"header-rows": counted(1, func(r *afs.Reading, n int) { r.HeaderRows, r.NoHeader = n, false }),
	"no-header":   plain(oneFile, func(q *Request, _ string) { q.Reading.NoHeader, q.Reading.HeaderRows = true, 0 }),
	"footer":      counted(0, func(r *afs.Reading, n int) { r.Footer = &afs.Footer{Rows: n} }),
	"range": plain(oneFile, func(q *Request, v string) {
		q.Reading.Range, q.Reading.HeaderRow, q.Reading.NotesBelow = strings.ToUpper(v), 0, false
	}),
	"notes-below": plain(oneFile, func(q *Request, _ string) { q.Reading.NotesBelow = true }),

	"format":            oneOf(oneFile, func(q *Request, v string) { q.Reading.Format = v }, rule.Formats...),
	"rows-in":           plain(oneFile, func(q *Request, v string) { q.Reading.RowsIn = v }),
	"delimiter":         plain(oneFile, func(q *Request, v string) { q.Reading.Delimiter = v }),
	"encoding":          plain(namedAlike, func(q *Request, v string) { q.Reading.Encoding = v }),
	"decimal-separator": oneOf(namedAlike, func(q *Request, v string) { q.Reading.DecimalSeparator = v }, ".", ","),
	"date-cells":        oneOf(oneFile, func(q *Request, v string) { q.DateCells = v }, "swap", "keep"),
	"uncached-formulas": oneOf(oneFile, func(q *Request, v string) { q.Reading.UncachedFormulas = v }, "empty"),
	"spelling":          {namedAlike, setSpelling},
	"rename":            {oneFile, setRename},
	"no-rename":         plain(oneFile, func(q *Request, _ string) { q.noRename = true }),

	"totals": oneOf(oneFile, func(q *Request, v string) { q.Reading.Totals = v }, rule.Reconcile, rule.Keep),
	"total-column": plain(oneFile, func(q *Request, v string) {
		q.Reading.TotalColumns = plus(q.Reading.TotalColumns, v)
	}),
	"total-tolerance": {oneFile, setTolerance},
	"known-slip":      {oneFile, addSlip},
}

// plus appends to a list that other requests may share.
func plus[T any](list []T, item T) []T { return append(slices.Clip(list), item) }

// idOf makes an id of a name as a person types it.
func idOf(name string) string {
	if rule.ID("id", name) == nil {
		return name
	}
	return words(name + ".")
}

// setChannel starts a file's placement anew.
func setChannel(q *Request, o diag.Option) error {
	q.Channel, q.File, q.New, q.Replace = idOf(o.Value), "", false, false
	q.Series, q.Period, q.Type, q.Purpose, q.system = "", "", "", "", ""
	if q.Channel == "" {
		return usage("%q cannot name a channel, which needs a letter from a to z", o.Value)
	}
	return nil
}

// setSystem has a file matched to a system's shapes, in a channel of that name. One with a date starts a series.
func setSystem(q *Request, o diag.Option) error {
	err := setChannel(q, o)
	q.system, q.Series = o.Value, afs.LoadAll
	return err
}

// setTable takes CHANNEL.FILE.
func setTable(q *Request, o diag.Option) error {
	channel, file, _ := strings.Cut(o.Value, ".")
	err := setChannel(q, diag.Option{Value: channel})
	q.File = file
	return err
}

func setSpelling(q *Request, o diag.Option) error {
	q.spellings = merged(q.spellings, map[string]string{o.Of: o.Value})
	return nil
}

// setRename gives the supplier's name, which is the value, the name that the option is for.
func setRename(q *Request, o diag.Option) error {
	q.Reading.Rename = merged(q.Reading.Rename, map[string]string{o.Value: o.Of})
	return nil
}

func setTolerance(q *Request, o diag.Option) error {
	amount, err := strconv.ParseFloat(o.Value, 64)
	if err != nil || !(amount >= 0) || math.IsInf(amount, 0) {
		return usage("%q is not an amount such as 0.05", o.Value)
	}
	q.Reading.TotalTolerance = amount
	return nil
}

// addSlip takes a reason for ROW or SHEET!ROW.
func addSlip(q *Request, o diag.Option) error {
	at := strings.LastIndex(o.Of, "!")
	row, err := strconv.Atoi(o.Of[at+1:])
	if err != nil {
		return usage("%q is no row", o.Of)
	}
	q.Reading.KnownSlips = plus(q.Reading.KnownSlips, afs.Slip{Sheet: o.Of[:max(0, at)], Row: row, Reason: o.Value})
	return nil
}

// Check refuses an answer that pin cannot take.
func (a Answer) Check() error {
	for _, o := range a.Options {
		known, ok := options[o.Key]
		switch {
		case !ok:
			return usage("pin has no option %q", o.Key)
		case o.Prompt != "" && o.Value == "" && !o.Optional:
			return usage("“%s” is not filled in", o.Prompt)
		}
		if err := known.set(&Request{}, o); err != nil {
			return err
		}
	}
	return nil
}

// Concerns reports whether the answer is about a file, or about one inside it.
func (a Answer) Concerns(name string) bool {
	return a.About == name || strings.HasPrefix(a.About, name+"/")
}

// forFile is the request with the answers for one file. One for a file of an archive holds for no other.
func (q *Request) forFile(name string) *Request {
	if len(q.Answers) == 0 {
		return q
	}
	own := *q
	for _, a := range q.Answers {
		for _, o := range a.Options {
			known, ok := options[o.Key]
			if ok && (a.About == name || known.reach == namedAlike && areAlike(a.About, name)) {
				_ = known.set(&own, o) // checkRequest reports an answer that is wrong
			}
		}
	}
	return &own
}

// bySystem parts a request by the systems that the answers name, since the files of each are matched together.
func (q *Request) bySystem() []Request {
	if len(q.Answers) == 0 {
		return []Request{*q}
	}
	paths := map[string][]string{}
	for _, path := range q.Paths {
		system := q.forFile(filepath.Base(path)).system
		paths[system] = append(paths[system], path)
	}
	var parts []Request
	for _, system := range slices.Sorted(maps.Keys(paths)) {
		part := *q
		part.Paths, part.Channel, part.Governance.System = paths[system], idOf(system), system
		parts = append(parts, part)
	}
	return parts
}

// areAlike reports whether two names differ in a date at most. Names in another script have no stem to compare.
func areAlike(a, b string) bool {
	return !strings.Contains(a+b, "/") && stem(a) != "" && stem(a) == stem(b) && extension(a) == extension(b)
}
