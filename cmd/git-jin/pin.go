package main

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/pin"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

func init() {
	register(&verb{
		name: "pin", group: groupDeliveries, args: "[PATH...]",
		summary: "Land deliveries in the DLZ, and write their entries in the contract",
		about: "A new file is read in full, and its delimiter, header row, sheets, totals, footer and column types are drafted.\n" +
			"New bytes for a known file are held to what the contract expects.\n" +
			"A file that is named like the members of a series joins it, with no --channel or --file.\n" +
			"With no path, the files that wait in the folder of a series are pinned.\n\n" +
			"It commits in the DLZ and never in the AFS: review pipeline.yml, then commit it.",
		examples: []string{
			"git jin pin ~/Downloads/wards.xlsx --channel erp",
			"git jin pin billing_2026-01.csv --channel erp --file billing --series all",
			"git jin pin ~/Downloads/february/",
			"git jin pin billing_2026-02.csv --channel erp --file billing --rename Betrag=amount",
			"git jin pin corrected.csv --channel erp --file billing --period 2026-01 --replace",
			"git jin pin --channel bus --seam events",
			"git jin pin --fetch --channel rates",
		},
		flags: append(pinFlags(), totalsFlags()...),
		run:   runPin,
	})
}

func pinFlags() []cli.Flag {
	text := func(name, usage string) cli.Flag { return &cli.StringFlag{Name: name, Usage: usage} }
	texts := func(name, usage string) cli.Flag { return &cli.StringSliceFlag{Name: name, Usage: usage} }
	on := func(name, usage string) cli.Flag { return &cli.BoolFlag{Name: name, Usage: usage} }
	return []cli.Flag{
		text("channel", "the channel's `ID`, which is the schema of its tables"),
		text("file", "the file's `ID`, which is its table (default: the series with such names)"),
		on("new", "add files to a channel that exists, with ids from their names"),
		text("purpose", "`TEXT` that says what the file is for"),
		text("series", "keep a dated series, and load `all|latest` of it"),
		text("period", "the `PERIOD` that a member covers (default: the date in its name)"),
		on("replace", "take the place of the file, or of the period"),
		text("date", "the day of the delivery, `YYYY-MM-DD` (default: today)"),
		text("delivered-by", "`WHO` sent it"),
		text("source-system", "the `ID` of the system that wrote it (default: the channel's id)"),
		text("inner", "read only the file with this `NAME` in an archive"),
		texts("ignore-inner", "leave out an archive's file with this `NAME`, in which * stands for any text; repeatable"),
		text("sheet", "read only the sheet with this `NAME`"),
		on("stack-sheets", "read like sheets as one table, with their names in the column _sheet"),
		texts("ignore-sheet", "leave out the sheet with this `NAME`, in which * stands for any text; repeatable"),
		&cli.IntFlag{Name: "header-row", Usage: "the header is row `N`, as a spreadsheet counts"},
		&cli.IntFlag{Name: "header-rows", Usage: "join `N` rows into the columns' names"},
		on("no-header", "the table's first row is data"),
		&cli.IntFlag{Name: "footer", Usage: "leave out the last `N` rows, which must be remarks or totals; 0 reads them as data"},
		text("range", "read only these `CELLS`, such as A6:F"),
		on("notes-below", "leave out what stands below a closed --range, such as a second table"),
		text("format", "the `FORMAT` of a file such as an .xls: "+rule.Join(rule.Formats, "or")),
		text("rows-in", "the `KEY` of the array that holds a JSON document's rows"),
		text("delimiter", "the `CHARACTER` between cells, or tab"),
		text("encoding", "the text's `ENCODING`, as its supplier names it; a decoded row is shown (default: UTF-8)"),
		text("decimal-separator", "the `CHARACTER` before decimals, where the numbers do not show it"),
		text("date-cells", "`swap|keep` day and month in a workbook's dates, where a spreadsheet may have swapped them"),
		text("uncached-formulas", "`empty` reads a formula with no stored result as NULL"),
		texts("rename", "`OLD=NEW` gives the supplier's column or sheet the contract's name; repeatable"),
		on("text", "draft no column types"),
		text("type", "the source's `TYPE` (default: system_export)"),
		text("author", "`WHO` wrote it, for expert_curation and pipeline_config"),
		text("reviewer", "`WHO` else checked it, for expert_curation and pipeline_config"),
		text("justification", "`TEXT` that says why, for expert_curation"),
		text("publisher", "`WHO` publishes it, for reference_data"),
		text("license", "its licence's `NAME`, for reference_data"),
		text("upstream-url", "the `URL` that it came from, for reference_data"),
		text("impact-statement", "`TEXT` that says what it changes, for pipeline_config"),
		texts("affects", "a `MODEL` that it affects, for pipeline_config; repeatable"),
		text("endpoint", "the feed's `URL`, for api_feed"),
		text("system", "match the files by their columns to csv_schemas/`NAME`.yml; for db_extract, the database's name"),
		text("query", "the `SQL` that extracted it, for db_extract"),
		text("fetch-script", "the `SCRIPT` under scripts/ that fetches it, for api_feed and db_extract"),
		on("fetch", "run the fetch scripts, and pin what they write"),
		text("seam", "pin what another repository offers through the read with this `ID` in seams.yml"),
		on("renumber", "after a merge, keep both branches' members and part their delivery ids"),
		on("dry-run", "show the edit, and change nothing"),
	}
}

func totalsFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "totals", Usage: "`reconcile|keep` the supplier's totals: check them and leave them out, or read them as data"},
		&cli.StringSliceFlag{Name: "total-label", Usage: "the `TEXT` with which the supplier labels a total; repeatable"},
		&cli.StringSliceFlag{Name: "total-column", Usage: "the `NAME` of a column that totals add up, where others are no sums; repeatable"},
		&cli.StringFlag{Name: "total-tolerance", Usage: "a total of rounded figures may be off by this `AMOUNT`"},
		&cli.StringSliceFlag{Name: "known-slip", Usage: "`ROW=REASON` accepts a total that does not add up, in this delivery; repeatable"},
	}
}

func runPin(c *call) error {
	request, err := pinRequest(c)
	if err != nil {
		return err
	}
	t, err := c.tenant()
	if err != nil {
		return err
	}
	request.SeedAt = seedFinder(c.ctx, t)
	work := pin.Run
	if c.flags.Bool("dry-run") {
		work = pin.Plan
	}
	result, err := work(c.ctx, t, request)
	if err != nil {
		return err
	}
	c.result(result, func() { reportPins(c, t, request, result) })
	return nil
}

func pinJob(c *call) pin.Job {
	switch {
	case c.flags.IsSet("seam"):
		return pin.PinSeam
	case c.flags.Bool("renumber"):
		return pin.Renumber
	case c.flags.Bool("fetch"):
		return pin.PinFetched
	}
	return pin.PinFiles
}

func pinRequest(c *call) (pin.Request, error) {
	if c.flags.IsSet("format") {
		if _, err := c.choice("format", rule.Formats...); err != nil {
			return pin.Request{}, err
		}
	}
	text, on := c.flags.String, c.flags.Bool
	q := pin.Request{
		Job: pinJob(c), Paths: c.args, Read: text("seam"), Channel: text("channel"), File: text("file"),
		Purpose: text("purpose"), Type: text("type"), SourceSystem: text("source-system"), Fetch: text("fetch-script"),
		DeliveredBy: text("delivered-by"), Date: text("date"), Series: text("series"), Period: text("period"),
		Replace: on("replace"), New: on("new"), Text: on("text"), DateCells: text("date-cells"),
		Reading: afs.Reading{
			Inner: text("inner"), IgnoreInner: c.flags.StringSlice("ignore-inner"),
			Sheet: text("sheet"), StackSheets: on("stack-sheets"), IgnoreSheets: c.flags.StringSlice("ignore-sheet"),
			HeaderRow: c.flags.Int("header-row"), HeaderRows: c.flags.Int("header-rows"), NoHeader: on("no-header"),
			Range: strings.ToUpper(text("range")), NotesBelow: on("notes-below"), RowsIn: text("rows-in"),
			Format:    strings.ToLower(text("format")),
			Delimiter: text("delimiter"), Encoding: text("encoding"), DecimalSeparator: text("decimal-separator"),
			UncachedFormulas: text("uncached-formulas"), Rename: map[string]string{},
		},
		Governance: afs.Governance{
			Author: text("author"), Reviewer: text("reviewer"), Justification: text("justification"),
			Publisher: text("publisher"), License: text("license"), UpstreamURL: text("upstream-url"),
			ImpactStatement: text("impact-statement"), Affects: c.flags.StringSlice("affects"),
			Endpoint: text("endpoint"), System: text("system"), Query: text("query"),
		},
	}
	for _, pair := range c.flags.StringSlice("rename") {
		old, name, _ := strings.Cut(pair, "=")
		if strings.TrimSpace(old) == "" || strings.TrimSpace(name) == "" {
			return q, c.usage("--rename takes OLD=NEW, not %q", pair).WithHint("the supplier's name comes first: --rename Betrag=amount")
		}
		q.Reading.Rename[strings.TrimSpace(old)] = strings.TrimSpace(name)
	}
	if err := readTotalsFlags(c, &q.Reading); err != nil {
		return q, err
	}
	if c.flags.IsSet("footer") {
		q.Reading.Footer = &afs.Footer{Rows: c.flags.Int("footer")}
	}
	if d := q.Reading.Delimiter; d == `\t` || strings.EqualFold(d, "tab") {
		q.Reading.Delimiter = "\t"
	}
	return q, checkPinFlags(c, q)
}

