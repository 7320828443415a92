package dlz

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// pointerLimit is the size below which Git LFS takes a blob for a possible pointer.
const pointerLimit = 1024

const pointerStart = "version https://git-lfs.github.com/spec/"

var pointerForm = lazy.Regexp(`^version \S+/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d{1,18})\s*$`)

// smallContent is what a file below pointerLimit stands for. The text alone
// decides, since attributes can change after a pointer is committed.
func smallContent(name string, text []byte) (content, error) {
	if !bytes.HasPrefix(text, []byte(pointerStart)) {
		return content{SHA256: sumOf(text), Size: int64(len(text))}, nil
	}
	fields := pointerForm().FindSubmatch(text)
	if fields == nil {
		return content{}, fault(diag.IntegrityMismatch, name, "%s is a Git LFS pointer that is damaged or uses an LFS extension", name).
			WithHint("pin the delivered file again, under a new name")
	}
	size, err := strconv.ParseInt(string(fields[2]), 10, 64)
	return content{SHA256: string(fields[1]), Size: size, LFS: true}, err
}

// objectFile is where git-lfs keeps an object that it has.
func (z *Zone) objectFile(ctx context.Context, c content) string {
	storage := cmp.Or(z.repo.Config(ctx, "lfs.storage"), "lfs")
	if !filepath.IsAbs(storage) {
		storage = filepath.Join(z.repo.CommonDir, storage)
	}
	return filepath.Join(storage, "objects", c.SHA256[:2], c.SHA256[2:4], c.SHA256)
}

func (z *Zone) openLFS(ctx context.Context, name string, c content) (io.ReadCloser, error) {
	if c.Size == 0 { // git-lfs stores no empty object
		return io.NopCloser(strings.NewReader("")), nil
	}
	object, err := os.Open(z.objectFile(ctx, c))
	if errors.Is(err, fs.ErrNotExist) {
		return z.download(ctx, name, c)
	}
	return object, err
}

func (z *Zone) download(ctx context.Context, name string, c content) (io.ReadCloser, error) {
	z.downloading.Lock() // one request for credentials at a time
	defer z.downloading.Unlock()
	if err := z.needLFS(ctx, name); err != nil {
		return nil, err
	}
	pointer := fmt.Sprintf("%sv1\noid sha256:%s\nsize %d\n", pointerStart, c.SHA256, c.Size)
	failure := z.repo.DownloadLFS(ctx, name, pointer)
	object, err := os.Open(z.objectFile(ctx, c))
	if !errors.Is(err, fs.ErrNotExist) {
		return object, err
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	e := fault(diag.InputMissing, name, "%s is in Git LFS, and its object %s is not here and could not be downloaded", name, brief(c.SHA256))
	if failure, ok := errors.AsType[*git.Failure](failure); ok {
		for line := range strings.Lines(failure.Stderr) {
			if _, reason, ok := strings.Cut(line, c.SHA256+"): "); ok {
				e.WithDetail("git-lfs: %s", strings.TrimSpace(reason))
				break
			}
		}
	}
	return nil, e.WithHint("run %s; if the server lacks the object, whoever landed it runs `git lfs push --all origin`", z.advice("lfs", "fetch"))
}

func (z *Zone) needLFS(ctx context.Context, name string) error {
	installed, err := z.repo.HasLFS(ctx)
	if err == nil && !installed {
		return fault(diag.InputMissing, name, "%s needs Git LFS, and git-lfs is not installed", name).
			WithHint("install git-lfs, then run `git lfs install`")
	}
	return err
}

func (z *Zone) damagedLFS(ctx context.Context, name string, c content) error {
	return fault(diag.IntegrityMismatch, name, "the Git LFS object of %s is damaged: it does not hash to %s", name, brief(c.SHA256)).
		WithHint("delete %s, and it is downloaded again", z.objectFile(ctx, c))
}
