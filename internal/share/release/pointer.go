package release

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

const pointerVersion = 1

// pointer is the content of release.json and of latest.json. Its paths start in the folder of latest.json.
type pointer struct {
	SchemaVersion int    `json:"schema_version"`
	Tenant        string `json:"tenant"`
	Commit        string `json:"afs_commit"`
	// Root is the first commit of the history, or "" if the clone did not have it.
	Root   string `json:"root_commit"`
	Digest string `json:"digest"`
	// Folder holds the files.
	Folder string `json:"folder"`
	Files  []File `json:"files"`
}

func newPointer(b *Bundle, root, folder string) *pointer {
	m := b.Manifest
	return &pointer{
		SchemaVersion: pointerVersion, Tenant: m.Tenant, Commit: m.AFSCommit, Root: root, Digest: m.Digest,
		Folder: folder, Files: b.Files,
	}
}

var (
	commitID  = lazy.Regexp(`^[0-9a-f]{40,64}$`)
	plainName = lazy.Regexp(`^[\w-][\w.-]*$`)
)

// sound reports whether the pointer is a tenant's, and leads only into its own commit's folder.
func (p *pointer) sound(tenant string) bool {
	return p.SchemaVersion == pointerVersion && p.Tenant == tenant &&
		commitID().MatchString(p.Commit) && (p.Root == "" || commitID().MatchString(p.Root)) &&
		p.Folder == Tag(p.Commit)+"/"+path.Base(p.Folder) && plainName().MatchString(path.Base(p.Folder)) &&
		!slices.ContainsFunc(p.Files, func(f File) bool { return !plainName().MatchString(f.Name) })
}

// read returns the pointer under a key with its version, or nil if there is none.
func (s *store) read(ctx context.Context, key string) (*pointer, string, error) {
	content, version, err := s.objects.Read(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", nil
	} else if err != nil {
		return nil, "", err
	}
	var p pointer
	err = json.Unmarshal(content, &p)
	if p.SchemaVersion > pointerVersion {
		return nil, "", diag.UnsupportedVersion(s.objects.Address(key), p.SchemaVersion, pointerVersion)
	}
	if err != nil || !p.sound(s.tenant) {
		return nil, "", s.damagedPointer(key)
	}
	return &p, version, nil
}

// pointerOf returns a commit's pointer, or nil if it has no release.
func (s *store) pointerOf(ctx context.Context, commit string) (*pointer, error) {
	p, _, err := s.read(ctx, s.pointerKey(commit))
	if p != nil && p.Commit != commit {
		return nil, s.damagedPointer(s.pointerKey(commit))
	}
	return p, err
}

func (s *store) damagedPointer(key string) error {
	return diag.Errorf(diag.IntegrityMismatch, "%s is not as a release of %s wrote it", s.objects.Address(key), s.tenant).
		WithHint("delete that file, and run `git jin release` again")
}
