package dlz

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"sync/atomic"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
)

// Want is a pin: the bytes that are expected at a path.
type Want struct {
	// Path is relative to the top of the DLZ.
	Path string
	// SHA256 is in lower-case hex. Empty takes whatever HEAD has, for Observed to tell.
	SHA256 string
	// Size is 0 where it is not known.
	Size int64
	// InHistory also accepts the bytes from an earlier commit.
	InHistory bool
	// Commit, if it is known, is the earlier commit to look in first. That spares a search for each of many files.
	Commit string
}

// content is what a blob stands for: its own bytes, or those that it points to in LFS.
type content struct {
	SHA256 string `json:"sha256"` // empty until the blob has been read
	Size   int64  `json:"size"`
	LFS    bool   `json:"lfs,omitempty"`
}

// Blob is a delivery in the DLZ. Only Verify, or reading it to the end, proves that it is the one wanted.
type Blob struct {
	// Size is that of the delivery, also where git holds only a pointer to it.
	Size int64

	zone  *Zone
	want  Want
	id    string
	known atomic.Pointer[content]
}

// Find locates a pin. At HEAD it reads a delivery only to explain a fault. If
// it can already tell that the bytes differ, it returns the Blob with the error,
// so that Observed can say what is there.
func (z *Zone) Find(ctx context.Context, want Want) (*Blob, error) {
	if err := z.RefuseWithdrawn(want.Path, want.SHA256); err != nil {
		return nil, err
	}
	entry, err := entryAt(z.headTree(), want.Path)
	if err != nil {
		return nil, err
	}
	if want.InHistory && want.SHA256 != "" {
		if entry, err = z.entryWith(ctx, want, entry); err != nil {
			return nil, err
		}
	}
	if !entry.IsRegular() {
		return nil, z.missing(ctx, want, entry)
	}
	b, err := z.blob(entry, want)
	if err != nil {
		return nil, err
	}
	if b.Observed() != "" || (want.Size != 0 && want.Size != b.Size) {
		return b, b.Verify(ctx)
	}
	return b, nil
}

// blob learns what can be known of a file without reading a delivery.
func (z *Zone) blob(entry git.Entry, want Want) (*Blob, error) {
	known, ok := z.contents.Get(entry.ID)
	if !ok {
		var err error
		if known.Size, err = z.repo.BlobSize(entry.ID); err != nil {
			return nil, z.unreadable(entry.Path, err)
		}
		if known.Size < pointerLimit {
			text, err := z.repo.ReadBlob(entry.ID, pointerLimit)
			if err != nil {
				return nil, z.unreadable(entry.Path, err)
			}
			if known, err = smallContent(entry.Path, text); err != nil {
				return nil, err
			}
			z.contents.Put(entry.ID, known)
		}
	}
	b := &Blob{Size: known.Size, zone: z, want: want, id: entry.ID}
	b.known.Store(&known)
	return b, nil
}

// identify returns a file's content with its hash.
func (z *Zone) identify(ctx context.Context, entry git.Entry) (content, error) {
	b, err := z.blob(entry, Want{Path: entry.Path})
	if err != nil {
		return content{}, err
	}
	err = b.measure(ctx)
	return *b.known.Load(), err
}

// Observed is the SHA-256 of what is there, or "" while that is not known. A nil Blob has none.
func (b *Blob) Observed() string {
	if b == nil {
		return ""
	}
	return b.known.Load().SHA256
}

// Verify checks the bytes against the pin. It reads nothing if their hash is remembered or they are in LFS.
func (b *Blob) Verify(ctx context.Context) error {
	if err := b.measure(ctx); err != nil {
		return err
	}
	return b.checkPin(ctx)
}

func (b *Blob) measure(ctx context.Context) error {
	if b.Observed() != "" {
		return nil
	}
	r, err := b.stream(ctx, func() error { return nil })
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(io.Discard, r)
	return err
}

func (b *Blob) checkPin(ctx context.Context) error {
	found := *b.known.Load()
	switch {
	case b.want.SHA256 == "":
		return b.zone.RefuseWithdrawn(b.want.Path, found.SHA256)
	case b.want.SHA256 != found.SHA256:
		return b.zone.mismatch(ctx, b.want, b.id, found)
	case b.want.Size != 0 && b.want.Size != found.Size:
		return fault(diag.IntegrityMismatch, b.want.Path, "%s has the pinned hash, but %s where its pin says %s",
			b.want.Path, diag.Count(found.Size, "byte"), diag.Number(b.want.Size)).
			WithHint("set size_bytes to %d", found.Size)
	}
	return nil
}

// Open streams the delivery, and downloads it first if need be. It hashes as it
// goes: where the bytes are not the pinned ones, the last Read fails.
func (b *Blob) Open(ctx context.Context) (io.ReadCloser, error) {
	return b.stream(ctx, func() error { return b.checkPin(ctx) })
}

func (b *Blob) stream(ctx context.Context, atEnd func() error) (io.ReadCloser, error) {
	known := *b.known.Load()
	var source io.ReadCloser
	var err error
	if known.LFS {
		source, err = b.zone.openLFS(ctx, b.want.Path, known)
	} else {
		source, err = b.zone.repo.OpenBlob(ctx, b.id)
	}
	if err != nil {
		return nil, err
	}
	return &hashingReader{ReadCloser: source, hash: sha256.New(), finish: func(sum string, err error) error {
		switch {
		case err != nil:
			return b.zone.unreadable(b.want.Path, err)
		case known.LFS && sum != known.SHA256:
			return b.zone.damagedLFS(ctx, b.want.Path, known)
		case sum != known.SHA256:
			known.SHA256 = sum
			b.known.Store(&known)
			b.zone.contents.Put(b.id, known)
		}
		return atEnd()
	}}, nil
}

// hashingReader ends with the error of finish, if there is one, in place of io.EOF.
type hashingReader struct {
	io.ReadCloser
	hash   hash.Hash
	finish func(sum string, err error) error
	end    error
}

func (r *hashingReader) Read(p []byte) (int, error) {
	if r.end != nil {
		return 0, r.end
	}
	n, err := r.ReadCloser.Read(p)
	r.hash.Write(p[:n])
	if err == nil {
		return n, nil
	}
	if err == io.EOF {
		err = nil
	}
	r.end = r.finish(hex.EncodeToString(r.hash.Sum(nil)), err)
	if r.end == nil {
		r.end = io.EOF
	}
	return n, r.end
}

func sumOf(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}
