// Package diag holds the one type in which every fault is reported, whether it
// ends up on a terminal, in a JSON document or in the journal.
package diag

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Type classifies a fault. Users' scripts match on these names.
type Type string

// The error types of the reference manual.
const (
	ContractInvalid          Type = "CONTRACT_INVALID"
	InputMissing             Type = "INPUT_MISSING"
	IntegrityMismatch        Type = "INTEGRITY_MISMATCH"
	SchemaMismatch           Type = "SCHEMA_MISMATCH"
	SchemaVersionUnsupported Type = "SCHEMA_VERSION_UNSUPPORTED"
	ForbiddenIO              Type = "FORBIDDEN_IO"
	ModelFailure             Type = "MODEL_FAILURE"
	TestFailure              Type = "TEST_FAILURE"
	ScriptFailure            Type = "SCRIPT_FAILURE"
	Conflict                 Type = "CONFLICT"
	NotPermitted             Type = "NOT_PERMITTED"
	LimitExceeded            Type = "LIMIT_EXCEEDED"
	StorageUnavailable       Type = "STORAGE_UNAVAILABLE"
	PublishFailure           Type = "PUBLISH_FAILURE"
	Usage                    Type = "USAGE"
	Interrupted              Type = "INTERRUPTED"
	Internal                 Type = "INTERNAL"
)

// Error is one fault, with its place and a next step.
//
// Message, Details and Hint may quote a cell's value. No other field may,
// because the others are journalled, and the journal is pushed.
type Error struct {
	Type    Type     `json:"type"`
	Message string   `json:"message"`
	File    string   `json:"file"`
	Line    int      `json:"line"`
	Hint    string   `json:"hint"`
	Details []string `json:"details,omitempty"`
	Facts
	// Question is empty unless whoever brought a file can settle the fault. It may quote a value too.
	Question Question `json:"-"`

	cause  error
	remedy remedy
}

// Facts are the structured parts of a fault.
type Facts struct {
	// Delivery, Sheet, Row and Column place a fault inside a delivered file.
	// Column is set only to a name that the contract states.
	Delivery string `json:"delivery,omitempty"`
	Sheet    string `json:"sheet,omitempty"`
	Row      int    `json:"row,omitempty"`
	Column   string `json:"column,omitempty"`

	// Observed, Supported and Inputs belong to SchemaVersionUnsupported.
	Observed  string   `json:"observed,omitempty"`
	Supported []string `json:"supported,omitempty"`
	Inputs    []string `json:"inputs,omitempty"`

	// HeldBack names the tables that were asked for, where the only trouble is that a release lacks them.
	HeldBack []string `json:"held_back,omitempty"`
}

// Errorf makes a fault. As with fmt.Errorf, %w keeps a cause.
func Errorf(t Type, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Type: t, Message: withoutCredentials(err.Error()), cause: errors.Unwrap(err)}
}

// UnsupportedVersion refuses a file whose schema_version this release does not know.
func UnsupportedVersion(file string, observed, supported int) *Error {
	e := Errorf(SchemaVersionUnsupported, "%s has schema_version %d, and this release reads only %d", file, observed, supported).
		At(file, 0).WithHint("upgrade git-jin")
	e.Observed, e.Supported, e.Inputs = strconv.Itoa(observed), []string{strconv.Itoa(supported)}, []string{file}
	return e
}

// At places the fault. Line 0 means the file as a whole.
func (e *Error) At(file string, line int) *Error {
	e.File, e.Line = file, line
	return e
}

// WithHint sets the next step. A Setting among the args can be worded anew with WordSettings.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	e.remedy = remedy{format, args}
	return e
}

// WithDetail adds a line of evidence.
func (e *Error) WithDetail(format string, args ...any) *Error {
	e.Details = append(e.Details, withoutCredentials(fmt.Sprintf(format, args...)))
	return e
}

// Place is "file:line", "file" or "".
func (e *Error) Place() string {
	if e.File != "" && e.Line > 0 {
		return e.File + ":" + strconv.Itoa(e.Line)
	}
	return e.File
}

func (e *Error) Error() string {
	if e.File == "" {
		return e.Message
	}
	return e.Place() + ": " + e.Message
}

func (e *Error) Unwrap() error { return e.cause }

// Notice is something that the user should know and that stops nothing.
type Notice struct {
	Class   string `json:"class"`
	Message string `json:"message"`
}

// Count spells a number with its noun: "1 row", "5,228 rows", "2 deliveries".
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "ry"); ok {
		noun = stem + "rie"
	}
	return Number(n) + " " + noun + "s"
}
