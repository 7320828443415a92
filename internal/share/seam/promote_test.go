package seam

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/store/snapshot"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/tenant"
)

func publisher(order string, rowsPerTile int) string {
	const seams = "role: publisher\nsnapshots: [{id: s, model: rows, folder: out, schema_version: v1, " +
		"order_by: [%s], rows_per_tile: %d}]"
	return fmt.Sprintf(seams, order, rowsPerTile)
}

// edition has three tiles, none of which another edition has.
func edition(t *testing.T, dir string, n int) *tenant.Tenant {
	t.Helper()
	return built(t, dir, fmt.Sprintf("select 'secret' || range as k, %d as edition from range(5)", n), publisher("k", 2))
}

func exported(t *testing.T, from *tenant.Tenant) *Promotion {
	t.Helper()
	result, err := Export(t.Context(), from, Options{})
	must(t, err)
	return result.Snapshots[0]
}

// served reads a snapshot as a reader would, and returns its rows.
func served(t *testing.T, dir, manifest string) (*snapshot.Manifest, string) {
	t.Helper()
	m, err := snapshot.Verify(t.Context(), filepath.Join(dir, "out", manifest))
	must(t, err)
	var rows []byte
	for _, tile := range m.Tiles {
		content, err := os.ReadFile(filepath.Join(dir, "out", tile.Path))
		must(t, err)
		rows = append(rows, content...)
	}
	return m, string(rows)
}

func promotions(t *testing.T, of *tenant.Tenant) []journal.Record[Promotion] {
	t.Helper()
	records, err := journal.Read[Promotion](t.Context(), of, journal.Promotion)
	must(t, err)
	return records
}

func TestTheOrderIsTotalAndKeepsEveryDigit(t *testing.T) {
	const rows = `select k::bigint as k, t collate nocase as t, d::decimal(38,2) as d, f::double as rowid
		from (from (values
		(null, 'a', null, '5'), (9007199254740993, 'a', '123456789012345678901234567890123456.10', '1'),
		(9007199254740992, null, null, '4'), (9007199254740992, 'a', null, '3'), (9007199254740992, 'B', null, '2'),
		(-1, '', '2', '0.0'), (-1, '', '2', '10'), (-1, '', '2', '9'), (-1, '', '2', '-0.0')) v(k, t, d, f)
		order by %s)`
	const want = `{"k":9007199254740993,"t":"a","d":123456789012345678901234567890123456.10,"rowid":1.0}
{"k":9007199254740992,"t":"B","d":null,"rowid":2.0}
{"k":9007199254740992,"t":"a","d":null,"rowid":3.0}
{"k":9007199254740992,"t":null,"d":null,"rowid":4.0}
{"k":-1,"t":"","d":2.00,"rowid":-0.0}
{"k":-1,"t":"","d":2.00,"rowid":0.0}
{"k":-1,"t":"","d":2.00,"rowid":9.0}
{"k":-1,"t":"","d":2.00,"rowid":10.0}
{"k":null,"t":"a","d":null,"rowid":5.0}
`
	var manifests []string
	for _, modelOrder := range []string{"md5(f)", "md5(f) desc"} {
		dir := t.TempDir()
		opened := built(t, dir, fmt.Sprintf(rows, modelOrder), publisher("K desc, t", 4))
		manifests = append(manifests, exported(t, opened).ManifestSHA256)
		m, got := served(t, dir, "manifest.json")
		keys := fmt.Sprintf("%s %s", m.Tiles[0].Range.FirstKey, m.Tiles[2].Range.LastKey)
		if got != want || keys != `[9007199254740993 "a"] [null "a"]` {
			t.Errorf("got the keys %s, and the rows\n%s", keys, got)
		}
	}
	if manifests[0] != manifests[1] {
		t.Error("the same rows in another repository gave another manifest")
	}
}

