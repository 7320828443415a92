package findings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// The statuses of a finding.
const (
	Open      = "open"
	Accepted  = "accepted"
	Dismissed = "dismissed"
	// Resolved is the status of an accepted finding that the data no longer raises. The table has no such row.
	Resolved = "resolved"
)

// AllPeriods is the scope of a dismissal that covers its entity in every period of the signal.
const AllPeriods = "all_periods"

// DecisionsDir is the folder of the AFS that holds the decisions.
const DecisionsDir = "decisions"

// Decision is what someone made of one finding. It describes the finding too, since the data may stop raising it.
type Decision struct {
	FindingID string `yaml:"finding_id" json:"finding_id,omitempty"`
	// Status is empty only among later decisions, for one that was deleted.
	Status string `yaml:"status" json:"status,omitempty"`
	Reason string `yaml:"reason" json:"reason,omitempty"`
	// Amount is the finding's at the time. Scope is AllPeriods, or empty for this finding alone.
	Amount     string `yaml:"amount" json:"amount,omitempty"`
	Scope      string `yaml:"scope" json:"scope,omitempty"`
	Signal     string `yaml:"signal_id" json:"signal_id,omitempty"`
	Severity   string `yaml:"severity" json:"severity,omitempty"`
	EntityType string `yaml:"entity_type" json:"entity_type,omitempty"`
	EntityID   string `yaml:"entity_id" json:"entity_id,omitempty"`
	TimeBucket string `yaml:"time_bucket" json:"time_bucket,omitempty"`
	DecidedBy  string `yaml:"decided_by" json:"decided_by,omitempty"`
	DecidedAt  string `yaml:"decided_at" json:"decided_at,omitempty" duck:"TIMESTAMPTZ"`
}

// String words the decision, as in "dismissed at 12.50: a test booking".
func (d Decision) String() string {
	text := d.Status
	if d.Status == Open {
		text = "reopened"
	}
	if d.Scope == AllPeriods {
		text += " for all periods"
	} else if d.Amount != "" {
		text += " at " + d.Amount
	}
	if d.Reason != "" {
		text += ": " + d.Reason
	}
	return text
}

var (
	findingID     = lazy.Regexp(`^[0-9a-f]{16}$`)
	decisionsName = lazy.Regexp(`^[0-9a-f]{2}\.yaml$`)
	plainAmount   = lazy.Regexp(`^-?\d{1,34}(\.\d+)?$`)
)

// DecisionFile is the file for a finding's decision. Ids are hashes, so the 256 files fill evenly and stay small.
func DecisionFile(id string) string { return DecisionsDir + "/" + id[:min(2, len(id))] + ".yaml" }

// IsDecisionFile tells our files from any others that a tenant keeps in the folder.
func IsDecisionFile(file string) bool {
	return path.Dir(file) == DecisionsDir && decisionsName().MatchString(path.Base(file))
}

// LoadDecisions reads all decisions. The error holds the faults of all files.
func LoadDecisions(fsys fs.FS) ([]Decision, error) {
	info, err := fs.Stat(fsys, DecisionsDir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil
	}
	entries, err := fs.ReadDir(fsys, DecisionsDir)
	faults := diag.All(err)
	var all []Decision
	for _, entry := range entries {
		file := DecisionsDir + "/" + entry.Name()
		if IsDecisionFile(file) {
			decisions, err := ReadDecisions(fsys, file)
			faults.Add(err)
			all = append(all, decisions...)
		}
	}
	return all, faults.Err()
}

// ReadDecisions reads one file of decisions.
func ReadDecisions(fsys fs.FS, file string) ([]Decision, error) {
	var written struct {
		SchemaVersion int `yaml:"schema_version"`
		Decisions     []*struct {
			Decision `yaml:",inline"`
			Line     int `yaml:"-"`
		} `yaml:"decisions"`
	}
	if err := yamldoc.Read(fsys, file, &written); err != nil {
		return nil, err
	}
	var decisions []Decision
	var faults diag.List
	lines := map[string]int{}
	for _, entry := range written.Decisions {
		if entry == nil {
			continue
		}
		fault := entry.settle(file)
		if fault == nil && lines[entry.FindingID] > 0 {
			fault = invalid(file, "%s is already decided on line %d", entry.FindingID, lines[entry.FindingID]).
				WithHint("remove one of the two")
		}
		if fault != nil {
			faults.Add(fault.At(file, entry.Line))
			continue
		}
		lines[entry.FindingID] = entry.Line
		decisions = append(decisions, entry.Decision)
	}
	if len(faults) > 0 {
		return nil, faults.Err()
	}
	return decisions, nil
}

// settle puts the decision's time into UTC, and returns its first fault.
func (d *Decision) settle(file string) *diag.Error {
	switch {
	case !findingID().MatchString(d.FindingID):
		return invalid(file, "%q is not the id of a finding", yamldoc.Clip(d.FindingID)).
			WithHint("`git jin findings` lists the ids")
	case DecisionFile(d.FindingID) != file:
		return invalid(file, "the decision on %s is in the wrong file", d.FindingID).
			WithHint("move it to %s", DecisionFile(d.FindingID))
	case !slices.Contains([]string{Open, Accepted, Dismissed}, d.Status):
		return invalid(file, "%q is not the status of a decision", yamldoc.Clip(d.Status)).
			WithHint("use open, accepted or dismissed")
	case d.Scope != "" && (d.Scope != AllPeriods || d.Status != Dismissed):
		return invalid(file, "only a dismissal has a scope, and that is %s", AllPeriods).WithHint("remove the scope")
	case d.Signal == "":
		return invalid(file, "the decision on %s has no signal_id", d.FindingID).
			WithHint("copy signal_id and entity_id from the finding")
	case d.Amount != "" && !plainAmount().MatchString(d.Amount):
		return invalid(file, "the amount %q is not a number", yamldoc.Clip(d.Amount)).WithHint("write it as 1234.50")
	case d.DecidedAt == "":
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		at, err := time.Parse(layout, d.DecidedAt)
		if err == nil {
			d.DecidedAt = at.UTC().Format(time.RFC3339)
			return nil
		}
	}
	return invalid(file, "decided_at is %q, which is not a time", yamldoc.Clip(d.DecidedAt)).
		WithHint("write it as 2026-03-01T09:30:00Z or 2026-03-01, or leave it out")
}

// WriteDecisions is the content of a file of decisions. Each has one line, so that
// even a merge by line, as on GitHub, cannot take half of a decision from each side.
func WriteDecisions(decisions []Decision) []byte {
	byID := func(a, b Decision) int { return cmp.Compare(a.FindingID, b.FindingID) }
	content := []byte("# git jin publish writes this file whole, and keeps no comments.\nschema_version: 1\ndecisions:\n")
	for _, d := range slices.SortedFunc(slices.Values(decisions), byID) {
		var pairs []string
		for _, pair := range [][2]string{
			{"finding_id", d.FindingID}, {"status", d.Status}, {"reason", d.Reason}, {"amount", d.Amount},
			{"scope", d.Scope}, {"signal_id", d.Signal}, {"severity", d.Severity}, {"entity_type", d.EntityType},
			{"entity_id", d.EntityID}, {"time_bucket", d.TimeBucket},
			{"decided_by", d.DecidedBy}, {"decided_at", d.DecidedAt},
		} {
			if pair[1] != "" {
				pairs = append(pairs, pair[0]+": "+strconv.Quote(pair[1])) // YAML knows all of Go's escapes
			}
		}
		content = fmt.Appendf(content, "  - {%s}\n", strings.Join(pairs, ", "))
	}
	return content
}
