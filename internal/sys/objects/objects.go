// Package objects keeps files under keys, in an S3 bucket or in a folder. It knows nothing of tenants.
package objects

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// Store is a prefix in a bucket, or a folder. A key is a path below it, with slashes.
// The error for a key that is absent matches fs.ErrNotExist, and no error holds a credential.
type Store interface {
	// Address spells a key for people and for other programs.
	Address(key string) string
	// Read returns a small file, and the version by which Swap knows it.
	Read(ctx context.Context, key string) (content []byte, version string, err error)
	// Swap writes a small file in one step if it is still at a version, which is "" for an absent file.
	// After false or an error the file may have been written all the same, so only Read can tell.
	Swap(ctx context.Context, key, version string, content []byte) (bool, error)
	// Upload writes a file of any size. If it fails, a part may be left.
	Upload(ctx context.Context, key string, content *io.SectionReader) error
	// Download copies a file of any size. It must not change meanwhile.
	Download(ctx context.Context, key string, to io.Writer) error
	// Folders names the folders that lie directly in a folder.
	Folders(ctx context.Context, folder string) ([]string, error)
	// RemoveAll deletes a folder with all that it holds.
	RemoveAll(ctx context.Context, folder string) error
}

// ErrHidden is a bucket's refusal. Keys that may not list the bucket also get it for a file that is absent.
var ErrHidden = errors.New("access is denied")

// mostRead bounds what Read takes into memory.
const mostRead = 16 << 20

func readSmall(content io.Reader) ([]byte, error) {
	read, err := io.ReadAll(io.LimitReader(content, mostRead+1))
	if len(read) > mostRead {
		return nil, errors.New("it is larger than 16 MiB")
	}
	return read, err
}

// Location is a store's address, parsed. It has either a Bucket or a Folder.
type Location struct {
	Bucket, Prefix string
	// Folder may be relative, or start with ~/.
	Folder string
}

var (
	bucketName = lazy.Regexp(`^[A-Za-z0-9][\w.-]{1,253}[A-Za-z0-9]$`)
	folderPath = lazy.Regexp(`^(/|~/|\.\.?/)`)
	// oddPrefix matches what servers treat differently, and what would be a URL's query.
	oddPrefix = lazy.Regexp(`[?#\\\x00-\x1f]|//|(^|/)\.\.?(/|$)`)
)

// Parse reads s3://BUCKET/PREFIX or a folder's path. Its errors do not quote the address, which may hold a password.
func Parse(address string) (Location, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	if strings.EqualFold(scheme, "file") && filepath.IsAbs(rest) {
		address = rest
	}
	if folderPath().MatchString(address) {
		return Location{Folder: address}, nil
	}
	bucket, prefix, _ := strings.Cut(rest, "/")
	prefix = strings.Trim(prefix, "/")
	switch {
	case !strings.EqualFold(scheme, "s3"):
		return Location{}, diag.Errorf(diag.PublishFailure, "the store's address names neither a bucket nor a folder").
			WithHint("write s3://BUCKET/PREFIX, with any other server than Amazon's in AWS_ENDPOINT_URL; " +
				"or a path that starts with /, ~/ or ../")
	case strings.Contains(rest, "@"):
		return Location{}, diag.Errorf(diag.PublishFailure, "the store's address has a user or a password in it").
			WithHint("write s3://BUCKET/PREFIX, and set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	case !bucketName().MatchString(bucket):
		return Location{}, diag.Errorf(diag.PublishFailure, "the store's address has no bucket's name after s3://").
			WithHint("write s3://BUCKET/PREFIX; a server's host and port go in AWS_ENDPOINT_URL")
	case oddPrefix().MatchString(prefix):
		return Location{}, diag.Errorf(diag.PublishFailure, "the store's prefix is no plain path").
			WithHint("write s3://BUCKET/PREFIX, with no ?, #, \\, // or .. in the prefix")
	}
	return Location{Bucket: bucket, Prefix: prefix}, nil
}
