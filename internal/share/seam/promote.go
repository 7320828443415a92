package seam

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/store/snapshot"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// previousManifest is the manifest that the last promotion replaced. Its tiles stay for readers who still hold it.
const previousManifest = "previous.json"

// promotion is the way from what a snapshot's folder has to a staged snapshot.
type promotion struct {
	*afs.Snapshot
	record *Promotion
	// isNew is false where the folder has the snapshot with this id already.
	isNew bool
	// unrecorded are the promotions of killed runs. It is nil until they have been looked for.
	unrecorded []*Promotion
	// before adds what the manifest needs, and changes nothing that a reader of the old one sees.
	before []move
	// manifest is the one step that readers see. It is empty where that manifest stands already.
	manifest []move
	// after removes the tiles that neither manifest lists.
	after []move
}

// prepare stages a snapshot, validates it, and plans its promotion. It changes nothing in the work tree.
func (x *exporter) prepare(ctx context.Context, p *promotion) error {
	if err := build.CheckSnapshotFolder(p.Snapshot); err != nil {
		return err
	}
	standing, err := x.standing(path.Join(p.Folder, rule.SnapshotManifest))
	if err != nil {
		return err
	}
	previous, err := x.standing(path.Join(p.Folder, previousManifest))
	if err != nil {
		return err
	}
	p.unrecorded = x.recoverRecords(p.ID, standing)
	file, err := x.stageSnapshot(ctx, p.Snapshot)
	if err != nil {
		return err
	}
	staged, err := snapshot.Verify(ctx, file)
	if err != nil {
		return err
	}
	if err := p.record.describe(staged, file); err != nil {
		return err
	}
	if err := x.planTiles(p, staged, filepath.Dir(file)); err != nil {
		return err
	}
	p.isNew = standing == nil || standing.ID != staged.ID
	if p.isNew && standing != nil {
		previous, p.record.Replaces = standing, standing.ID
		kept := x.scratch()
		if err := files.Copy(x.onDisk(path.Join(p.Folder, rule.SnapshotManifest)), kept, 0o666); err != nil {
			return err
		}
		p.before = append(p.before, move{kept, path.Join(p.Folder, previousManifest)})
	}
	p.manifest, err = x.moveUnlessThere(file, path.Join(p.Folder, rule.SnapshotManifest), p.record.ManifestSHA256)
	if err != nil {
		return err
	}
	return x.planRemovals(p, staged, previous)
}

// standing reads a manifest of the work tree, or returns nil if there is none. It refuses any other file in its place.
func (x *exporter) standing(name string) (*snapshot.Manifest, error) {
	if err := x.checkTarget(name); err != nil {
		return nil, err
	}
	m, err := snapshot.Read(x.onDisk(name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case diag.Is(err, diag.IntegrityMismatch) || diag.Is(err, diag.LimitExceeded):
		return nil, diag.Errorf(diag.Conflict, "%s is not a manifest as export wrote it, so it is not replaced", name).
			WithDetail("%v", err).WithHint("restore it with git, move it away, or give the snapshot another folder")
	}
	return m, err
}

func (x *exporter) planTiles(p *promotion, staged *snapshot.Manifest, dir string) error {
	for _, tile := range staged.Tiles {
		from := filepath.Join(dir, filepath.FromSlash(tile.Path))
		moves, err := x.moveUnlessThere(from, path.Join(p.Folder, tile.Path), tile.SHA256)
		if err != nil {
			return err
		}
		p.before = append(p.before, moves...)
	}
	p.record.TilesWritten = len(p.before)
	return nil
}

// moveUnlessThere is no move where the work tree has the file with that hash.
func (x *exporter) moveUnlessThere(from, to, sum string) ([]move, error) {
	if err := x.checkTarget(to); err != nil {
		return nil, err
	}
	found, _, err := files.SHA256(x.onDisk(to))
	if errors.Is(err, fs.ErrNotExist) || err == nil && found != sum {
		return []move{{from, to}}, nil
	}
	return nil, err
}

// planRemovals finds the tiles of older snapshots and of killed runs. A file is known to be a tile by having
// the hash that its name states, so no one else's file is taken for one. previous may be nil.
func (x *exporter) planRemovals(p *promotion, staged, previous *snapshot.Manifest) error {
	listed := map[string]bool{}
	for _, m := range []*snapshot.Manifest{staged, previous} {
		if m == nil {
			continue
		}
		for _, tile := range m.Tiles {
			listed[path.Join(p.Folder, tile.Path)] = true
		}
	}
	folder := path.Join(p.Folder, rule.SnapshotTiles)
	entries, err := os.ReadDir(x.onDisk(folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var edited []string
	for _, entry := range entries {
		name, stated := path.Join(folder, entry.Name()), snapshot.HashInName(entry.Name())
		if listed[name] || stated == "" || !entry.Type().IsRegular() {
			continue
		}
		sum, _, err := files.SHA256(x.onDisk(name))
		switch {
		case err != nil:
			return err
		case strings.HasPrefix(sum, stated):
			p.after = append(p.after, move{to: name})
		default:
			edited = append(edited, name)
		}
	}
	if len(edited) > 0 {
		x.t.UI.Notify("leftover", "no manifest lists %s, and what someone has edited is not removed", ui.Some(edited, 3))
	}
	p.record.TilesRemoved = len(p.after)
	return nil
}

// keepOutOfSnapshots refuses a write whose files would land in a snapshot's folder.
func (x *exporter) keepOutOfSnapshots(moves []move) error {
	for _, s := range x.contract.Seams.Snapshots {
		if slices.ContainsFunc(moves, func(m move) bool { return rule.InFolder(s.Folder, m.to) }) {
			return diag.Errorf(diag.Conflict, "a write has files in %s, the folder of the snapshot %s", s.Folder, s.ID).
				At(afs.SeamsFile, s.Line).WithHint("give the snapshot a folder of its own")
		}
	}
	return nil
}

// promote makes the planned moves. The record says at each step what a reader would find.
func (x *exporter) promote(ctx context.Context, p *promotion) error {
	if err := x.land(ctx, p.before); err != nil {
		return err
	}
	if err := x.saveRecord(p); err != nil {
		return err
	}
	if err := x.land(ctx, p.manifest); err != nil {
		return err
	}
	switch {
	case p.isNew:
		p.record.Outcome = Promoted
	case len(p.before)+len(p.manifest)+len(p.after) > 0:
		p.record.Outcome = Repaired
	default:
		p.record.Outcome = Unchanged
	}
	return x.land(ctx, p.after)
}
