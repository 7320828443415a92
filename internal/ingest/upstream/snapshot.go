package upstream

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/dlz"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/store/snapshot"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// pinnedSnapshot is the snapshot whose tiles a file entry pins.
type pinnedSnapshot struct {
	// tiles are by path.
	tiles map[string]*Listing
	// commit has the manifest. It is empty where the tiles must be at HEAD.
	commit string
	err    error
}

// tilesAt lists the tiles of the read's snapshot at a commit, in their order. A commit without its manifest has none.
func (r *Repo) tilesAt(ctx context.Context, commit string) ([]Listing, error) {
	name := r.Read.Endpoints[0].Manifest
	if commit == "" {
		return nil, nil
	}
	entries, err := r.manifestEntries(commit, rule.Pattern(name))
	if err != nil || len(entries) == 0 || !entries[0].IsRegular() {
		return nil, err
	}
	content, err := r.content(ctx, commit, entries[0])
	if err != nil {
		return nil, err
	}
	m, err := snapshot.Parse(name, content)
	if diag.Is(err, diag.IntegrityMismatch) {
		return nil, Mismatch(r.Read, name, "in %s, %s", r.Read.Repo, diag.All(err)[0].Message).
			WithHint("ask whoever writes it to restore the manifest, run `git jin export`, and commit the whole folder")
	} else if err != nil {
		return nil, err
	}
	tiles := make([]Listing, len(m.Tiles))
	for i, tile := range m.Tiles {
		tiles[i] = Listing{
			Path: path.Join(r.Read.Snapshot, tile.Path), Manifest: name, Versions: []string{m.RecordSchemaVersion},
			SHA256: tile.SHA256, Bytes: tile.Bytes, Records: tile.Rows, Columns: m.Columns,
		}
	}
	return tiles, nil
}

// tileOffers offers all tiles of HEAD's snapshot, or none.
func (r *Repo) tileOffers(ctx context.Context) ([]Offer, error) {
	tiles, err := r.tilesAt(ctx, r.Head())
	if err != nil || len(tiles) == 0 {
		return nil, err
	}
	if err := tiles[0].check(r.Read); err != nil {
		return nil, err
	}
	offers := make([]Offer, len(tiles))
	for i, tile := range tiles {
		offers[i] = Offer{Listing: tile, Endpoint: r.Read.Endpoints[0]}
	}
	return offers, nil
}

// CheckWhole refuses a file entry that loads a part of a snapshot, or tiles of several. Any other seam passes.
func (r *Repo) CheckWhole(ctx context.Context, c *afs.Channel, f *afs.File, past bool) error {
	if r.Read.Snapshot == "" {
		return nil
	}
	if r.snapshots[f] == nil {
		r.snapshots[f] = r.snapshotOf(ctx, c, f, past)
	}
	return r.snapshots[f].err
}

// snapshotOf finds the manifest that lists just the loaded pins. While that is HEAD's, so must the tiles be.
// A damaged manifest at HEAD is refused, unless past says that an old commit is being built.
func (r *Repo) snapshotOf(ctx context.Context, c *afs.Channel, f *afs.File, past bool) *pinnedSnapshot {
	pins := slices.DeleteFunc(c.Pins(f), func(p afs.Pin) bool { return !p.Loaded })
	atHead, err := r.tilesAt(ctx, r.Head())
	if err != nil && !past && !diag.Is(err, diag.SchemaVersionUnsupported) {
		return &pinnedSnapshot{err: err}
	}
	found := func(tiles []Listing, commit string) *pinnedSnapshot {
		s := &pinnedSnapshot{tiles: map[string]*Listing{}, commit: commit, err: tiles[0].check(r.Read)}
		for i, tile := range tiles {
			s.tiles[tile.Path] = &tiles[i]
		}
		return s
	}
	difference := differenceOf(pins, atHead)
	if difference == "" && past {
		return found(atHead, r.Head())
	} else if difference == "" {
		return found(atHead, "")
	}
	var commits []string
	if r.Head() != "" {
		if commits, err = r.commitsTouching(ctx, manifestsOf(r.Read.Endpoints[0], "", "")); err != nil {
			return &pinnedSnapshot{err: err}
		}
	}
	for _, commit := range commits {
		tiles, err := r.tilesAt(ctx, commit)
		if err == nil && differenceOf(pins, tiles) == "" {
			return found(tiles, commit)
		}
	}
	name := r.Read.Endpoints[0].Manifest
	err = fault(diag.IntegrityMismatch, name, "the pins of %s.%s are no whole snapshot of %s: %s %s",
		c.ID, f.ID, r.Read.Repo, name, difference).
		WithHint("pull that repository, with `git fetch --unshallow` if it is shallow, "+
			"or pin its snapshot again with `git jin pin --channel %s --seam %s`", c.ID, r.Read.ID)
	return &pinnedSnapshot{err: err}
}

// differenceOf says of a manifest how its tiles differ from the pins. It is empty if they do not.
func differenceOf(pins []afs.Pin, tiles []Listing) string {
	if len(tiles) == 0 {
		return "is not committed there"
	}
	unpinned := map[string]string{}
	for _, tile := range tiles {
		unpinned[tile.Path] = tile.SHA256
	}
	for _, pin := range pins {
		if unpinned[pin.Path] != pin.SHA256 {
			return fmt.Sprintf("does not list %s with the pinned hash", pin.Path)
		}
		delete(unpinned, pin.Path)
	}
	for _, tile := range tiles {
		if unpinned[tile.Path] != "" {
			return fmt.Sprintf("lists %s, which is not loaded", tile.Path)
		}
	}
	return ""
}

// pinnedTile is Pinned for a snapshot.
func (r *Repo) pinnedTile(ctx context.Context, pin afs.Pin, past bool) (*Listing, *dlz.Blob, error) {
	if err := r.CheckWhole(ctx, pin.Channel, pin.File, past); err != nil {
		return nil, nil, err
	}
	s := r.snapshots[pin.File]
	listing := s.tiles[pin.Path]
	if listing == nil {
		return nil, nil, fault(diag.ForbiddenIO, pin.Path, "%s is no tile of the pinned snapshot", pin.Path).
			WithHint("remove that member")
	}
	return r.listed(ctx, listing, pin, s.commit)
}
