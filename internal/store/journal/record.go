// Package journal keeps a record of every run, on the AFS's branch jin-log.
//
// The branch holds files <log>/<YYYY-MM-DD>.jsonl, to which lines are only
// added. It is pushed, so nothing written to it may hold a cell's value.
package journal

import (
	"encoding/json"
	"time"

	"github.com/git-jin/git-jin/internal/sys/diag"
)

const schemaVersion = 1

// Log is one kind of record, and a folder of the branch.
type Log string

// The logs.
const (
	Extract   Log = "extract"
	Build     Log = "build"
	Publish   Log = "publish"
	Reconcile Log = "reconcile"
	Sync      Log = "sync"
	Bell      Log = "bell"
	Export    Log = "export"
	Promotion Log = "promotion"
	Release   Log = "release"
)

// Logs lists every log, in the order in which one run's records are shown.
var Logs = []Log{Sync, Extract, Build, Publish, Reconcile, Bell, Export, Promotion, Release}

// The values of Header.Status.
const (
	Success = "success"
	Failure = "error"
)

// Header is what every record starts with.
type Header struct {
	SchemaVersion int       `json:"schema_version"`
	Log           Log       `json:"log"`
	RunID         string    `json:"run_id"`
	Verb          string    `json:"verb"`
	Status        string    `json:"status"`
	StartedAt     time.Time `json:"started_at"`
	FinishedAt    time.Time `json:"finished_at"`
	DurationMS    int64     `json:"duration_ms"`
	User          string    `json:"user"`
	Machine       string    `json:"machine"`
	JinVersion    string    `json:"jin_version"`
	AFSCommit     string    `json:"afs_commit"`
	Errors        []Fault   `json:"errors"`
}

// Fault is an error without its message, which could quote a cell.
type Fault struct {
	Type diag.Type `json:"type"`
	File string    `json:"file,omitempty"`
	Line int       `json:"line,omitempty"`
	diag.Facts
}

// Record is one line of a log.
type Record[T any] struct {
	Header
	// Details is decoded from the same line as the Header.
	Details T
	// Raw is the line as it is stored.
	Raw json.RawMessage `json:"-"`
}

func faults(failure error) []Fault {
	kept := []Fault{}
	for _, e := range diag.All(failure) {
		kept = append(kept, Fault{Type: e.Type, File: e.File, Line: e.Line, Facts: e.Facts})
	}
	return kept
}
