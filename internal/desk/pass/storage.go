package pass

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant"
)

func path(t *tenant.Tenant) string { return t.StatePath("desk.json") }

// Read returns a tenant's book as it is now. Where there is none, it is empty.
func Read(ctx context.Context, t *tenant.Tenant) (*Book, error) {
	address := t.SharedSIS(ctx)
	if address != "" {
		return readShared(ctx, address)
	}
	content, err := os.ReadFile(path(t))
	if errors.Is(err, fs.ErrNotExist) {
		return &Book{SchemaVersion: schemaVersion}, nil
	} else if err != nil {
		return nil, err
	}
	return parse(content, tenant.Shown(path(t)), "delete the file")
}

// List returns the passes, oldest first. Unlike Read, it makes sure that a shared SIS is this tenant's.
func List(ctx context.Context, t *tenant.Tenant) ([]Pass, error) {
	if t.SharedSIS(ctx) != "" {
		if err := notes.CheckSIS(ctx, t); err != nil {
			return nil, err
		}
	}
	book, err := Read(ctx, t)
	if err != nil {
		return nil, err
	}
	passes := make([]Pass, len(book.Issued))
	for i, entry := range book.Issued {
		passes[i] = entry.Pass
	}
	return passes, nil
}

func readShared(ctx context.Context, address string) (*Book, error) {
	database, err := sis.Connect(address)
	if err != nil {
		return nil, err
	}
	content, err := database.Passes(ctx)
	if err != nil || content == "" {
		return &Book{SchemaVersion: schemaVersion}, err
	}
	return parse([]byte(content), "jin.desk", "run UPDATE jin.desk SET passes = '' in the database")
}

// parse reads the book that was found at a place. remedy says how to empty that place.
func parse(content []byte, place, remedy string) (*Book, error) {
	book := &Book{SchemaVersion: schemaVersion}
	err := json.Unmarshal(content, book)
	if book.SchemaVersion != schemaVersion {
		return nil, diag.UnsupportedVersion(place, book.SchemaVersion, schemaVersion)
	}
	if err != nil {
		return nil, diag.Errorf(diag.IntegrityMismatch, "the list of passes is damaged").At(place, 0).
			WithHint("%s, which revokes every pass, and add them again", remedy)
	}
	return book, nil
}

// update changes the book while nobody else can.
func update(ctx context.Context, t *tenant.Tenant, change func(*Book) error) error {
	changed := func() (*Book, error) {
		book, err := Read(ctx, t)
		if err != nil {
			return nil, err
		}
		return book, change(book)
	}
	if t.SharedSIS(ctx) == "" {
		return updateFile(ctx, t, changed)
	}
	return notes.WithSIS(ctx, t, func(store *sis.Store) error {
		book, err := changed()
		if err != nil {
			return err
		}
		content, err := json.Marshal(book)
		if err != nil {
			return err
		}
		return store.Apply(ctx, sis.Batch{Passes: string(content)})
	})
}

func updateFile(ctx context.Context, t *tenant.Tenant, changed func() (*Book, error)) error {
	unlock, err := t.LockState(ctx, "desk.lock")
	if err != nil {
		return err
	}
	defer unlock()
	book, err := changed()
	if err != nil {
		return err
	}
	return files.WriteJSON(path(t), book)
}
