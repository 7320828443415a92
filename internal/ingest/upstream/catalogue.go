package upstream

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/dlz"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
)

// manifestSet names the manifests in which a file may be listed.
type manifestSet struct {
	rule.Pattern
	// indexes is true where each is itself a file of the seam.
	indexes bool
}

// manifestsOf narrows an endpoint's manifests to those of a file, if one is named.
func manifestsOf(e *afs.Endpoint, day, name string) manifestSet {
	set := manifestSet{rule.Pattern(e.Manifest), e.Manifest == e.Path}
	if set.indexes && name != "" {
		set.Pattern = rule.Pattern(name)
	} else if set.IsDaily() && day != "" {
		set.Pattern = rule.Pattern(set.Fill(day))
	}
	return set
}

// catalogue reads the manifests of a commit, in the order of their names.
func (r *Repo) catalogue(ctx context.Context, commit string, set manifestSet) ([]Listing, error) {
	key := [2]string{commit, fmt.Sprint(set.Pattern, set.indexes)}
	if known, ok := r.catalogues[key]; ok || commit == "" {
		return known, nil
	}
	entries, err := r.manifestEntries(commit, set.Pattern)
	if err != nil {
		return nil, err
	}
	var all []Listing
	for _, entry := range entries {
		if _, ok := set.Match(entry.Path); !ok || !entry.IsRegular() {
			continue
		}
		content, err := r.content(ctx, commit, entry)
		if err != nil {
			return nil, err
		}
		listings := parse(entry.Path, content)
		if set.indexes {
			listings = []Listing{ofIndex(listings[0], content)}
		}
		all = append(all, listings...)
	}
	r.catalogues[key] = all
	return all, nil
}

func (r *Repo) manifestEntries(commit string, pattern rule.Pattern) (entries []git.Entry, err error) {
	if r.trees[commit] == nil {
		if r.trees[commit], err = r.git.TreeAt(commit); err != nil {
			return nil, err
		}
	}
	if pattern.HasSlot() {
		return r.trees[commit].Files(pattern.Folder())
	}
	entry, err := r.trees[commit].Entry(string(pattern))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return []git.Entry{entry}, err
}

// content follows a Git LFS pointer at HEAD, which a rule for a whole folder makes of a manifest too.
func (r *Repo) content(ctx context.Context, commit string, entry git.Entry) ([]byte, error) {
	content, err := r.git.ReadBlob(entry.ID, diag.MaxText)
	if errors.Is(err, git.ErrTooLarge) {
		return nil, fault(diag.LimitExceeded, entry.Path, "the manifest %s is larger than %d MiB", entry.Path, diag.MaxText>>20).WithHint("ask its producer to split it")
	}
	if err != nil || commit != r.Head() || !strings.HasPrefix(string(content), "version https://git-lfs") {
		return content, err
	}
	blob, err := r.Find(ctx, dlz.Want{Path: entry.Path})
	if err != nil {
		return nil, err
	}
	stream, err := blob.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return io.ReadAll(io.LimitReader(stream, diag.MaxText))
}

// ofIndex is the listing of an index, which vouches for itself.
func ofIndex(own Listing, content []byte) Listing {
	l := Listing{Path: own.Manifest, Manifest: own.Manifest, Versions: own.Versions, SHA256: fmt.Sprintf("%x", sha256.Sum256(content)), Bytes: -1, Records: -1}
	if len(own.Versions) == 0 && own.Flaw != flawNoPath {
		l.Flaw = own.Flaw
	}
	return l
}

func (r *Repo) commitsTouching(ctx context.Context, set manifestSet) ([]string, error) {
	place := string(set.Pattern)
	if set.HasSlot() {
		place = set.Folder()
	}
	return r.git.Commits(ctx, git.Walk{From: []string{r.Head()}, Paths: []string{place}, FullHistory: true})
}

// Offer is a file that a manifest at HEAD lists.
type Offer struct {
	Listing
	Endpoint *afs.Endpoint
	// Day is empty unless the endpoint is daily.
	Day string
}

// Offers lists what the read can pin, by endpoint and then by path. It reads
// manifests alone. Beside the faults of some it returns the offers of the others.
func (r *Repo) Offers(ctx context.Context) ([]Offer, error) {
	if r.Read.Snapshot != "" {
		return r.tileOffers(ctx)
	}
	var offers []Offer
	var faults diag.List
	offered, refused := map[string]bool{}, map[string]bool{}
	for _, endpoint := range r.Read.Endpoints {
		set := manifestsOf(endpoint, "", "")
		listings, err := r.catalogue(ctx, r.Head(), set)
		if err != nil {
			return nil, err
		}
		first := len(offers)
		for i, l := range listings {
			e, day := r.Read.Match(l.Path)
			isPreface := l.Flaw == flawNoPath && (rule.Pattern(endpoint.Path).IsMemo() || i+1 < len(listings) && listings[i+1].Manifest == l.Manifest)
			if isPreface || offered[l.Path] || refused[l.Manifest] || e != endpoint && r.isOfSeam(l.Path) {
				continue
			}
			if err := l.check(r.Read); err != nil {
				refused[l.Manifest] = true
				faults.Add(err)
			} else {
				offered[l.Path], offers = true, append(offers, Offer{l, e, day})
			}
		}
		slices.SortFunc(offers[first:], func(a, b Offer) int { return strings.Compare(a.Path, b.Path) })
	}
	return offers, Merged(faults)
}

// isOfSeam is true also for an endpoint that the read leaves out.
func (r *Repo) isOfSeam(name string) bool {
	return slices.ContainsFunc(r.Read.Through.Endpoints, func(e *afs.Endpoint) bool {
		_, ok := rule.Pattern(e.Path).Match(name)
		return ok
	})
}

// Merged makes one fault of all that refuse the same version, with all their inputs.
func Merged(faults diag.List) error {
	var kept diag.List
	first := map[[2]any]*diag.Error{}
	for _, e := range faults {
		key := [2]any{e.Place(), e.Observed}
		if other := first[key]; other != nil && e.Type == diag.SchemaVersionUnsupported {
			other.Inputs = append(other.Inputs, e.Inputs...)
			other.Details = []string{"so have further files, up to " + e.Inputs[0]}
			continue
		}
		kept = append(kept, e)
		if e.Type == diag.SchemaVersionUnsupported {
			first[key] = e
		}
	}
	return kept.Err()
}
