package ghaction

import (
	"slices"

	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// withhold takes the words out of each fault that could quote a cell, unless
// sample rows were asked for. It is for the errors of work that reads rows.
func (j *job) withhold(err error) error {
	if j.SampleRows {
		return err
	}
	var faults diag.List
	for _, fault := range diag.All(err) {
		if !slices.ContainsFunc(j.rowless, func(other *diag.Error) bool { return sameWords(fault, other) }) {
			fault = release.Withhold(fault,
				"the message could quote a cell, so it is withheld; `git jin make` shows it, as does the input sample-rows")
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
