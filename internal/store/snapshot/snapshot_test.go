package snapshot

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func declared() Declaration {
	return Declaration{
		Name: "s", Model: "m", Folder: "f", RecordSchemaVersion: "v1", RowsPerTile: 2,
		Columns: []duck.Column{{Name: "k", Type: "VARCHAR"}},
		Order:   []rule.SortKey{{Column: "k", Direction: rule.Ascending}},
	}
}

// folder is a snapshot on disk, for a test to damage.
type folder struct {
	testing.TB
	*Manifest
	file string
}

func written(t testing.TB, d Declaration, keys ...string) folder {
	t.Helper()
	w, err := NewWriter(t.TempDir(), d)
	must(t, err)
	defer w.Close()
	for _, key := range keys {
		must(t, w.Add(fmt.Appendf(nil, "{\"k\":%q}\n", key), []json.RawMessage{fmt.Appendf(nil, "%q", key)}))
	}
	file, err := w.Finish()
	must(t, err)
	m, err := Verify(t.Context(), file)
	must(t, err)
	return folder{t, m, file}
}

func (f folder) path(name string) string { return filepath.Join(filepath.Dir(f.file), name) }

func (f folder) put(name, content string) {
	must(f, os.WriteFile(f.path(name), []byte(content), 0o666))
}

// forge gives the second tile other content, and makes the manifest's hashes and id agree with it.
func (f folder) forge(content string) {
	tile := &f.Tiles[1]
	tile.SHA256, tile.Bytes = fmt.Sprintf("%x", sha256.Sum256([]byte(content))), int64(len(content))
	tile.Path = tilePath(2, tile.SHA256)
	f.put(tile.Path, content)
	f.ID = f.identify()
}

func TestEachDamageIsRefusedByName(t *testing.T) {
	const second, c, d = "tiles/00002-", `{"k":"c"}` + "\n", `{"k":"d"}` + "\n"
	for want, damage := range map[string]func(f folder){
		"tile 2 is missing":      func(f folder) { must(t, os.Remove(f.path(f.Tiles[1].Path))) },
		"does not match its":     func(f folder) { f.put(f.Tiles[1].Path, d+c) },
		"has 10 bytes, but":      func(f folder) { f.put(f.Tiles[1].Path, c) },
		"line endings":           func(f folder) { f.put(f.Tiles[1].Path, strings.ReplaceAll(c+d, "\n", "\r\n")) },
		"has 1 row, but":         func(f folder) { f.forge(c) },
		"has 3 rows, but":        func(f folder) { f.forge(c + d + d) },
		"line 2 that is no JSON": func(f folder) { f.forge(c + `{"k":"d"}{}` + "\n") },
		"line 1 that is no JSON": func(f folder) { f.forge(`{"x":"c"}` + "\n" + d) },
		"start at the first_key": func(f folder) { f.Tiles[1].Range.FirstKey = f.Tiles[0].Range.FirstKey },
		"end at the last_key":    func(f folder) { f.Tiles[1].Range.LastKey = f.Tiles[0].Range.LastKey },
		"where tile 1 belongs":   func(f folder) { f.Tiles[0], f.Tiles[1] = f.Tiles[1], f.Tiles[0] },
		"end in tile 3":          func(f folder) { f.Tiles = append(f.Tiles, f.Tiles[1]) },
		"lacks tile 3 of 3":      func(f folder) { f.Tiles = f.Tiles[:2] },
		"id that does not":       func(f folder) { f.Tiles, f.Rows = f.Tiles[:2], 4 },
		"lists ../x with a":      func(f folder) { f.Tiles[1].Path = "../x" },
		"without its sha256":     func(f folder) { f.Tiles[1].SHA256 = "" },
		"and it must have 2":     func(f folder) { f.Tiles[1].Rows = 1 },
		"with a range that":      func(f folder) { f.Tiles[1].Range = nil },
		"not that of its rows":   func(f folder) { f.Tiles[1].Range.FirstRow++ },
		"keys that do not fit":   func(f folder) { f.Tiles[1].Range.LastKey = nil },
		"does not fit its col":   func(f folder) { f.Order[0].Column = "x" },
		"no number of rows":      func(f folder) { f.RowsPerTile = 0 },
		"more than 10,000 tiles": func(f folder) { f.Rows = 1 << 62 },
		`has the format "csv"`:   func(f folder) { f.Format = "csv" },
		"has schema_version 2":   func(f folder) { f.SchemaVersion = 2 },
		"not the manifest of a":  func(f folder) { f.Kind = "" },
		"is not a file": func(f folder) {
			must(t, os.Remove(f.path(f.Tiles[1].Path)))
			must(t, os.Mkdir(f.path(f.Tiles[1].Path), 0o777))
		},
	} {
		f := written(t, declared(), "a", "b", "c", "d", "e")
		damage(f)
		content, err := f.encode()
		must(t, err)
		f.put(rule.SnapshotManifest, string(content))
		_, err = Verify(t.Context(), f.file)
		faults := diag.All(err)
		if len(faults) != 1 || !strings.Contains(faults[0].Message+faults[0].Hint, want) {
			t.Errorf("want %q, got: %v", want, err)
		} else if strings.HasPrefix(faults[0].Message, "tile") && !strings.Contains(faults[0].Message, second) {
			t.Errorf("the tile is not named: %v", err)
		}
	}
}

