package duck

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	duckdb "github.com/duckdb/duckdb-go/v2"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// Problem is an error of DuckDB's, taken apart.
type Problem struct {
	Kind    string `json:"exception_type"`
	Message string `json:"exception_message"`
	// Subtype is set for some errors, as COLUMN_NOT_FOUND, with the Name and the Candidates in question.
	Subtype    string `json:"error_subtype"`
	Name       string `json:"name"`
	Candidates string `json:"candidates"`
	Position   string `json:"position"`
}

// Explain takes apart an error from a connection that has errors_as_json set. Any other keeps its message.
func Explain(err error) Problem {
	text := err.Error()
	if cause, ok := errors.AsType[*duckdb.Error](err); ok {
		text = cause.Msg
	}
	var p Problem
	start := strings.Index(text, `{"exception_type"`)
	if start < 0 || json.NewDecoder(strings.NewReader(text[start:])).Decode(&p) != nil {
		kind, _, _ := strings.Cut(text, " Error: ")
		return Problem{Kind: kind, Message: text}
	}
	return p
}

// Offset is the byte of the statement at which the problem lies, or -1.
func (p Problem) Offset() int {
	offset, err := strconv.Atoi(p.Position)
	if err != nil {
		return -1
	}
	return offset
}

// diskFull finds the system's words in the errors of other kinds that a failed commit or checkpoint gives.
var diskFull = lazy.Regexp(`": (No space left on device|Dis[ck] quota exceeded|File too large)`)

// ownCatalogue finds the suggestion of one of DuckDB's own views, which it makes when no table has a like name.
var ownCatalogue = lazy.Regexp(`^Did you mean "(\w+\.)*(pg_|sqlite_|duckdb_|pragma_|information_schema\.)`)

// outOfMemory does the same for a lack of memory.
var outOfMemory = lazy.Regexp(`(?i)(failed to|could not) (allocate|pin) (data|block) of|std::bad_alloc`)

// The fault for SQL that is TooDeep.
const (
	TooDeepMessage = "the SQL nests deeper than DuckDB's limit of 1,000 levels"
	TooDeepHint    = "split it into several models; write a long chain of OR as IN (…)"
)

// TooDeep reports whether a message is the parser's or the binder's refusal of deep nesting.
func TooDeep(message string) bool {
	return strings.HasPrefix(message, "memory exhausted") || strings.HasPrefix(message, "Max expression depth limit")
}

var errOutOfMemory = errors.New("out of memory")

// IsOutOfMemory reports whether err holds a fault of OutOfMemory.
func IsOutOfMemory(err error) bool { return errors.Is(err, errOutOfMemory) }

// OutOfMemory is the fault for DuckDB's message that memory has run out.
func OutOfMemory(message string) *diag.Error {
	message, _, _ = strings.Cut(message, "\n")
	return diag.Errorf(diag.LimitExceeded, "%w: %s", errOutOfMemory, message).
		WithHint("raise --memory-limit and any cap of `ulimit`, or lower --jobs")
}

// Fault gives an error from users' SQL its type and a next step.
func Fault(err error) *diag.Error {
	if fault, ok := errors.AsType[*diag.Error](err); ok {
		return fault
	}
	p := Explain(err)
	message, rest, _ := strings.Cut(strings.TrimSpace(p.Message), "\n")
	switch {
	case errors.Is(err, context.Canceled) || strings.EqualFold(p.Kind, "interrupt"):
		return diag.Errorf(diag.Interrupted, "interrupted")
	case p.Kind == "Out of Memory" || outOfMemory().MatchString(message):
		return OutOfMemory(message)
	case TooDeep(message):
		return diag.Errorf(diag.LimitExceeded, "%s", TooDeepMessage).WithHint("%s", TooDeepHint)
	case p.Kind == "IO" || diskFull().MatchString(message):
		return diag.Errorf(diag.StorageUnavailable, "%s", message).WithHint("check free disk space and permissions, then run it again")
	case p.Kind == "Permission":
		return diag.Errorf(diag.ForbiddenIO, "%s", message).WithHint("SQL reads tables only; bring a file in with `git jin pin`")
	}
	fault := diag.Errorf(diag.ModelFailure, "%s", message)
	for line := range strings.Lines(rest) {
		line = strings.TrimSpace(line)
		if line != "" && len(fault.Details) < 8 && !ownCatalogue().MatchString(line) {
			fault.WithDetail("%s", line)
		}
	}
	candidates := strings.Split(p.Candidates, ",")
	for i, candidate := range candidates {
		candidates[i] = candidate[strings.LastIndex(candidate, ".")+1:]
	}
	if near := diag.Nearest(p.Name, candidates); p.Name != "" && near != "" {
		fault.WithHint("did you mean %s?", near)
	}
	return fault
}
