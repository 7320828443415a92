package objects

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
)

// Folder is a Store at an absolute path, which several machines may share.
type Folder string

const (
	// lockName is the file that orders the writers of the small files beside it. Readers take no lock.
	lockName     = ".lock"
	lockPatience = time.Minute
)

// Address is the file's path.
func (f Folder) Address(key string) string { return filepath.Join(string(f), key) }

// Read implements Store. A file's version follows from its content.
func (f Folder) Read(_ context.Context, key string) ([]byte, string, error) {
	file, err := os.Open(f.Address(key))
	if err != nil {
		return nil, "", f.explain("read", err)
	}
	defer file.Close()
	content, err := readSmall(file)
	return content, files.Key(string(content)), f.explain("read", err)
}

// Swap implements Store.
func (f Folder) Swap(ctx context.Context, key, version string, content []byte) (bool, error) {
	dir, err := f.prepare(key)
	if err != nil {
		return false, err
	}
	lock := flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	waiting, stop := context.WithTimeout(ctx, lockPatience)
	defer stop()
	if _, err := lock.TryLockContext(waiting, 20*time.Millisecond); err != nil {
		return false, f.explain("take the lock of", err)
	}
	defer lock.Close()
	_, current, err := f.Read(ctx, key)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if current != version {
		return false, nil
	}
	err = files.Write(f.Address(key), content)
	return err == nil, f.explain("write to", err)
}

// Upload implements Store.
func (f Folder) Upload(ctx context.Context, key string, content *io.SectionReader) error {
	dir, err := f.prepare(key)
	if err != nil {
		return err
	}
	file, err := os.Create(f.Address(key))
	if err != nil {
		return f.explain("write to", err)
	}
	_, err = io.Copy(file, interruptible{ctx, content})
	return f.explain("write to", errors.Join(err, file.Sync(), file.Close(), files.Sync(dir)))
}

// Download implements Store.
func (f Folder) Download(ctx context.Context, key string, to io.Writer) error {
	file, err := os.Open(f.Address(key))
	if err != nil {
		return f.explain("read", err)
	}
	defer file.Close()
	_, err = io.Copy(to, interruptible{ctx, file})
	return err
}

// Folders implements Store.
func (f Folder) Folders(_ context.Context, folder string) ([]string, error) {
	entries, err := os.ReadDir(f.Address(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, mustExist(string(f))
	}
	var names []string
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, f.explain("list", err)
}

// RemoveAll implements Store.
func (f Folder) RemoveAll(_ context.Context, folder string) error {
	return f.explain("delete from", os.RemoveAll(f.Address(folder)))
}

// prepare creates the folder of a key. It creates none above the store's own, which may be a share that is not mounted.
func (f Folder) prepare(key string) (dir string, err error) {
	if err := mustExist(filepath.Dir(string(f))); err != nil {
		return "", err
	}
	dir = filepath.Dir(f.Address(key))
	return dir, f.explain("write to", os.MkdirAll(dir, 0o777))
}

func mustExist(dir string) error {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return diag.Errorf(diag.InputMissing, "there is no folder %s", dir).
			WithHint("mount or create it, or correct the store's address")
	}
	return nil
}

func (f Folder) explain(what string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return diag.Errorf(diag.PublishFailure, "cannot %s the store %s: %w", what, string(f), err).
		WithHint("check that it is a mounted folder with free space, and that you may %s it", what)
}

// interruptible ends a long copy once its context is done.
type interruptible struct {
	ctx  context.Context
	from io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.from.Read(p)
}
