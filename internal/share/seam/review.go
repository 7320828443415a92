package seam

import (
	"cmp"
	"path"
	"slices"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/store/journal"
)

// Review answers a reviewer's questions about a tenant's seams.
type Review struct {
	Tenant string `json:"tenant"`
	Role   string `json:"role"`
	// Seams are the ids of those that are read or written.
	Seams      []string     `json:"seams"`
	Reads      []Reading    `json:"reads"`
	Writes     []Writing    `json:"writes"`
	Snapshots  []Publishing `json:"snapshots"`
	SmokeTest  string       `json:"smoke_test"`
	RunRecords []Trace      `json:"run_records"`
}

// Reading is one read.
type Reading struct {
	ID             string   `json:"id"`
	Seam           string   `json:"seam"`
	Bus            string   `json:"bus"`
	Repo           string   `json:"repo"`
	Endpoints      []string `json:"endpoints"`
	Manifests      []string `json:"manifests"`
	SchemaVersions []string `json:"schema_versions"`
	OnMissing      string   `json:"on_missing"`
	// Files are the contract's entries that it feeds, and Pins counts their members.
	Files []string `json:"files"`
	Pins  int      `json:"pins"`
}

// Writing is one write.
type Writing struct {
	ID            string `json:"id"`
	Seam          string `json:"seam"`
	Bus           string `json:"bus"`
	Endpoint      string `json:"endpoint"`
	Manifest      string `json:"manifest"`
	Model         string `json:"model"`
	PartitionBy   string `json:"partition_by,omitempty"`
	SchemaVersion string `json:"schema_version"`
}

// Publishing is one snapshot.
type Publishing struct {
	ID            string         `json:"id"`
	Model         string         `json:"model"`
	Folder        string         `json:"folder"`
	Manifest      string         `json:"manifest"`
	Order         []rule.SortKey `json:"order"`
	RowsPerTile   int64          `json:"rows_per_tile"`
	SchemaVersion string         `json:"schema_version"`
}

// Trace is the record that a verb leaves in the journal.
type Trace struct {
	Verb      string      `json:"verb"`
	Branch    string      `json:"branch"`
	Log       journal.Log `json:"log"`
	OnSuccess string      `json:"on_success"`
	OnFailure string      `json:"on_failure"`
}

// Describe reviews a contract. It reads nothing else.
func Describe(c *afs.Contract) *Review {
	s := cmp.Or(c.Seams, &afs.Seams{})
	r := &Review{
		Tenant: c.Tenant, Role: s.Role, SmokeTest: s.SmokeTest,
		Seams: []string{}, Reads: []Reading{}, Writes: []Writing{}, Snapshots: []Publishing{}, RunRecords: []Trace{},
	}
	for _, read := range s.Reads {
		r.Seams, r.Reads = append(r.Seams, read.Seam), append(r.Reads, describeRead(c, read))
	}
	for _, w := range s.Writes {
		manifest := w.Through.Manifest
		if write := (&write{SeamWrite: w}); !rule.Pattern(w.Endpoint).HasSlot() || write.isMemo() && !rule.Pattern(manifest).IsDaily() {
			manifest = write.manifestPath(w.Endpoint)
		}
		r.Seams, r.Writes = append(r.Seams, w.Seam), append(r.Writes, Writing{w.ID, w.Seam, w.Bus, w.Endpoint, manifest, w.Model, w.PartitionBy, w.SchemaVersion})
	}
	for _, p := range s.Snapshots {
		r.Seams = append(r.Seams, rule.SnapshotSeam)
		r.Snapshots = append(r.Snapshots, Publishing{
			ID: p.ID, Model: p.Model, Folder: p.Folder, Manifest: path.Join(p.Folder, rule.SnapshotManifest),
			Order: p.Order, RowsPerTile: p.RowsPerTile, SchemaVersion: p.SchemaVersion,
		})
	}
	slices.Sort(r.Seams)
	r.Seams = slices.Compact(r.Seams)
	const onFailure = "status error, with each error's type and place"
	trace := func(verb string, log journal.Log, success string) {
		r.RunRecords = append(r.RunRecords, Trace{verb, journal.Branch, log, "status success, " + success, onFailure})
	}
	if len(s.Reads) > 0 {
		trace("pin --seam", journal.Extract, "with each new pin")
	}
	if len(r.Seams) > 0 {
		trace("make", journal.Build, "with the digest, each read's commit and its skipped days")
	}
	if len(s.Writes) > 0 {
		trace("export", journal.Export, "with the digest, and each write's files and records")
	}
	if len(s.Snapshots) > 0 {
		trace("export", journal.Promotion, "with the snapshot's id, the one it replaces, its counts and hashes")
	}
	if len(r.Seams) > 0 {
		r.RunRecords = append(r.RunRecords, Trace{"seams --check", journal.Branch, journal.Build, "none, since it changes nothing", onFailure})
	}
	return r
}

func describeRead(c *afs.Contract, read *afs.SeamRead) Reading {
	r := Reading{ID: read.ID, Seam: read.Seam, Bus: read.Through.Bus, Repo: read.Repo, SchemaVersions: read.SchemaVersions, OnMissing: read.OnMissing, Files: []string{}}
	pinned := map[*afs.Endpoint]bool{}
	for _, pin := range c.Pins() {
		if pin.File.Source.Seam == read.ID {
			endpoint, _ := read.Match(pin.Path)
			pinned[endpoint], r.Pins = true, r.Pins+1
			r.Files = slices.Compact(append(r.Files, pin.Channel.ID+"."+pin.File.ID))
		}
	}
	for _, e := range read.Endpoints {
		if pinned[e] || r.Pins == 0 {
			r.Endpoints, r.Manifests = append(r.Endpoints, e.Path), slices.Compact(append(r.Manifests, e.Manifest))
		}
	}
	return r
}