func TestRowsKeepTheirOrderAcrossBatches(t *testing.T) {
	const rows = firstBatchRows + mostBatchRows + 1
	dir := t.TempDir()
	exported(t, built(t, dir, fmt.Sprintf("select range as n from range(%d)", rows), publisher("n desc", 30_000)))
	var want strings.Builder
	for n := rows - 1; n >= 0; n-- {
		fmt.Fprintf(&want, "{\"n\":%d}\n", n)
	}
	if _, got := served(t, dir, "manifest.json"); got != want.String() {
		t.Error("the rows are not all there, in descending order")
	}
}

func TestOnlyTheUsersMemoryLimitStopsWideRows(t *testing.T) {
	const little = "8MB"
	usual := snapshotMemory
	snapshotMemory = little
	t.Cleanup(func() { snapshotMemory = usual })
	opened := built(t, t.TempDir(), "select range as n, repeat(md5(n::text), 30000) as v from range(8)", publisher("n", 4))
	if _, err := Export(t.Context(), opened, Options{MemoryLimit: little}); !diag.Is(err, diag.LimitExceeded) {
		t.Errorf("got: %v", err)
	}
	exported(t, opened)
}

func TestAReaderNeverSeesAPartOrAMix(t *testing.T) {
	dir := t.TempDir()
	exported(t, edition(t, dir, 1))
	second := exported(t, edition(t, dir, 2))
	held := filepath.Join(dir, "out", "held.json")
	must(t, files.Copy(filepath.Join(dir, "out", "manifest.json"), held, 0o666))
	var seen sync.Map
	look := func() {
		tiles, _ := os.ReadDir(filepath.Join(dir, "out", "tiles"))
		seen.Store(len(tiles), true)
		for _, file := range []string{held, filepath.Join(dir, "out", "manifest.json")} {
			if _, err := snapshot.Verify(context.Background(), file); err != nil {
				t.Error(err)
			}
		}
	}
	result, err := Export(watching{t.Context(), look}, edition(t, dir, 3), Options{})
	must(t, err)
	look()
	for tiles := 6; tiles <= 9; tiles++ {
		if _, ok := seen.Load(tiles); !ok {
			t.Errorf("the folder was not seen with %d tiles", tiles)
		}
	}
	previous, _ := served(t, dir, previousManifest)
	third := result.Snapshots[0]
	if third.Replaces != second.ID || previous.ID != second.ID || third.TilesRemoved != 3 {
		t.Errorf("promoted %+v after %+v", third, second)
	}
}

// A copy of the tenant at any step of an export is what a kill at that step would leave.
func TestAnExportAfterAKillFinishesAndRecordsThePromotion(t *testing.T) {
	dir := t.TempDir()
	exported(t, edition(t, dir, 1))
	second := exported(t, edition(t, dir, 2))
	var mu sync.Mutex
	copies := map[string]string{}
	look := func() {
		mu.Lock()
		defer mu.Unlock()
		m, _ := snapshot.Read(filepath.Join(dir, "out", "manifest.json"))
		previous, _ := snapshot.Read(filepath.Join(dir, "out", previousManifest))
		tiles, _ := os.ReadDir(filepath.Join(dir, "out", "tiles"))
		state := fmt.Sprint(m.ID, previous.ID, len(tiles))
		if copies[state] == "" && len(tiles) > 7 {
			copies[state] = t.TempDir()
			if err := os.CopyFS(copies[state], os.DirFS(dir)); err != nil {
				t.Error(err)
			}
		}
	}
	result, err := Export(watching{t.Context(), look}, edition(t, dir, 3), Options{})
	must(t, err)
	recovered := 0
	for _, killed := range copies {
		opened, err := tenant.Open(t.Context(), killed, nil)
		must(t, err)
		defer opened.Close()
		exported(t, opened)
		tiles, _ := os.ReadDir(filepath.Join(killed, "out", "tiles"))
		if again := exported(t, opened); again.Outcome != Unchanged || len(tiles) != 6 {
			t.Errorf("%d tiles were left, and then came %+v", len(tiles), again)
		}
		records := slices.DeleteFunc(promotions(t, opened), func(r journal.Record[Promotion]) bool {
			return r.Details.Outcome != Promoted || r.Details.ID != result.Snapshots[0].ID
		})
		if len(records) != 1 || records[0].Details.Replaces != second.ID {
			t.Fatalf("the promotion has the records %+v", records)
		}
		if records[0].Details.Recovered {
			recovered++
		}
	}
	if len(copies) != 5 || recovered != 2 {
		t.Errorf("%d states were tried, of which %d were after the promotion", len(copies), recovered)
	}
}

