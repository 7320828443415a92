package afs

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/rule"
)

// kinds is a set of the kinds of file that reading options tell apart.
type kinds int

const (
	workbook kinds = 1 << iota
	delimited
	records
	anyKind = workbook | delimited | records
)

const notWorkbook = "is for workbooks, and this file is not one"

// kindOf goes by the extension. A name that says nothing may be of any kind.
func kindOf(name string) kinds {
	switch strings.ToLower(path.Ext(name)) {
	case ".xlsx", ".xlsm":
		return workbook
	case ".csv", ".tsv":
		return delimited
	case ".json", ".jsonl", ".ndjson", ".parquet":
		return records
	}
	return anyKind
}

// fit checks a file's reading options against each other and against what they
// will read. A supplier may move from workbooks to CSV, so an option of a
// series need only fit some member, and the others do not inherit it.
func (k *checker) fit(c *Channel, f *File) {
	k.agree(&f.Reading, f.Expected.Sheets)
	if f.IsSeries() {
		k.forbid("would excuse that row in every delivery of the series", "move it to the member that has the slip",
			key{"known_slips", &f.KnownSlips})
		k.forbid("names a file of one archive", "move it to each member", key{"inner", &f.Inner})
	}
	if c.Script != "" {
		k.forbid("is not for a channel with a script, which gets the whole archive", "remove it", key{"inner", &f.Inner})
	}
	names := slices.Clone(f.Output)
	pinsAreRead := c.Script == ""
	if f.Source != nil {
		if pinsAreRead && !f.IsSeries() {
			names = append(names, cmp.Or(f.Inner, f.Source.Path))
		}
		for _, m := range f.Source.Members {
			k.agree(&m.Reading, f.Expected.Sheets)
			if pinsAreRead {
				names = append(names, cmp.Or(m.Inner, m.Name))
				k.fitMember(f, m)
			}
		}
	}
	if len(names) == 0 {
		return
	}
	var read kinds
	for _, name := range names {
		read |= kindOf(name)
	}
	k.fitFormat(&f.Reading, names...)
	k.fitKinds(&f.Reading, read, pinsAreRead)
	if read&workbook == 0 {
		k.forbid(notWorkbook, "state its columns directly under `expected`", key{"expected.sheets", &f.Expected.Sheets})
	}
}

func (k *checker) fitMember(f *File, m *Member) {
	kind := kindOf(cmp.Or(m.Inner, m.Name))
	if f.AllSheets && kind&workbook == 0 && m.ReplacedBy == "" {
		k.fault(&m.Name, m.Line, "%s is no workbook, and its series reads all_sheets", m.Name).WithHint("pin it as a file of its own")
	}
	if f.StackSheets && kind&workbook == 0 && m.ReplacedBy == "" {
		k.fault(&m.Name, m.Line, "%s is no workbook, and its series has stack_sheets", m.Name).WithHint("pin it as a file of its own")
	}
	k.fitFormat(&m.Reading, cmp.Or(m.Inner, m.Name))
	k.fitKinds(&m.Reading, kind, true)
}

// fitFormat refuses a stated format that the extension of each file overrules.
func (k *checker) fitFormat(r *Reading, names ...string) {
	fits := func(name string) bool { return rule.FormatFits(r.Format, name) }
	if slices.Contains(rule.Formats, r.Format) && !slices.ContainsFunc(names, fits) {
		reason := fmt.Sprintf("is %s, but a %s file is always read as its extension says", r.Format, path.Ext(names[0]))
		k.forbid(reason, rule.FormatHint, key{"format", &r.Format})
	}
}

// fitKinds refuses the stated options that fit none of the kinds, and clears the inherited ones.
func (k *checker) fitKinds(r *Reading, read kinds, pinsAreRead bool) {
	hint := "remove it"
	if !pinsAreRead {
		hint = "remove it: in a channel with a script, reading options describe what the script writes"
	}
	if read&workbook == 0 {
		k.forbid(notWorkbook, hint,
			key{"sheet", &r.Sheet}, key{"rename_sheets", &r.RenameSheets}, key{"uncached_formulas", &r.UncachedFormulas})
		if r.AllSheets {
			k.forbid(notWorkbook, hint, key{"all_sheets", &r.AllSheets})
		}
		k.forbid(notWorkbook, hint, key{"ignore_sheets", &r.IgnoreSheets})
		if r.StackSheets {
			k.forbid(notWorkbook, hint, key{"stack_sheets", &r.StackSheets})
		}
		r.Sheet, r.RenameSheets, r.UncachedFormulas, r.IgnoreSheets = "", nil, "", nil
	}
	if read&delimited == 0 {
		k.forbid("is for CSV and TSV, and this file is neither", hint, key{"delimiter", &r.Delimiter}, key{"encoding", &r.Encoding},
			key{"escape", &r.Escape}, key{"space_after_delimiter", &r.SpaceAfterDelimiter},
			key{"keep_empty_rows", &r.KeepEmptyRows})
		r.KeepEmptyRows = false
		r.Delimiter, r.Encoding, r.Escape, r.SpaceAfterDelimiter = "", "", "", false
	}
	if read&records == 0 {
		k.forbid("is for JSON, and this file is none", hint, key{"rows_in", &r.RowsIn})
		r.RowsIn = ""
	}
	if read == records {
		k.forbid("is for files with a header row, and JSON and Parquet have none", hint,
			key{"header_rows", &r.HeaderRows}, key{"no_header", &r.NoHeader},
			key{"header_row", &r.HeaderRow}, key{"range", &r.Range}, key{"footer", &r.Footer})
		k.forbid("is for workbooks and CSV; every record of JSON and Parquet is data", hint,
			key{"totals", &r.Totals}, key{"total_labels", &r.TotalLabels}, key{"total_columns", &r.TotalColumns},
			key{"total_tolerance", &r.TotalTolerance}, key{"known_slips", &r.KnownSlips})
		r.Totals, r.TotalLabels, r.TotalColumns, r.TotalTolerance, r.KnownSlips = "", nil, nil, 0, nil
		r.HeaderRow, r.HeaderRows, r.NoHeader, r.Range, r.NotesBelow, r.Footer = 0, 0, false, "", false, nil
	}
}
