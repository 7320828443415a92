package release

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/objects"
)

// store is a tenant's folder in a bucket or on a disk:
//
//	TENANT/latest.json        a copy of the latest release's pointer
//	TENANT/TAG/release.json   the pointer, by which the commit has a release
//	TENANT/TAG/RUN/FILE       what one run has sent
//
// Each run fills a folder of its own, and the first to write the pointer has made the release.
type store struct {
	objects objects.Store
	tenant  string
}

// InStore is the place of a tenant's releases in a bucket or a folder, which other tenants may share.
func InStore(at objects.Store, tenant string) Place { return &store{at, tenant} }

func (s *store) String() string { return s.objects.Address(s.tenant) }

func (s *store) Public(context.Context) (bool, error) { return false, nil }

func (s *store) folder(commit string) string { return path.Join(s.tenant, Tag(commit)) }

func (s *store) pointerKey(commit string) string { return path.Join(s.folder(commit), "release.json") }

func (s *store) latestKey() string { return path.Join(s.tenant, "latest.json") }

func (s *store) Find(ctx context.Context, commit string) (*Release, error) {
	found, err := s.pointerOf(ctx, commit)
	if found == nil {
		return nil, unlessHidden(err)
	}
	r := &Release{Commit: commit, URL: s.objects.Address(s.folder(commit)) + "/"}
	r.remedy = "delete " + r.URL + ", and release the commit again"
	for _, file := range found.Files {
		r.Files = append(r.Files, File{Name: file.Name, Size: file.Size, SHA256: file.SHA256})
	}
	r.fetch = func(ctx context.Context, name string, to *os.File) error {
		err := s.objects.Download(ctx, path.Join(s.tenant, found.Folder, name), to)
		if errors.Is(err, fs.ErrNotExist) {
			return r.damaged("it lacks %s", name)
		}
		return err
	}
	return r, nil
}

// unlessHidden takes a refusal for a file that is absent, which is how keys that may not list the bucket learn that.
// A true refusal comes again at the next step.
func unlessHidden(err error) error {
	if errors.Is(err, objects.ErrHidden) {
		return nil
	}
	return err
}

func (s *store) Nearest(ctx context.Context, history []string) (*Release, error) {
	tags, err := s.objects.Folders(ctx, s.tenant)
	if errors.Is(err, objects.ErrHidden) {
		return s.nearestUnlisted(ctx, history)
	} else if err != nil {
		return nil, err
	}
	slices.Sort(tags)
	tried := slices.DeleteFunc(slices.Clone(history), func(commit string) bool {
		_, listed := slices.BinarySearch(tags, Tag(commit))
		return !listed
	})
	found, err := findFirst(ctx, s, tried)
	if found == nil && err == nil && len(tried) > 0 {
		_, _, err = s.read(ctx, s.latestKey()) // it tells keys that may not read from runs that did not finish
	}
	return found, err
}

// nearestUnlisted asks for the nearest ancestors one by one, and for the latest release however far back it is.
func (s *store) nearestUnlisted(ctx context.Context, history []string) (*Release, error) {
	latest, _, err := s.read(ctx, s.latestKey())
	if err != nil {
		return nil, err
	}
	commits := slices.Clone(ancestors(history))
	if latest != nil && slices.Index(history, latest.Commit) > len(commits) {
		commits = append(commits, latest.Commit)
	}
	return findFirst(ctx, s, commits)
}

func (s *store) Publish(ctx context.Context, p *Publication) (*Release, error) {
	root := p.Trunk.root(ctx, p.Commit)
	latest, _, err := s.read(ctx, s.latestKey())
	if err := errors.Join(unlessHidden(err), s.refuseNamesake(p, root, latest)); err != nil {
		return nil, err
	}
	r, err := p.once(ctx, s, 0, func(b *Bundle) (*Release, error) {
		p.Record.URL = s.objects.Address(s.folder(p.Commit)) + "/"
		err := s.put(ctx, p, b, root)
		// Another run may have made the release, and swept our files away as we sent them.
		r, findErr := s.Find(ctx, p.Commit)
		if r != nil {
			return r, nil
		}
		if err == nil && findErr == nil {
			return nil, s.unsettled(s.pointerKey(p.Commit))
		}
		return nil, cmp.Or(err, findErr)
	})
	if err != nil {
		return nil, err
	}
	return r, s.promote(ctx, p, root)
}

