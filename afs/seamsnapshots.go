package afs

import (
	"path"
	"strings"

	"github.com/git-jin/git-jin/internal/rule"
)

const (
	// snapshotRole is the one role that may write snapshots.
	snapshotRole       = "publisher"
	defaultRowsPerTile = 10_000
)

// Snapshot is a table of the KLS that a publisher exports as a manifest and numbered tiles.
type Snapshot struct {
	ID     string `yaml:"id"`
	Model  string `yaml:"model"`
	Folder string `yaml:"folder"`
	// OrderBy has columns' names, each of which asc or desc may follow.
	OrderBy       []string `yaml:"order_by"`
	RowsPerTile   int64    `yaml:"rows_per_tile"`
	SchemaVersion string   `yaml:"schema_version"`

	// Order is OrderBy, taken apart.
	Order []rule.SortKey `yaml:"-"`
	Line  int            `yaml:"-"`
}

func (k *checker) snapshots(s *Seams) {
	ids := firstLines{}
	for i, snapshot := range s.Snapshots {
		k.snapshot(snapshot, ids)
		k.snapshotPlace(snapshot, s.Snapshots[:i])
		if s.Role != snapshotRole {
			k.forbidden(&snapshot.ID, snapshot.Line, "only the role %s may write a snapshot", snapshotRole).
				WithHint("write `role: %s`, or export the table under `writes` for a publisher to read", snapshotRole)
		}
	}
}

func (k *checker) snapshot(s *Snapshot, ids firstLines) {
	owner := named("snapshot", s.ID)
	k.idOfUse("snapshot", &s.ID, s.Line, ids)
	k.has(&s.Model, s.Line, owner, "model", "name the table to export, as in `model: gold_costs`")
	k.has(&s.SchemaVersion, s.Line, owner, "schema_version",
		"name the rows' shape for readers, as in `schema_version: costs.v1`")
	if !k.places.Stated(&s.RowsPerTile) {
		s.RowsPerTile = defaultRowsPerTile
	} else if s.RowsPerTile < 1 {
		k.fault(&s.RowsPerTile, s.Line, "rows_per_tile is at least 1").WithHint("write one such as `rows_per_tile: 1000`")
	}
	if len(s.OrderBy) == 0 {
		k.fault(&s.OrderBy, s.Line, "%s has no order_by", owner).
			WithHint("list the columns that sort its rows, as in `order_by: [ward, cost desc]`")
	}
	columns := firstLines{}
	for _, text := range s.OrderBy {
		key := rule.ParseSortKey(text)
		k.unique(columns, "the column", strings.ToLower(key.Column), &s.OrderBy, s.Line, "list it once in order_by")
		s.Order = append(s.Order, key)
	}
}

// snapshotPlace gives each snapshot a folder of its own.
func (k *checker) snapshotPlace(s *Snapshot, earlier []*Snapshot) {
	const hint = "say where its files go, as in `folder: public/costs`"
	if !k.has(&s.Folder, s.Line, named("snapshot", s.ID), "folder", hint) || !k.snapshotFolder(&s.Folder, s.Line) {
		return
	}
	for _, other := range earlier {
		if rule.InFolder(other.Folder, s.Folder) || rule.InFolder(s.Folder, other.Folder) {
			k.fault(&s.Folder, s.Line, "the folder %s overlaps that of the snapshot %s", s.Folder, other.ID).
				WithHint("give each snapshot a folder of its own, and put none inside another")
		}
	}
}

// snapshotFolder checks a folder, and spells it plainly.
func (k *checker) snapshotFolder(folder *string, line int) bool {
	*folder = path.Clean(*folder)
	if path.Base(*folder) == rule.SnapshotManifest {
		k.fault(folder, line, "%s is a manifest, and a snapshot goes by its folder", *folder).
			WithHint("leave out /%s", rule.SnapshotManifest)
		return false
	}
	return k.passes(folder, line, rule.SnapshotFolder(*folder))
}

// seamOfSnapshot makes the seam of a read that names a snapshot. It returns nil for a folder that cannot be one.
func (k *checker) seamOfSnapshot(r *SeamRead) *Seam {
	k.forbid("is for a read of a seam, and this one names a snapshot", "remove it",
		key{"seam", &r.Seam}, key{"endpoint", &r.Endpoint}, key{"on_missing", &r.OnMissing})
	r.Seam, r.Endpoint = rule.SnapshotSeam, ""
	if !k.snapshotFolder(&r.Snapshot, r.Line) {
		return nil
	}
	tiles := &Endpoint{
		Name:     rule.SnapshotTiles,
		Path:     path.Join(r.Snapshot, rule.SnapshotTiles, "*.jsonl"),
		Manifest: path.Join(r.Snapshot, rule.SnapshotManifest),
	}
	return &Seam{ID: rule.SnapshotSeam, Endpoints: []*Endpoint{tiles}}
}
