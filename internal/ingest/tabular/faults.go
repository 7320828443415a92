package tabular

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/git-jin/git-jin/internal/sys/diag"
)

// shownFaults is how many faults of one kind are spelled out.
const shownFaults = 3

// Repeats keeps the first few faults of one kind, and counts the rest.
type Repeats struct {
	shown diag.List
	more  int
}

// Add calls describe only for a fault that will be shown.
func (r *Repeats) Add(describe func() *diag.Error) {
	if len(r.shown) == shownFaults {
		r.more++
		return
	}
	r.shown = append(r.shown, describe())
}

// Err is the faults, or nil. Call it once.
func (r *Repeats) Err() error {
	if r.more > 0 {
		r.shown[shownFaults-1] = r.shown[shownFaults-1].WithDetail("and %s like it", diag.Count(r.more, "more row"))
	}
	return r.shown.Err()
}

// Quote spells a cell's value for a message, cut short if it is long.
func Quote[T string | []byte](value T) string {
	const longest = 60
	if len(value) <= longest {
		return strconv.Quote(string(value))
	}
	end := longest
	for end > 0 && !utf8.RuneStart(value[end]) {
		end--
	}
	return strconv.Quote(string(value[:end]) + "…")
}

// RowFault is a SchemaMismatch in a row. The message goes on from "row 7 ".
func RowFault(row int, format string, args ...any) *diag.Error {
	e := diag.Errorf(diag.SchemaMismatch, "row %d "+format, append([]any{row}, args...)...)
	e.Row = row
	return e
}

// The values of a diag.Setting that a contract and a flag write differently. String is the contract's way.
type (
	// FooterRows is the value of `footer`.
	FooterRows int
	// SlipRow is the row that `known_slips` should list.
	SlipRow int
	// TotalColumns is the value of `total_columns`.
	TotalColumns []string
)

func (n FooterRows) String() string   { return fmt.Sprintf("{rows: %d}", int(n)) }
func (n SlipRow) String() string      { return fmt.Sprintf("[{row: %d, reason: WHY}]", int(n)) }
func (c TotalColumns) String() string { return "[" + strings.Join(c, ", ") + "]" }

// set advises a value for a key with the verb "set", and setting does so with no verb.
func set(key string, value any) diag.Setting {
	return diag.Setting{Verb: "set", Key: key, Value: value}
}
func setting(key string, value any) diag.Setting { return diag.Setting{Key: key, Value: value} }

// AskDateCells asks whether a spreadsheet has swapped day and month in a column.
func AskDateCells(fault *diag.Error, column string) *diag.Error {
	return fault.Ask("Has a spreadsheet swapped day and month in the column %s?", Quote(column)).
		Offer("Yes, swap them back", diag.Set("date-cells", "swap")).
		Offer("No, the dates are right", diag.Set("date-cells", "keep"))
}

// askHeader asks whether a row of figures is the header.
func askHeader(fault *diag.Error, row int) *diag.Error {
	return fault.Ask("Does row %d hold the columns’ names?", row).
		Offer("Yes", diag.Set("header-row", row)).
		Offer("No, it is data", diag.Set("no-header", true))
}

// offerHeader offers to take a row as the header.
func offerHeader(fault *diag.Error, row int) *diag.Error {
	return fault.Ask("Which row holds the columns’ names?").Offer(fmt.Sprint("Row ", row), diag.Set("header-row", row))
}