func TestWhatAReaderIgnores(t *testing.T) {
	f := written(t, declared(), "<", "b", "c")
	f.put("tiles/00003-0123456789abcdef.jsonl", "stray")
	respelt, err := json.Marshal(f.Manifest) // on one line, and with < as an escape
	must(t, err)
	f.put(rule.SnapshotManifest, "\ufeff"+`{"later": [1],`+string(respelt[1:]))
	_, err = Verify(t.Context(), f.file)
	must(t, err)
}

func TestTheIDIsAsTheManualStates(t *testing.T) {
	f := written(t, declared(), "a")
	tile := fmt.Sprintf("%x", sha256.Sum256([]byte(`{"k":"a"}`+"\n")))
	want := sha256.Sum256([]byte("1:1,5:jsonl,1:s,1:m,1:f,2:v1,1:2,1:1,1:k,7:VARCHAR,1:1,1:k,3:asc,64:" + tile + ","))
	if f.ID != fmt.Sprintf("%x", want) {
		t.Errorf("got the id %s, want %x", f.ID, want)
	}
}

func TestEachInputChangesTheID(t *testing.T) {
	ids := []string{written(t, declared(), "a").ID, written(t, declared(), "b").ID, written(t, declared()).ID}
	for _, change := range []func(*Declaration){
		func(d *Declaration) { d.Name = "x" },
		func(d *Declaration) { d.Model = "x" },
		func(d *Declaration) { d.Folder = "x" },
		func(d *Declaration) { d.RecordSchemaVersion = "x" },
		func(d *Declaration) { d.RowsPerTile++ },
		func(d *Declaration) { d.Columns[0].Type = "UUID" },
		func(d *Declaration) { d.Order[0].Direction = rule.Descending },
	} {
		d := declared()
		change(&d)
		ids = append(ids, written(t, d, "a").ID)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(ids)))) != len(ids) {
		t.Errorf("some share an id: %v", ids)
	}
}

func TestTilesAreFullButForTheLast(t *testing.T) {
	for keys, want := range map[string][]int64{"": {0}, "a b": {2}, "a b c": {2, 1}, "a b c d": {2, 2}} {
		var rows []int64
		for _, tile := range written(t, declared(), strings.Fields(keys)...).Tiles {
			rows = append(rows, tile.Rows)
		}
		if !slices.Equal(rows, want) {
			t.Errorf("%q: got tiles of %v rows, want %v", keys, rows, want)
		}
	}
}

func TestSizesPastTheLimitsAreRefused(t *testing.T) {
	long := fmt.Appendf(nil, `"%s"`, strings.Repeat("x", diag.MaxText))
	w, err := NewWriter(t.TempDir(), declared())
	must(t, err)
	defer w.Close()
	must(t, w.Add(nil, []json.RawMessage{long}))
	ofKeys := w.Add(nil, []json.RawMessage{long})
	_, ofManifest := Parse("m", long)
	ofRow := newRowReader(&Manifest{}).verifyRows(t.Context(), strings.NewReader(string(long)), "", Tile{})
	for _, err := range []error{ofKeys, ofManifest, ofRow} {
		if !diag.Is(err, diag.LimitExceeded) {
			t.Errorf("got: %v", err)
		}
	}
}

// FuzzParse holds that a manifest which is accepted names only tiles of its own folder, and all its rows.
func FuzzParse(f *testing.F) {
	for _, keys := range [][]string{nil, {"a", "b", "c"}} {
		content, err := json.Marshal(written(f, declared(), keys...).Manifest)
		must(f, err)
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		m, err := Parse("m", content)
		if err != nil {
			return
		}
		var rows int64
		for _, tile := range m.Tiles {
			rows += tile.Rows
			if filepath.Dir(tile.Path) != rule.SnapshotTiles || HashInName(tile.Path) == "" {
				t.Errorf("accepted the path %q", tile.Path)
			}
		}
		if rows != m.Rows {
			t.Errorf("accepted tiles of %d rows for %d", rows, m.Rows)
		}
	})
}
