package release

import (
	"cmp"
	"context"
	"math"
	"os"
	"path/filepath"

	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Format is the kind of file in which a release holds its tables.
type Format string

// The formats.
const (
	DuckDB  Format = "duckdb"
	Parquet Format = "parquet"
	XLSX    Format = "xlsx"
)

// Source is a finished build, with the rule for what may leave it.
type Source struct {
	Revision *tenant.Revision
	// KLS is the path of the whole file, which Manifest describes.
	KLS      string
	Manifest *kls.Manifest
	Policy   Policy
}

// Shape says how a release is written. The zero value gives a DuckDB file in one piece.
type Shape struct {
	Format Format
	// PartSize is the size past which a DuckDB file is cut into parts.
	PartSize int64
	// Binary and MemoryLimit are as in kls.Packing.
	Binary, MemoryLimit string
}

// Bundle is the files of one release, wherever they are to go. They last until Close.
type Bundle struct {
	// Manifest describes only the released tables.
	Manifest *kls.Manifest
	// Files end with SHA256SUMS.
	Files []File
	// LeftOut are the reports that read tables which are held back.
	LeftOut []LeftOut
	// Notes are Markdown, for a place that gives a release a page.
	Notes string

	dir string
}

// Assemble writes the files of a release under build/.
//
// It first packs the released tables into a KLS of their own, and makes every other file from that one.
// So no format can reach a table that the policy holds back.
func Assemble(ctx context.Context, t *tenant.Tenant, from Source, shape Shape) (*Bundle, error) {
	if err := from.Policy.Check(from.Manifest.Tables); err != nil {
		return nil, err
	}
	if err := t.Ensure(tenant.Build); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(t.Path(tenant.Build), "release-")
	if err != nil {
		return nil, err
	}
	b := &Bundle{Manifest: from.Policy.Narrow(from.Manifest), dir: dir}
	// A build is kept across commits that change nothing which it reads, and then names the first of them.
	b.Manifest.AFSCommit = from.Revision.Commit
	if err := b.fill(ctx, from, shape); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Bundle) fill(ctx context.Context, from Source, shape Shape) error {
	finished, err := kls.Pack(ctx, kls.Packing{
		From: from.KLS, Dir: b.dir, Manifest: b.Manifest, Binary: shape.Binary, MemoryLimit: shape.MemoryLimit,
	})
	if err != nil {
		return err
	}
	packed := filepath.Join(b.dir, FileName(b.Manifest.Tenant))
	if err := kls.Install(finished, packed, b.Manifest); err != nil {
		return err
	}
	if cmp.Or(shape.Format, DuckDB) == DuckDB {
		err = b.addKLS(packed, cmp.Or(shape.PartSize, math.MaxInt64))
	} else {
		err = b.addTables(ctx, packed, shape)
	}
	if err != nil {
		return err
	}
	if err := b.addReports(ctx, from, packed, shape.MemoryLimit); err != nil {
		return err
	}
	return b.addSums()
}

// Close removes the files.
func (b *Bundle) Close() {
	_ = os.RemoveAll(b.dir) // build/ can be deleted at any time
}
