package seam

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/store/snapshot"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Outcome is what an export did with a snapshot.
type Outcome string

// The outcomes.
const (
	// Promoted is a snapshot whose manifest has taken the place of another, or of none.
	Promoted Outcome = "promoted"
	// Repaired is a snapshot that stood already, in a folder that had a file wrong, missing or left over.
	Repaired  Outcome = "repaired"
	Unchanged Outcome = "unchanged"
	// Failed leaves the manifest that stood before.
	Failed Outcome = "failed"
)

// Promotion is what the journal's promotion log adds to the common fields. It has no key of a tile's range,
// since that is a cell's value.
type Promotion struct {
	// Snapshot is the id in seams.yml, and ID that of the manifest. A snapshot that was not staged has no ID.
	Snapshot string  `json:"snapshot"`
	Folder   string  `json:"folder"`
	Outcome  Outcome `json:"outcome"`
	ID       string  `json:"id"`
	Replaces string  `json:"replaces"`

	RecordSchemaVersion string `json:"record_schema_version"`
	Rows                int64  `json:"rows"`
	Tiles               int    `json:"tiles"`
	Bytes               int64  `json:"bytes"`
	TilesWritten        int    `json:"tiles_written"`
	TilesRemoved        int    `json:"tiles_removed"`
	ManifestSHA256      string `json:"manifest_sha256"`
	// Digest is that of the KLS.
	Digest string `json:"digest"`
	// Recovered marks the promotion of an earlier run, which ended before it could write its record.
	Recovered bool `json:"recovered,omitempty"`
}

func (p *Promotion) describe(m *snapshot.Manifest, file string) (err error) {
	p.ID, p.Rows, p.Tiles, p.Bytes = m.ID, m.Rows, len(m.Tiles), m.Bytes()
	p.ManifestSHA256, _, err = files.SHA256(file)
	return err
}

// declareSnapshots gives each snapshot a record, which says that it failed until it is promoted.
func (x *exporter) declareSnapshots() {
	for _, s := range x.contract.Seams.Snapshots {
		record := &Promotion{Snapshot: s.ID, Folder: s.Folder, RecordSchemaVersion: s.SchemaVersion, Outcome: Failed}
		x.promotions = append(x.promotions, &promotion{Snapshot: s, record: record})
		x.result.Snapshots = append(x.result.Snapshots, record)
	}
}

// savedRecord is the file that has a snapshot's record from just before its promotion until the journal has it.
func (x *exporter) savedRecord(name string) string {
	return filepath.Join(x.t.Path(tenant.Build, "promotions"), name+".json")
}

func (x *exporter) saveRecord(p *promotion) error {
	if x.DryRun || !p.isNew {
		return nil
	}
	return files.WriteJSON(x.savedRecord(p.ID), append(p.unrecorded, p.record))
}

// recoverRecords takes up the records that killed runs have saved. standing may be nil.
func (x *exporter) recoverRecords(name string, standing *snapshot.Manifest) []*Promotion {
	var saved []Promotion
	content, _ := os.ReadFile(x.savedRecord(name)) // there is hardly ever one
	_ = json.Unmarshal(content, &saved)
	recovered := []*Promotion{}
	for _, record := range saved {
		if record.Recovered || standing != nil && record.ID == standing.ID {
			record.Outcome, record.Recovered = Promoted, true
			recovered = append(recovered, &record)
		}
	}
	return recovered
}

// recordPromotions adds a record for each snapshot that the run changed, or failed to.
func (x *exporter) recordPromotions(run *journal.Run) {
	for _, p := range x.promotions {
		for _, record := range p.unrecorded {
			run.Add(journal.Promotion, record)
		}
		if p.record.Outcome != Unchanged {
			run.Add(journal.Promotion, p.record)
		}
	}
}

// dropSavedRecords is for when the journal has them.
func (x *exporter) dropSavedRecords() {
	for _, p := range x.promotions {
		if p.unrecorded != nil {
			_ = os.Remove(x.savedRecord(p.ID)) // one that stays is recorded twice, which loses nothing
		}
	}
}
