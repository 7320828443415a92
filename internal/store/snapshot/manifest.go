// Package snapshot is the format of a publisher's snapshot: a manifest, and the numbered tiles that it lists.
// It writes one into a folder and verifies one in a folder, and needs no tenant for either.
package snapshot

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path"

	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

const (
	schemaVersion = 1
	kind          = "snapshot"
	tileFormat    = "jsonl"

	// MostTiles keeps a manifest small enough to fetch before anything else.
	MostTiles = 10_000
)

// Manifest lists the tiles of one snapshot. It holds no time, commit or name of a machine.
type Manifest struct {
	SchemaVersion int    `json:"schema_version"`
	Kind          string `json:"kind"`
	ID            string `json:"id"`
	Format        string `json:"format"`
	Declaration
	Rows  int64  `json:"rows"`
	Tiles []Tile `json:"tiles"`
}

// Declaration is all that a snapshot follows from, but for its rows.
type Declaration struct {
	Name   string `json:"name"`
	Model  string `json:"model"`
	Folder string `json:"folder"`
	// RecordSchemaVersion is the publisher's name for the shape of the rows.
	RecordSchemaVersion string         `json:"record_schema_version"`
	RowsPerTile         int64          `json:"rows_per_tile"`
	Columns             []duck.Column  `json:"columns"`
	Order               []rule.SortKey `json:"order"`
}

// Tile is one file of rows.
type Tile struct {
	Number int `json:"number"`
	// Path starts at the manifest's folder.
	Path   string `json:"path"`
	Rows   int64  `json:"rows"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
	// Range is nil for the one tile of an empty table.
	Range *Range `json:"range"`
}

// Range is a tile's part of the order. Rows count from 1, and both ends belong to it.
type Range struct {
	FirstRow int64 `json:"first_row"`
	LastRow  int64 `json:"last_row"`
	FirstKey Key   `json:"first_key"`
	LastKey  Key   `json:"last_key"`
}

// Key is a row's values in the columns of the order.
type Key []json.RawMessage

// identify hashes the declaration and the tiles' hashes, each as a netstring. The manual states this list.
func (m *Manifest) identify() string {
	hash := sha256.New()
	add := func(values ...any) {
		for _, value := range values {
			text := fmt.Sprint(value)
			_, _ = fmt.Fprintf(hash, "%d:%s,", len(text), text) // a hash never fails
		}
	}
	add(m.SchemaVersion, m.Format, m.Name, m.Model, m.Folder, m.RecordSchemaVersion, m.RowsPerTile, len(m.Columns))
	for _, c := range m.Columns {
		add(c.Name, c.Type)
	}
	add(len(m.Order))
	for _, key := range m.Order {
		add(key.Column, key.Direction)
	}
	for _, tile := range m.Tiles {
		add(tile.SHA256)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func (m *Manifest) encode() ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(m)
	return b.Bytes(), err
}

// Bytes is the size of all tiles.
func (m *Manifest) Bytes() (total int64) {
	for _, tile := range m.Tiles {
		total += tile.Bytes
	}
	return total
}

// TilesFor is the number of tiles that so many rows fill. An empty table has one.
func TilesFor(rows, rowsPerTile int64) int64 { return max(rows-1, 0)/rowsPerTile + 1 }

// tilePath has the tile's hash in it, so that no snapshot ever needs the place of another's tile.
func tilePath(number int, sum string) string {
	return fmt.Sprintf("%s/%05d-%.16s.%s", rule.SnapshotTiles, number, sum, tileFormat)
}

var tileName = lazy.Regexp(`^\d{5}-([0-9a-f]{16})\.` + tileFormat + `$`)

// HashInName is the start of the SHA-256 that a tile's name states. It is empty for any other name.
func HashInName(name string) string {
	match := tileName().FindStringSubmatch(path.Base(name))
	if match == nil {
		return ""
	}
	return match[1]
}

// keyColumns gives each column of the order its place among the columns, or -1.
func (d *Declaration) keyColumns() []int {
	places := map[string]int{}
	for i, c := range d.Columns {
		places[c.Name] = i + 1
	}
	columns := make([]int, len(d.Order))
	for i, key := range d.Order {
		columns[i] = places[key.Column] - 1
	}
	return columns
}

// keyOf picks a row's key, into the memory of an earlier one.
func keyOf(into Key, values []json.RawMessage, columns []int) Key {
	if into == nil {
		into = make(Key, len(columns))
	}
	for i, column := range columns {
		into[i] = append(into[i][:0], values[column]...)
	}
	return into
}
