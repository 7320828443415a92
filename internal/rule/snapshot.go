package rule

import (
	"strings"

	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// SnapshotSeam is what a publisher's snapshot is called where a seam's id is asked for.
const SnapshotSeam = "snapshot"

// The names inside the folder of a publisher's snapshot.
const (
	SnapshotManifest = "manifest.json"
	SnapshotTiles    = "tiles"
)

// The directions of a SortKey.
const (
	Ascending  = "asc"
	Descending = "desc"
)

// SortKey is one column of a snapshot's order.
type SortKey struct {
	Column    string `json:"column"`
	Direction string `json:"direction"`
}

// ParseSortKey reads a column's name, which asc or desc may follow.
func ParseSortKey(text string) SortKey {
	text = strings.TrimSpace(text)
	space := strings.LastIndexByte(text, ' ')
	direction := strings.ToLower(text[space+1:])
	if space < 0 || direction != Ascending && direction != Descending {
		return SortKey{text, Ascending}
	}
	return SortKey{strings.TrimSpace(text[:space]), direction}
}

// SnapshotFolder holds a snapshot's folder to the rules of SeamPath. It has no slot.
func SnapshotFolder(folder string) error {
	if strings.ContainsAny(folder, "{}*") {
		return invalid("the folder %q has a slot, and a snapshot has one place", yamldoc.Clip(folder)).
			WithHint("write a plain folder, such as public/costs")
	}
	return SeamPath("the snapshot", folder+"/"+SnapshotManifest)
}

// InFolder reports whether a path is the folder or lies below it, on a disk that ignores letter case too.
func InFolder(folder, name string) bool {
	return strings.HasPrefix(strings.ToLower(name)+"/", strings.ToLower(folder)+"/")
}
