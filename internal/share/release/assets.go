package release

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
)

const (
	sumsName = "SHA256SUMS"
	// mostParts leaves room for the manifest and the sums among a release's 1,000 assets.
	mostParts = 998
)

// Tag names the release of a commit, given by its full id.
func Tag(commit string) string { return "kls-" + commit[:12] }

// FileName is what a tenant's KLS is called, in store/ and in a release.
func FileName(tenant string) string { return tenant + "_kls.duckdb" }

// partName sorts as the parts are joined. n counts from 1.
func partName(file string, n int) string { return fmt.Sprintf("%s.part%03d", file, n) }

// File is one file of a release: Size bytes of the file at Path, from Offset on.
type File struct {
	Name   string `json:"name"`
	Path   string `json:"-"`
	Offset int64  `json:"-"`
	Size   int64  `json:"size_bytes"`
	SHA256 string `json:"sha256"`
}

// addKLS adds a packed KLS, in parts if it is larger than partSize, and its manifest.
func (b *Bundle) addKLS(packed string, partSize int64) error {
	count := (b.Manifest.SizeBytes-1)/partSize + 1
	if count > mostParts {
		const message = "the KLS would be %s, and a release holds at most %d"
		return diag.Errorf(diag.LimitExceeded, message, diag.Count(count, "part"), mostParts).
			WithHint("raise --part-size, or release fewer tables")
	}
	for i := range count {
		part, err := section(packed, i*partSize, partSize)
		if err != nil {
			return err
		}
		if count > 1 {
			part.Name = partName(part.Name, int(i)+1)
		}
		b.Files = append(b.Files, part)
	}
	_, err := b.add(kls.ManifestPath(packed))
	return err
}

// add adds a whole file.
func (b *Bundle) add(path string) (File, error) {
	file, err := section(path, 0, math.MaxInt64)
	b.Files = append(b.Files, file)
	return file, err
}

// addSums adds SHA256SUMS, which covers the files so far.
func (b *Bundle) addSums() error {
	path := filepath.Join(b.dir, sumsName)
	if err := files.Write(path, []byte(sumsOf(b.Files))); err != nil {
		return err
	}
	_, err := b.add(path)
	return err
}

// sumsOf lists files as sha256sum does.
func sumsOf(listed []File) string {
	var lines strings.Builder
	for _, file := range listed {
		fmt.Fprintf(&lines, "%s  %s\n", file.SHA256, file.Name)
	}
	return lines.String()
}

// section hashes at most size bytes of a file.
func section(path string, offset, size int64) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	hash := sha256.New()
	size, err = io.Copy(hash, io.NewSectionReader(f, offset, size))
	return File{Name: filepath.Base(path), Path: path, Offset: offset, Size: size, SHA256: hex.EncodeToString(hash.Sum(nil))}, err
}

func (r *Release) has(name string) bool {
	return slices.ContainsFunc(r.Files, func(file File) bool { return file.Name == name })
}

// contents names the files of a release that make up a tenant's KLS.
func (r *Release) contents(tenant string) (parts []string, manifest string, err error) {
	name := FileName(tenant)
	if r.has(name) {
		parts = append(parts, name)
	} else {
		for r.has(partName(name, len(parts)+1)) {
			parts = append(parts, partName(name, len(parts)+1))
		}
	}
	manifest = kls.ManifestPath(name)
	switch {
	case len(parts) == 0:
		return nil, "", r.damaged("it lacks %s", name)
	case !r.has(manifest):
		return nil, "", r.damaged("it lacks %s", manifest)
	}
	return parts, manifest, nil
}

func (r *Release) damaged(format string, args ...any) *diag.Error {
	how := fmt.Sprintf(format, args...)
	return diag.Errorf(diag.IntegrityMismatch, "the release %s is damaged: %s", Tag(r.Commit), how).
		WithHint("%s", r.remedy)
}
