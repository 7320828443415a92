package rule

import (
	"path"
	"strings"
)

// Formats lists what a contract may state as a file's `format`.
var Formats = []string{"xls", "xlsx", "ods", "html", "spreadsheetml", "csv", "tsv", "none"}

// FormatHint is the next step where FormatFits is false.
const FormatHint = "remove it, or give the file an extension that says nothing, such as .dat; " +
	"for text with tabs, state the delimiter"

// FormatFits is false if a file's extension says that it has another format. The extension would win.
func FormatFits(format, name string) bool {
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".xlsx", ".xlsm":
		return format == "xlsx"
	case ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet":
		return "."+format == extension
	}
	return true
}
