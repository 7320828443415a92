// Package upstream reads another repository through a seam: first a manifest,
// and then the bytes that it lists. It reads commits, never a work tree.
package upstream

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/dlz"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/version"
	"github.com/git-jin/git-jin/internal/tenant"
)

// ErrAbsent is wrapped by the error of Open where there is no repository.
var ErrAbsent = errors.New("no repository")

// Repo is the other side of a read. It is not safe for concurrent use, but its blobs are.
type Repo struct {
	Read *afs.SeamRead
	*dlz.Zone

	git *git.Repo
	// accepted has the listings of pins, for one HEAD.
	accepted *files.Memo[Listing]
	// catalogues are by commit and set of manifests, and trees by commit.
	catalogues map[[2]string][]Listing
	trees      map[string]*git.Tree
	snapshots  map[*afs.File]*pinnedSnapshot
}

func setting(read *afs.SeamRead) string { return "jin.seam." + read.ID + ".repo" }

// Path is where a read's repository should be on this machine.
func Path(ctx context.Context, t *tenant.Tenant, read *afs.SeamRead) string {
	dir := cmp.Or(t.Repo.Config(ctx, setting(read)), read.Repo)
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(t.Repo.MainDir(), dir)
}

// Open opens a read's repository. With fresh, nothing is remembered from earlier runs.
func Open(ctx context.Context, t *tenant.Tenant, read *afs.SeamRead, fresh bool) (*Repo, error) {
	dir := Path(ctx, t, read)
	repo, err := git.OpenOther(ctx, dir)
	if errors.Is(err, git.ErrNotRepo) {
		return nil, diag.Errorf(diag.InputMissing, "there is %w at %s for the read %s", ErrAbsent, tenant.Shown(dir), read.ID).At(afs.SeamsFile, read.Line).
			WithHint("clone it there, or say where it is with `git config %s PATH`", setting(read))
	} else if err != nil {
		return nil, err
	}
	cache, memo := "", ""
	if _, err := os.Stat(t.Path(tenant.Build, ".gitignore")); err == nil && !fresh {
		cache = t.Path(tenant.Build, "seams", read.ID)
		memo = filepath.Join(cache, "listings.json")
		_ = os.MkdirAll(cache, 0o777) // without it nothing is remembered
	}
	zone, err := dlz.Open(ctx, dir, cache)
	if err != nil {
		repo.Close()
		return nil, err
	}
	return &Repo{
		Read: read, Zone: zone, git: repo, accepted: files.OpenMemo[Listing](memo),
		catalogues: map[[2]string][]Listing{}, trees: map[string]*git.Tree{},
		snapshots: map[*afs.File]*pinnedSnapshot{},
	}, nil
}

// Close saves what was learnt, and releases the repository.
func (r *Repo) Close() {
	r.accepted.Save()
	r.Zone.Close()
	r.git.Close()
}

// Pinned finds a pin's manifest and its bytes, both of which may be in an earlier commit. While HEAD
// has the pinned bytes its manifest is the one that counts, unless past says that an old pin is being built.
func (r *Repo) Pinned(ctx context.Context, pin afs.Pin, past bool) (*Listing, *dlz.Blob, error) {
	if r.Read.Snapshot != "" {
		return r.pinnedTile(ctx, pin, past)
	}
	key := files.Key(version.Build(), r.Head(), pin.Path, pin.SHA256, strconv.FormatBool(past))
	listing, known := r.accepted.Get(key)
	if !known || listing.check(r.Read) != nil {
		found, err := r.listing(ctx, pin, past)
		if err != nil {
			return nil, nil, err
		}
		listing = *found
		r.accepted.Put(key, listing)
	}
	return r.listed(ctx, &listing, pin, r.Head())
}

