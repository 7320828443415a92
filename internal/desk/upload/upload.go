// Package upload pins files that come from a browser. It keeps nothing between two requests: each one brings the files
// and the answers so far, and is tried from the start.
//
// A trial pins, commits, builds and compares in scratch clones of the AFS and the DLZ (trial.go, preview.go). Only a
// confirmed trial that comes out as it was shown is sent on from there (land.go), so any other leaves no trace.
package upload

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/gofrs/flock"
	"golang.org/x/text/unicode/norm"

	"github.com/git-jin/git-jin/internal/ingest/pin"
	"github.com/git-jin/git-jin/internal/ingest/script"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant"
)

// The limits of one upload.
const (
	MaxBytes = 256 << 20
	MaxFiles = 200

	longestName = 200
)

const (
	// slots bounds the uploads that one clone has in hand at once, and so their disk and memory.
	slots = 3
	// slotPatience is how long an upload waits for a slot.
	slotPatience = time.Minute
)

// Upload is the files of one request, in a folder of their own.
type Upload struct {
	// Answers are those to the questions of earlier previews.
	Answers []pin.Answer
	// Scripts says which of the tenant's scripts a trial may run.
	Scripts script.Allowance
	// OnlyReleased holds a preview to the contract's release, but for the files' own rows and totals.
	OnlyReleased bool

	t     *tenant.Tenant
	by    notes.Editor
	names []string
	size  int64
	slot  *slot
}

// Begin waits for a free slot. The caller closes the upload.
func Begin(ctx context.Context, t *tenant.Tenant, by notes.Editor) (*Upload, error) {
	if by.Email == "" {
		return nil, diag.Errorf(diag.NotPermitted, "a delivery is recorded under an email address, and you have none").
			WithHint("ask the desk’s owner for a pass of your own")
	}
	by.Name = cmp.Or(by.Name, by.Email)
	Sweep(t)
	for late := time.After(slotPatience); ; {
		for i := range slots {
			s, err := takeSlot(t, i)
			if err != nil {
				return nil, err
			}
			if s != nil {
				return &Upload{t: t, by: by, slot: s}, nil
			}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-late:
			return nil, diag.Errorf(diag.StorageUnavailable, "the desk is busy with %d other uploads", slots).
				WithHint("try again in a minute")
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Close removes the files, and all that was made of them.
func (u *Upload) Close() { u.slot.release() }

// Names lists the files.
func (u *Upload) Names() []string { return slices.Clone(u.names) }

// TooLarge is the refusal of an upload past MaxBytes.
func TooLarge() error {
	return diag.Errorf(diag.LimitExceeded, "an upload holds at most %d MiB", MaxBytes>>20).
		WithHint("send fewer files at once, or a large one as a .zip")
}

// Add copies a file to disk. Of the name that the browser gives, only the last part counts.
func (u *Upload) Add(given string, content io.Reader) error {
	name := plainName(given)
	switch {
	case strings.Trim(name, ". ") == "" || len(name) > longestName:
		return diag.Errorf(diag.Usage, "%.60q cannot be the name of a delivery", given).
			WithHint("give the file a plain name of at most %d letters", longestName/2)
	case len(u.names) == MaxFiles:
		return diag.Errorf(diag.LimitExceeded, "an upload holds at most %d files", MaxFiles).
			WithHint("send fewer at once")
	}
	if err := os.MkdirAll(u.path(""), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(u.path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return diag.Errorf(diag.Usage, "two of the files are named %s", name).
			WithHint("rename one, or send each by itself")
	} else if err != nil {
		return err
	}
	size, err := io.Copy(file, io.LimitReader(content, MaxBytes-u.size+1))
	u.names, u.size = append(u.names, name), u.size+size
	if u.size > MaxBytes {
		err = TooLarge()
	}
	return errors.Join(err, file.Close())
}

func (u *Upload) path(name string) string { return filepath.Join(u.slot.dir, "files", name) }

// plainName is a name with no folder, and with nothing that could break a line or turn it round.
func plainName(given string) string {
	name := given[strings.LastIndexAny(given, `/\`)+1:]
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == unicode.ReplacementChar {
			return '_'
		}
		return r
	}, norm.NFC.String(name))
}

// slot is a folder under a lock, which the kernel releases if the desk is killed.
type slot struct {
	dir  string
	lock *flock.Flock
}

// takeSlot returns an empty slot, or nil if another upload has it.
func takeSlot(t *tenant.Tenant, index int) (*slot, error) {
	dir := t.StatePath("uploads", strconv.Itoa(index))
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(dir + ".lock")
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	if err := os.RemoveAll(dir); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &slot{dir, lock}, nil
}

func (s *slot) release() {
	_ = os.RemoveAll(s.dir) // whoever takes the slot next tries again
	_ = s.lock.Close()
}

// Sweep removes what a desk that was killed has left of its uploads.
func Sweep(t *tenant.Tenant) {
	for i := range slots {
		if _, err := os.Stat(t.StatePath("uploads", strconv.Itoa(i))); err != nil {
			continue
		}
		if s, _ := takeSlot(t, i); s != nil { // one that cannot be taken is left for the next sweep
			s.release()
		}
	}
}
