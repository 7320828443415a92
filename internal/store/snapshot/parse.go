package snapshot

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

const copyAgain = "copy the snapshot again, or have its publisher run `git jin export`"

// Read parses the manifest in a file. It does not look at the tiles.
func Read(file string) (*Manifest, error) {
	in, err := openFile(file)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	content, err := io.ReadAll(io.LimitReader(in, diag.MaxText+1))
	if err != nil {
		return nil, err
	}
	return Parse(file, content)
}

// openFile refuses a folder, and a pipe, on which a reader would wait for ever.
func openFile(file string) (*os.File, error) {
	info, err := os.Stat(file)
	if err == nil && !info.Mode().IsRegular() {
		return nil, mismatch("%s is not a file", file)
	}
	return os.Open(file)
}

// Parse decodes a manifest, and refuses one that contradicts itself. name is for its faults.
func Parse(name string, content []byte) (*Manifest, error) {
	if len(content) > diag.MaxText {
		return nil, diag.Errorf(diag.LimitExceeded, "%s is larger than the %d MiB of a manifest", name, diag.MaxText>>20).
			WithHint(copyAgain)
	}
	var m Manifest
	err := json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &m)
	switch {
	case m.Kind == kind && m.SchemaVersion != 0 && m.SchemaVersion != schemaVersion:
		return nil, diag.UnsupportedVersion(name, m.SchemaVersion, schemaVersion)
	case err != nil && (m.Kind == kind || !json.Valid(content)):
		return nil, mismatch("%s is damaged: %s", name, strings.TrimPrefix(err.Error(), "json: "))
	case m.Kind != kind || m.SchemaVersion == 0:
		return nil, mismatch("%s is not the manifest of a snapshot", name).
			WithHint(`that is the %s which export writes, with "kind": %q and a schema_version`, rule.SnapshotManifest, kind)
	}
	for _, flaw := range []func() string{m.flawOfDeclaration, m.flawOfTiles, m.flawOfID} {
		found := flaw()
		if found != "" {
			return nil, mismatch("%s %s", name, found)
		}
	}
	return &m, nil
}

func mismatch(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.IntegrityMismatch, format, args...).WithHint(copyAgain)
}

func (m *Manifest) flawOfDeclaration() string {
	hasNoDirection := func(key rule.SortKey) bool {
		return key.Direction != rule.Ascending && key.Direction != rule.Descending
	}
	switch {
	case m.Format != tileFormat:
		return fmt.Sprintf("has the format %q, and not %s", yamldoc.Clip(m.Format), tileFormat)
	case m.RowsPerTile < 1 || m.Rows < 0:
		return "has no number of rows, or of rows for a tile"
	case TilesFor(m.Rows, m.RowsPerTile) > MostTiles:
		return fmt.Sprintf("has rows for more than %s tiles", diag.Number(MostTiles))
	case len(m.Order) == 0 || slices.Contains(m.keyColumns(), -1) || slices.ContainsFunc(m.Order, hasNoDirection):
		return "has no order, or one that does not fit its columns"
	}
	return ""
}

func (m *Manifest) flawOfTiles() string {
	needed := int(TilesFor(m.Rows, m.RowsPerTile))
	for i, tile := range m.Tiles {
		if i == needed {
			return fmt.Sprintf("lists %s, but its %s end in tile %d", yamldoc.Clip(tile.Path), diag.Count(m.Rows, "row"), i)
		}
		flaw := m.flawOfTile(tile, i+1)
		if flaw != "" {
			return fmt.Sprintf("lists %s %s", yamldoc.Clip(tile.Path), flaw)
		}
	}
	if len(m.Tiles) < needed {
		return fmt.Sprintf("lacks tile %d of %d", len(m.Tiles)+1, needed)
	}
	return ""
}

var hashPattern = lazy.Regexp(`^[0-9a-f]{64}$`)

func (m *Manifest) flawOfTile(tile Tile, number int) string {
	before := int64(number-1) * m.RowsPerTile
	rows := min(m.RowsPerTile, m.Rows-before)
	r := tile.Range
	switch {
	case tile.Number != number:
		return fmt.Sprintf("where tile %d belongs", number)
	case !hashPattern().MatchString(tile.SHA256) || tile.Bytes < 0:
		return "without its sha256 or its bytes"
	case tile.Path != tilePath(number, tile.SHA256):
		return "with a number and a hash that belong to " + tilePath(number, tile.SHA256)
	case tile.Rows != rows:
		return fmt.Sprintf("with %s, and it must have %s", diag.Count(tile.Rows, "row"), diag.Number(rows))
	case rows == 0 && r == nil:
		return ""
	case rows == 0 || r == nil || r.FirstRow != before+1 || r.LastRow != before+rows:
		return "with a range that is not that of its rows"
	case len(r.FirstKey) != len(m.Order) || len(r.LastKey) != len(m.Order):
		return "with keys that do not fit the order"
	}
	return ""
}

func (m *Manifest) flawOfID() string {
	if m.ID != m.identify() {
		return "has an id that does not follow from what it lists"
	}
	return ""
}