func checkPinFlags(c *call, q pin.Request) error {
	switch {
	case c.flags.Bool("renumber") && len(q.Paths) > 0:
		return c.usage("--renumber takes no path")
	case c.flags.Bool("fetch") && (len(q.Paths) > 0 || q.New || q.Fetch != "" || c.flags.Bool("renumber")):
		return c.usage("--fetch runs the scripts that the contract names, and takes no path, --new, --fetch-script or --renumber").
			WithHint("choose among them with --channel and --file")
	case c.flags.IsSet("header-row") && q.Reading.HeaderRow < 1:
		return c.usage("--header-row counts from 1")
	case c.flags.IsSet("header-rows") && q.Reading.HeaderRows < 1:
		return c.usage("--header-rows is 1 or more").WithHint("for a table with no header, use --no-header")
	case q.Reading.NotesBelow && q.Reading.Range == "":
		return c.usage("--notes-below needs a closed --range, such as A1:F20")
	case c.flags.Int("footer") < 0:
		return c.usage("--footer is a number of rows")
	case len([]rune(q.Reading.Delimiter)) > 1:
		return c.usage("--delimiter is one character, or tab")
	}
	for name, allowed := range map[string][]string{
		"series": {afs.LoadAll, afs.LoadLatest}, "decimal-separator": {".", ","},
		"uncached-formulas": {"empty"}, "date-cells": {"swap", "keep"},
	} {
		if _, err := c.choice(name, allowed...); err != nil && c.flags.IsSet(name) {
			return err
		}
	}
	err := cmp.Or(c.atMostOne("header-row", "range"), c.atMostOne("header-rows", "no-header"),
		c.atMostOne("sheet", "stack-sheets"), c.atMostOne("new", "replace"))
	if err == nil && q.Job == pin.PinSeam {
		return checkSeamFlags(c)
	}
	return cmp.Or(err, checkFormatFlag(c, q))
}

// checkFormatFlag refuses a --format that the extension of each named file overrules.
func checkFormatFlag(c *call, q pin.Request) error {
	fits := func(path string) bool { return rule.FormatFits(q.Reading.Format, cmp.Or(q.Reading.Inner, path)) }
	if q.Reading.Format == "" || len(q.Paths) == 0 || slices.ContainsFunc(q.Paths, fits) {
		return nil
	}
	return c.usage("--format is %s, but %s is always read as its extension says",
		q.Reading.Format, cmp.Or(q.Reading.Inner, q.Paths[0])).WithHint(rule.FormatHint)
}

func checkSeamFlags(c *call) error {
	if len(c.args) > 0 {
		return c.usage("--seam takes no path").WithHint("the manifests in the other repository say which files there are")
	}
	fitting := []string{"seam", "channel", "file", "purpose", "series", "replace", "date", "source-system", "text", "dry-run"}
	for _, flag := range totalsFlags() {
		if name := flag.Names()[0]; c.flags.IsSet(name) {
			return c.usage("--seam and --%s do not go together", name).
				WithHint("remove it: every record of a seam is data, and its manifest counts them")
		}
	}
	for _, flag := range pinFlags() {
		if name := flag.Names()[0]; c.flags.IsSet(name) && !slices.Contains(fitting, name) {
			return c.usage("--seam and --%s do not go together", name)
		}
	}
	return nil
}

var slipFlag = lazy.Regexp(`(?s)^(?:(.+?)!)??\s*([1-9]\d{0,9})\s*=\s*(\S.*)$`)

// readTotalsFlags puts what the flags say of totals into a reading.
func readTotalsFlags(c *call, r *afs.Reading) error {
	var err error
	if c.flags.IsSet("totals") {
		if r.Totals, err = c.choice("totals", rule.Reconcile, rule.Keep); err != nil {
			return err
		}
	}
	r.TotalLabels, r.TotalColumns = c.flags.StringSlice("total-label"), c.flags.StringSlice("total-column")
	if c.flags.IsSet("total-tolerance") {
		r.TotalTolerance, err = strconv.ParseFloat(c.flags.String("total-tolerance"), 64)
		if err != nil || !(r.TotalTolerance >= 0) || math.IsInf(r.TotalTolerance, 0) {
			return c.usage("--total-tolerance is an amount with a decimal point, such as 0.05")
		}
	}
	for _, text := range c.flags.StringSlice("known-slip") {
		part := slipFlag().FindStringSubmatch(text)
		if part == nil {
			return c.usage("--known-slip takes ROW=REASON or SHEET!ROW=REASON, not %q", text).
				WithHint("write --known-slip '41=The supplier left out a credit note'")
		}
		row, _ := strconv.Atoi(part[2]) // the pattern lets only a number through
		r.KnownSlips = append(r.KnownSlips, afs.Slip{Sheet: part[1], Row: row, Reason: strings.TrimSpace(part[3])})
	}
	return nil
}
