package release

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/share/results"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// index is the manifest of a release as Parquet files or as a workbook.
type index struct {
	SchemaVersion int          `json:"schema_version"`
	Tenant        string       `json:"tenant"`
	AFSCommit     string       `json:"afs_commit"`
	Format        Format       `json:"format"`
	Digest        string       `json:"digest"`
	Tables        []indexEntry `json:"tables"`
}

type indexEntry struct {
	Name     string            `json:"name"`
	File     string            `json:"file"`
	Sheet    string            `json:"sheet,omitempty"`
	SHA256   string            `json:"sha256"`
	Rows     int64             `json:"rows"`
	Digest   string            `json:"digest"`
	Columns  []duck.Column     `json:"columns"`
	Comments map[string]string `json:"comments,omitempty"`
}

func indexName(tenant string) string { return tenant + ".manifest.json" }

// usersTables leaves out the tables that only git jin has a use for.
func usersTables(m *kls.Manifest) []*kls.Table {
	return slices.DeleteFunc(slices.Clone(m.Tables), func(t *kls.Table) bool { return t.IsInternal() || t.IsUnused() })
}

// addTables adds the tables of a packed KLS as Parquet files or as one workbook, and their manifest.
func (b *Bundle) addTables(ctx context.Context, packed string, shape Shape) error {
	m := b.Manifest
	tables := usersTables(m)
	if len(tables) == 0 {
		return diag.Errorf(diag.InputMissing, "this commit has no table to release").
			WithHint("pin a file or add a model, and list it in the contract's release")
	}
	reader, err := kls.Open(ctx, packed, shape.MemoryLimit)
	if err != nil {
		return err
	}
	defer reader.Close()
	listing := index{SchemaVersion: 1, Tenant: m.Tenant, AFSCommit: m.AFSCommit, Format: shape.Format, Digest: m.Digest}
	if shape.Format == XLSX {
		listing.Tables, err = b.addFile(ctx, reader, m.Tenant+".xlsx", tables...)
		if err != nil {
			return err
		}
	} else {
		taken := map[string]bool{}
		for _, t := range tables {
			entries, err := b.addFile(ctx, reader, freeName(t.Name, taken)+".parquet", t)
			if err != nil {
				return err
			}
			listing.Tables = append(listing.Tables, entries...)
		}
	}
	path := filepath.Join(b.dir, indexName(m.Tenant))
	if err := files.WriteJSON(path, listing); err != nil {
		return err
	}
	_, err = b.add(path)
	return err
}

// addFile writes tables into one file, in the format that its name ends with.
func (b *Bundle) addFile(
	ctx context.Context, reader *kls.Reader, name string, tables ...*kls.Table,
) ([]indexEntry, error) {
	var contents []results.Result
	for _, t := range tables {
		query, err := kls.Prepare(ctx, reader.Conn, "FROM "+t.Ident())
		if err != nil {
			return nil, err
		}
		contents = append(contents, results.Result{Name: t.Name, Query: query})
	}
	// In a folder of their own, tables' files cannot meet those that packing has left.
	path := filepath.Join(b.dir, "tables", name)
	written, err := results.Write(ctx, path, contents...)
	if err != nil {
		return nil, err
	}
	file, err := b.add(path)
	if err != nil {
		return nil, err
	}
	entries := make([]indexEntry, len(tables))
	for i, t := range tables {
		entries[i] = indexEntry{
			Name: t.Name, File: name, SHA256: file.SHA256,
			Rows: t.Rows, Digest: t.Digest, Columns: t.Columns, Comments: t.Comments,
		}
		if filepath.Ext(name) == ".xlsx" {
			entries[i].Sheet = written[i].Name
		}
	}
	return entries, nil
}

var unsafeInName = lazy.Regexp(`[^\pL\pN_.-]`)

// freeName makes a file's name that is not taken yet, even where letter case does not count.
func freeName(name string, taken map[string]bool) string {
	safe := unsafeInName().ReplaceAllString(name, "_")
	if strings.HasPrefix(safe, ".") {
		safe = "_" + safe
	}
	name = safe
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = safe + "_" + strconv.Itoa(n)
	}
	taken[strings.ToLower(name)] = true
	return name
}
