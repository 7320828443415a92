package release

import (
	"context"
	"path/filepath"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Released is what HandOver or Publish did.
type Released struct {
	Commit string `json:"commit"`
	Digest string `json:"digest"`
	// Out is the folder, or the release's address in its place.
	Out    string `json:"out"`
	Format Format `json:"format"`
	// Tables were released, and HeldBack were not. Neither lists the internal and unused ones.
	Tables   []string  `json:"tables"`
	HeldBack []string  `json:"held_back"`
	Files    []File    `json:"files"`
	LeftOut  []LeftOut `json:"reports_left_out"`
	// Removed names the files of the folder's earlier release that this one lacks.
	Removed []string `json:"removed"`
	// Unchanged is true if the place had the commit's release already.
	Unchanged bool `json:"unchanged"`
}

// releasing is one run of `git jin release`, from its finished build on.
type releasing struct {
	t      *tenant.Tenant
	from   Source
	run    *journal.Run
	record Record
	done   Released
}

func start(t *tenant.Tenant, from Source, format Format) *releasing {
	commit := from.Revision.Commit
	r := &releasing{t: t, from: from, run: journal.Start(t, "release", commit), record: Record{Tag: Tag(commit)}}
	r.run.Add(journal.Release, &r.record)
	r.done = Released{
		Commit: commit, Digest: from.Policy.Narrow(from.Manifest).Digest, Format: format,
		Tables: []string{}, HeldBack: []string{}, LeftOut: []LeftOut{}, Removed: []string{},
	}
	for _, table := range usersTables(from.Manifest) {
		if from.Policy.Allows(table) {
			r.done.Tables = append(r.done.Tables, table.Name)
		} else {
			r.done.HeldBack = append(r.done.HeldBack, table.Name)
		}
	}
	return r
}

func (r *releasing) assemble(ctx context.Context, shape Shape) (*Bundle, error) {
	b, err := Assemble(ctx, r.t, r.from, shape)
	if err == nil {
		r.done.LeftOut = append(r.done.LeftOut, b.LeftOut...)
	}
	return b, err
}

func (r *releasing) finish(ctx context.Context, failure error) (*Released, error) {
	if err := r.run.Finish(ctx, failure); err != nil {
		return nil, err
	}
	r.done.Out, r.done.Unchanged = r.record.URL, r.record.Unchanged
	return &r.done, nil
}

// HandOver builds options.Rev, or else HEAD, and puts its release in a folder in place of the one before.
func HandOver(
	ctx context.Context, t *tenant.Tenant, options build.Options, shape Shape, dir string,
) (*Released, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := checkFolder(t, dir, "--out"); err != nil {
		return nil, err
	}
	rev, err := revisionOf(t, options)
	if err != nil {
		return nil, err
	}
	from, err := sourceOf(ctx, t, rev, options, false)
	if err != nil {
		return nil, err
	}
	r := start(t, from, shape.Format)
	b, err := r.assemble(ctx, shape)
	if err != nil {
		return r.finish(ctx, err)
	}
	defer b.Close()
	r.record.URL = dir
	r.record.describe(b.Manifest)
	if shape.Format != DuckDB {
		r.record.SHA256 = "" // it is that of the DuckDB file
	}
	removed, err := Folder(dir).Put(b)
	r.done.Files, r.done.Removed = b.Files, append(r.done.Removed, removed...)
	return r.finish(ctx, err)
}

// Publish builds options.Rev, or else HEAD, and gives it its release in this clone's place.
func Publish(ctx context.Context, t *tenant.Tenant, options build.Options) (*Released, error) {
	rev, err := revisionOf(t, options)
	if err != nil {
		return nil, err
	}
	place, err := PlaceOf(ctx, t, rev)
	if err != nil {
		return nil, err
	}
	public, err := place.Public(ctx)
	if err != nil {
		return nil, err
	}
	from, err := sourceOf(ctx, t, rev, options, public)
	if err != nil {
		return nil, err
	}
	r := start(t, from, DuckDB)
	trunk := TrunkOf(ctx, t.Repo)
	defer r.sendJournal(ctx, trunk)
	published, err := place.Publish(ctx, &Publication{
		Tenant: from.Manifest.Tenant, Commit: rev.Commit, Trunk: trunk, Record: &r.record, UI: t.UI,
		Assemble: func(partSize int64) (*Bundle, error) {
			return r.assemble(ctx, Shape{PartSize: partSize, MemoryLimit: options.MemoryLimit})
		},
	})
	if err != nil {
		return r.finish(ctx, err)
	}
	r.done.Files = published.Files
	if err := place.Sweep(ctx, published); err != nil {
		t.UI.Notify("release", "files of earlier tries may be left: %v", err)
	}
	return r.finish(ctx, nil)
}

// sendJournal lets `withdraw` learn of a release that was made in a clone which is then thrown away.
func (r *releasing) sendJournal(ctx context.Context, trunk Trunk) {
	sentNothing := r.record.URL == ""
	if sentNothing || trunk.Remote == "" || ctx.Err() != nil || !r.t.Repo.ConfigBool(ctx, "jin.pushLog", true) {
		return
	}
	// An empty host would make the first branch that it gets the default.
	tip, _ := trunk.tip(ctx)
	if tip == "" || journal.Push(ctx, r.t) != nil {
		r.t.UI.Notify("journal", "the journal was not sent, so `withdraw` in other clones will not list this release; "+
			"`git jin log --push` tries again and says why")
	}
}

func revisionOf(t *tenant.Tenant, options build.Options) (*tenant.Revision, error) {
	if options.Rev != nil {
		return options.Rev, nil
	}
	return t.Head()
}

// sourceOf reads a revision's rule, and then builds it. HEAD's downloaded release needs no build, and so no DLZ.
func sourceOf(
	ctx context.Context, t *tenant.Tenant, rev *tenant.Revision, options build.Options, public bool,
) (from Source, err error) {
	from.Revision = rev
	contract, err := afs.Load(from.Revision.Tree)
	if err != nil {
		return from, err
	}
	from.Policy, err = PolicyOf(contract, public)
	if err != nil {
		return from, err
	}
	stored, err := build.StatusOf(t)
	if err == nil && stored.Manifest != nil && stored.Manifest.IsRelease() &&
		stored.Manifest.AFSCommit == from.Revision.Commit {
		from.KLS, from.Manifest = stored.Path, stored.Manifest
		return from, nil
	}
	built, err := build.Make(ctx, t, options)
	if err != nil {
		return from, err
	}
	// A build reads HEAD anew once it has the lock, and its tables must not pass for another commit's.
	now, err := revisionOf(t, options)
	if err != nil {
		return from, err
	}
	if now.Commit != rev.Commit {
		return from, diag.Errorf(diag.Conflict, "HEAD has moved during the build").WithHint("run it again")
	}
	from.KLS, from.Manifest = built.KLS, built.Manifest
	return from, nil
}
