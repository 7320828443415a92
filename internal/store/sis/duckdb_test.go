package sis

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/git-jin/git-jin/internal/sys/diag"
)

func newFile(t testing.TB) (place, string) {
	path := filepath.Join(t.TempDir(), "sis.duckdb")
	return inFile(t, path), path
}

func TestAClosedStoreIsAllInItsFileAndNotInMemory(t *testing.T) {
	p, path := newFile(t)
	p.apply(Batch{Edits: []Edit{{Value: "one"}}})
	backup, err := os.ReadFile(path)
	must(t, err)
	p.apply(Batch{Edits: []Edit{{Value: "two"}}})
	must(t, os.WriteFile(path, backup, 0o666))
	got := p.edits()
	if len(got) != 1 || got[0].Value != "one" {
		t.Errorf("the restored backup holds %+v", got)
	}
}

func TestCreationThatWasCutShortIsStartedOver(t *testing.T) {
	p, path := newFile(t)
	must(t, os.WriteFile(path+".new", []byte("half"), 0o666))
	must(t, os.WriteFile(path+".new.wal", []byte("half"), 0o666))
	if len(p.edits()) != 0 {
		t.Error("a new store has edits")
	}
}

func TestADamagedFileIsRefusedAndKept(t *testing.T) {
	p, path := newFile(t)
	must(t, os.WriteFile(path, []byte("damaged"), 0o666))
	_, err := p.open()
	content, _ := os.ReadFile(path)
	if !diag.Is(err, diag.StorageUnavailable) || string(content) != "damaged" {
		t.Errorf("damaged: %v, and the file holds %q", err, content)
	}
}

func BenchmarkWrite(b *testing.B) {
	p, _ := newFile(b)
	for b.Loop() {
		p.apply(Batch{Edits: []Edit{{Value: "text"}}})
	}
}