// listed finds the bytes of a pin whose listing is accepted. Where HEAD lacks them, it searches the history,
// first in the commit from. If that is empty, only HEAD counts.
func (r *Repo) listed(ctx context.Context, l *Listing, pin afs.Pin, from string) (*Listing, *dlz.Blob, error) {
	atHead, err := r.hashAtHead(ctx, pin.Path)
	if err != nil {
		return nil, nil, err
	}
	blob, err := r.Find(ctx, dlz.Want{
		Path: pin.Path, SHA256: pin.SHA256, Size: pin.SizeBytes, InHistory: from != "" && atHead != pin.SHA256, Commit: from,
	})
	switch {
	case err != nil && ctx.Err() == nil && blob.Observed() != pin.SHA256:
		return nil, nil, r.notAsListed(l, atHead)
	case err == nil && l.Bytes >= 0 && l.Bytes != blob.Size:
		err = Mismatch(r.Read, pin.Path, "%s has %s, but %s says %s",
			pin.Path, diag.Count(blob.Size, "byte"), l.Manifest, diag.Number(l.Bytes))
	}
	return l, blob, err
}

func (r *Repo) notAsListed(l *Listing, found string) error {
	if found == "" {
		return fault(diag.InputMissing, l.Path, "%s lists %s, but %s has no such file", l.Manifest, l.Path, r.Read.Repo).
			WithHint("ask whoever writes it to commit the file; a link does not count, and a shallow clone needs `git fetch --unshallow`")
	}
	return Mismatch(r.Read, l.Path, "%s does not match its manifest", l.Path).
		WithDetail("listed  %.8s…  in %s", l.SHA256, l.Manifest).WithDetail("found   %.8s…  in %s", found, r.Read.Repo)
}

// hashAtHead is empty where HEAD has no such file.
func (r *Repo) hashAtHead(ctx context.Context, name string) (string, error) {
	if !r.Holds(name) {
		return "", nil
	}
	blob, err := r.Find(ctx, dlz.Want{Path: name})
	if err == nil {
		err = blob.Verify(ctx)
	}
	return blob.Observed(), err
}

func (r *Repo) listing(ctx context.Context, pin afs.Pin, past bool) (*Listing, error) {
	endpoint, day := r.Read.Match(pin.Path)
	manifests := manifestsOf(endpoint, day, pin.Path)
	find := func(commit string) (*Listing, error) {
		listings, err := r.catalogue(ctx, commit, manifests)
		if err != nil {
			return nil, err
		}
		return r.choose(listings, manifests, pin)
	}
	listing, refusal := find(r.Head())
	if refusal == nil {
		return listing, nil
	}
	atHead, err := r.hashAtHead(ctx, pin.Path)
	if err != nil || r.Head() == "" || atHead == pin.SHA256 && !past {
		return nil, cmp.Or(err, refusal)
	}
	commits, err := r.commitsTouching(ctx, manifests)
	for _, commit := range commits {
		if listing, err := find(commit); err == nil {
			return listing, nil
		} else if listing != nil && listing.SHA256 == pin.SHA256 {
			refusal = err
		}
	}
	return nil, cmp.Or(err, refusal)
}

// choose picks and judges the listing of a pin among those of one commit.
func (r *Repo) choose(listings []Listing, manifests manifestSet, pin afs.Pin) (*Listing, error) {
	at := slices.IndexFunc(listings, func(l Listing) bool { return l.Path == pin.Path && l.SHA256 == pin.SHA256 })
	if at < 0 {
		at = slices.IndexFunc(listings, func(l Listing) bool { return l.Path == pin.Path })
	}
	if at < 0 && len(listings) > 0 && !manifests.HasSlot() && listings[0].check(r.Read) != nil {
		at = 0 // the manifest that should list it says why it does not
	}
	switch {
	case at < 0 && r.Holds(pin.Path):
		return nil, fault(diag.ForbiddenIO, pin.Path, "no manifest in %s lists %s, so it is no endpoint", r.Read.Repo, pin.Path).
			WithHint("ask whoever writes it to commit %s", manifests.Pattern)
	case at < 0:
		return nil, fault(diag.InputMissing, pin.Path, "%s has neither %s nor a manifest for it", r.Read.Repo, pin.Path).
			WithHint("pull that repository; only what is committed there is read")
	}
	l := &listings[at]
	err := l.check(r.Read)
	if err == nil && l.SHA256 != pin.SHA256 {
		err = Mismatch(r.Read, pin.Path, "%s is pinned with another hash than its manifest lists", pin.Path).
			WithDetail("pinned  %.8s…", pin.SHA256).WithDetail("listed  %.8s…  in %s", l.SHA256, l.Manifest)
	}
	return l, err
}