func TestOtherFilesStayAndDamageIsRepaired(t *testing.T) {
	dir := t.TempDir()
	others := []string{"index.html", "tiles/notes.txt", "tiles/00001-0123456789abcdef.jsonl", "tiles/old/00001.jsonl"}
	for _, name := range others {
		must(t, files.Write(filepath.Join(dir, "out", name), []byte("mine")))
	}
	exported(t, edition(t, dir, 1))
	opened := edition(t, dir, 2)
	exported(t, opened)
	m, want := served(t, dir, "manifest.json")
	must(t, os.Remove(filepath.Join(dir, "out", m.Tiles[0].Path)))
	must(t, files.Write(filepath.Join(dir, "out", m.Tiles[1].Path), []byte("{}")))
	must(t, os.Remove(filepath.Join(dir, "out", previousManifest)))
	p := exported(t, opened)
	_, got := served(t, dir, "manifest.json")
	if p.Outcome != Repaired || p.TilesWritten != 2 || p.TilesRemoved != 3 || got != want {
		t.Errorf("got %+v", p)
	}
	for _, name := range others {
		content, _ := os.ReadFile(filepath.Join(dir, "out", name))
		if string(content) != "mine" {
			t.Errorf("%s is lost", name)
		}
	}
	for _, record := range promotions(t, opened) {
		if bytes.Contains(record.Raw, []byte("secret")) {
			t.Errorf("the journal has a cell's value: %s", record.Raw)
		}
	}
}

func TestARefusedSnapshotWritesNothingAndLeavesARecord(t *testing.T) {
	const write = "\nseams: [{id: own, endpoints: [out/a.csv], manifest: out/a.json}]\n" +
		"writes: [{id: w, seam: own, model: rows, schema_version: v1}]"
	for _, c := range []struct{ model, seams, file, want string }{
		{"select 1 as k", publisher("k", 1), "manifest.json", "not a manifest as export wrote it"},
		{"select 1 as k", publisher("k", 1), previousManifest, "not a manifest as export wrote it"},
		{"select 1 as k", publisher("k", 1), "tiles", "in the way"},
		{"select 1 as k", publisher("k", 1) + write, "", "a write has files in out"},
		{"select 1 as n", publisher("k", 1), "", `no column "k"`},
		{"select [1] as k", publisher("k", 1), "", "no key to order by"},
		{"select range as k from range(10001)", publisher("k", 1), "", "10,001 tiles"},
		{"select 1 as k, repeat('x', 17000000) as v", publisher("k", 1), "", "a row of more than 16 MiB"},
	} {
		dir := t.TempDir()
		if c.file != "" {
			must(t, files.Write(filepath.Join(dir, "out", c.file), []byte(`{"name": "A web app"}`)))
		}
		opened := built(t, dir, c.model, c.seams)
		result, err := Export(t.Context(), opened, Options{})
		if err == nil || !strings.Contains(err.Error(), c.want) || len(result.Written) > 0 {
			t.Fatalf("want %q, but wrote %v, with: %v", c.want, result.Written, err)
		}
		records := promotions(t, opened)
		if len(records) != 1 || records[0].Details.Outcome != Failed || records[0].Errors[0].Type != diag.All(err)[0].Type {
			t.Errorf("%s: the journal has %+v", c.want, records)
		}
	}
}