// refuseNamesake keeps two tenants of one name from taking turns as the latest.
func (s *store) refuseNamesake(p *Publication, root string, latest *pointer) error {
	if latest == nil || latest.Root == "" || root == "" {
		return nil
	}
	known, err := p.Trunk.Repo.Lookup(latest.Root)
	if known != "" || err != nil {
		return err
	}
	return diag.Errorf(diag.Conflict, "%s has the releases of another history, which starts at %s",
		s, git.Short(latest.Root)).
		WithHint("if another tenant is called %s too, use another prefix; if this one's whole history was rewritten, "+
			"delete %s", s.tenant, s.objects.Address(s.latestKey()))
}

// put sends the files, and then the pointer unless there is one.
func (s *store) put(ctx context.Context, p *Publication, b *Bundle, root string) error {
	own := newPointer(b, root, path.Join(Tag(p.Commit), strings.ToLower(rand.Text()[:12])))
	for _, file := range b.Files {
		if err := s.upload(ctx, path.Join(s.tenant, own.Folder, file.Name), file); err != nil {
			return err
		}
	}
	return s.update(ctx, s.pointerKey(p.Commit), own, func(held *pointer) (bool, error) { return held == nil, nil })
}

func (s *store) upload(ctx context.Context, key string, file File) error {
	content, err := os.Open(file.Path)
	if err != nil {
		return err
	}
	defer content.Close()
	return s.objects.Upload(ctx, key, io.NewSectionReader(content, file.Offset, file.Size))
}

// promote copies the commit's pointer to latest.json, if it is due.
func (s *store) promote(ctx context.Context, p *Publication, root string) error {
	own, err := s.pointerOf(ctx, p.Commit)
	if own == nil {
		return cmp.Or(err, s.unsettled(s.pointerKey(p.Commit)))
	}
	return s.update(ctx, s.latestKey(), own, func(latest *pointer) (bool, error) {
		if err := s.refuseNamesake(p, root, latest); err != nil {
			return false, err
		}
		var current string
		if latest != nil {
			current = latest.Commit
		}
		if current == p.Commit {
			return latest.Folder != own.Folder, nil // they differ once a release has been deleted and made again
		}
		due, err := p.Trunk.supersedes(ctx, p.Commit, current)
		if err == nil && !due {
			p.notLatest()
		}
		return due, err
	})
}

// update writes a pointer if due says so of the one that is there, which is nil for none.
// It asks again whenever another run has written in between.
func (s *store) update(ctx context.Context, key string, next *pointer, due func(*pointer) (bool, error)) error {
	const tries = 10
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(next); err != nil {
		return err
	}
	for try := range tries {
		select {
		case <-time.After(time.Duration(try) * 50 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
		held, version, err := s.read(ctx, key)
		if err := unlessHidden(err); err != nil {
			return err
		}
		write, err := due(held)
		if !write || err != nil {
			return err
		}
		swapped, err := s.objects.Swap(ctx, key, version, content.Bytes())
		if swapped || err != nil {
			return err
		}
	}
	return s.unsettled(key)
}

func (s *store) unsettled(key string) error {
	return diag.Errorf(diag.PublishFailure, "%s does not read back as it was written", s.objects.Address(key)).
		WithHint("check that the keys may read there, and run it again")
}

func (s *store) Sweep(ctx context.Context, r *Release) error {
	kept, err := s.pointerOf(ctx, r.Commit)
	if kept == nil {
		return err
	}
	runs, err := s.objects.Folders(ctx, s.folder(r.Commit))
	if err != nil {
		return err
	}
	for _, run := range runs {
		if run == path.Base(kept.Folder) {
			continue
		}
		if err := s.objects.RemoveAll(ctx, path.Join(s.folder(r.Commit), run)); err != nil {
			return err
		}
	}
	return nil
}
