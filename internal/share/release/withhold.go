package release

import (
	"cmp"
	"errors"
	"fmt"
	"syscall"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
)

// Withhold returns a fault for someone who may see only released tables. One that could quote a cell keeps just its
// type and its place, and gets the hint.
func Withhold(fault *diag.Error, hint string) *diag.Error {
	if !mayQuoteCell(fault) {
		return fault
	}
	return &diag.Error{
		Type: fault.Type, File: fault.File, Line: fault.Line, Facts: fault.Facts, Message: outline(fault), Hint: hint,
	}
}

// mayQuoteCell lists what is known to be safe, so that a new type of fault is withheld.
func mayQuoteCell(fault *diag.Error) bool {
	if fault.Row > 0 || fault.Sheet != "" || fault.Column != "" {
		return true
	}
	switch fault.Type {
	case diag.ContractInvalid, diag.InputMissing, diag.IntegrityMismatch, diag.NotPermitted, diag.LimitExceeded,
		diag.PublishFailure, diag.Usage, diag.Interrupted:
		return false
	case diag.SchemaVersionUnsupported:
		return fault.Delivery != ""
	case diag.StorageUnavailable: // also the type of an error from DuckDB that nobody classed
		_, ofGit := errors.AsType[*git.Failure](fault)
		_, ofSystem := errors.AsType[syscall.Errno](fault)
		return !ofGit && !ofSystem
	}
	return true
}

var outlines = map[diag.Type]string{
	diag.SchemaMismatch:    "the data does not fit the contract",
	diag.IntegrityMismatch: "a file is damaged",
	diag.ModelFailure:      "the SQL fails",
	diag.TestFailure:       "a data test finds rows",
	diag.ScriptFailure:     "a script fails",
	diag.ForbiddenIO:       "something is read or written outside what is declared",
	diag.LimitExceeded:     "a limit is exceeded",
}

// outline says of a fault what the journal may.
func outline(fault *diag.Error) string {
	text := cmp.Or(outlines[fault.Type], "the build fails")
	if fault.Delivery != "" {
		text += " in " + fault.Delivery
	}
	if fault.Sheet != "" {
		text += ", sheet " + fault.Sheet
	}
	if fault.Row > 0 {
		text += fmt.Sprintf(", row %d", fault.Row)
	}
	if fault.Column != "" {
		text += ", column " + fault.Column
	}
	return text
}
