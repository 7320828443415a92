package ghaction

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
)

// withhold takes the words out of each fault that could quote a cell, unless
// sample rows were asked for. It is for the errors of work that reads rows.
func (j *job) withhold(err error) error {
	if j.SampleRows {
		return err
	}
	var faults diag.List
	for _, fault := range diag.All(err) {
		if mayQuoteCell(fault) && !slices.ContainsFunc(j.rowless, func(other *diag.Error) bool { return sameWords(fault, other) }) {
			fault = &diag.Error{
				Type: fault.Type, File: fault.File, Line: fault.Line, Facts: fault.Facts, Message: outline(fault),
				Hint: "the message could quote a cell, so it is withheld; `git jin make` shows it, as does the input sample-rows",
			}
		}
		faults = append(faults, fault)
	}
	return faults.Err()
}

// noteRowless remembers the faults of SQL that a check found. It binds against empty tables, so these quote no cell.
func (j *job) noteRowless(checkErr error, contract string) {
	for _, fault := range diag.All(checkErr) {
		if (fault.Type == diag.ModelFailure || fault.Type == diag.ForbiddenIO) && fault.File != contract && fault.Delivery == "" {
			j.rowless = append(j.rowless, fault)
		}
	}
}

func sameWords(a, b *diag.Error) bool {
	return a.Message == b.Message && a.Hint == b.Hint && slices.Equal(a.Details, b.Details)
}

// mayQuoteCell lists what is known to be safe, so that a new type of fault is withheld.
func mayQuoteCell(fault *diag.Error) bool {
	if fault.Row > 0 || fault.Sheet != "" || fault.Column != "" {
		return true
	}
	switch fault.Type {
	case diag.ContractInvalid, diag.InputMissing, diag.IntegrityMismatch, diag.NotPermitted, diag.LimitExceeded, diag.PublishFailure, diag.Usage, diag.Interrupted:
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

// printable copies faults so that they hold neither a secret nor a workflow command.
func (r *runner) printable(err error) diag.List {
	clean := func(text string) string { return disarm(r.redact(text)) }
	var faults diag.List
	for _, fault := range diag.All(err) {
		copied := *fault
		for _, text := range []*string{&copied.Message, &copied.Hint, &copied.File, &copied.Delivery, &copied.Sheet, &copied.Column} {
			*text = clean(*text)
		}
		copied.Details = nil
		for _, detail := range fault.Details {
			copied.Details = append(copied.Details, clean(detail))
		}
		faults = append(faults, &copied)
	}
	return faults
}
