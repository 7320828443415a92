// Package archive reads the files inside a zip or gzip archive. An inner file's name is never used as a path on disk.
// Faults are *diag.Error values with no file.
package archive

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
)

// The limits of one archive. The ratio counts only past ratioFrom, since a small file of blanks packs very well.
const (
	maxFiles  = 10_000
	maxSize   = 16 << 30
	maxRatio  = 500
	ratioFrom = 64 << 20
)

// Named reports whether a file's name is that of an archive.
func Named(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".zip" || extension == ".gz"
}

// Archive is an open zip or gzip file.
type Archive struct {
	// Names lists the inner files in the archive's order, without folders and what file browsers leave behind.
	Names []string
	// Single is true for gzip, whose one file answers to any name.
	Single bool

	open func(name string) (io.Reader, error)
}

// Open reads an archive's list of files. Its first bytes decide its kind, and its name is that of a gzip's one file.
func Open(disk *os.File, name string) (*Archive, error) {
	info, err := disk.Stat()
	if err != nil {
		return nil, err
	}
	return read(disk, info.Size(), name)
}

func read(content io.ReaderAt, size int64, name string) (*Archive, error) {
	var magic [2]byte
	_, _ = content.ReadAt(magic[:], 0) // a shorter file is no archive
	switch string(magic[:]) {
	case "PK":
		return openZip(content, size)
	case "\x1f\x8b":
		return openGzip(content, size, name)
	}
	return nil, diag.Errorf(diag.IntegrityMismatch, "it is neither a zip nor a gzip archive").
		WithHint("if it was unpacked on its way, give it the name of what it is; else ask for it again")
}

func openGzip(content io.ReaderAt, size int64, name string) (*Archive, error) {
	head, err := gzip.NewReader(io.NewSectionReader(content, 0, size))
	if err != nil {
		return nil, damaged(err)
	}
	inner := path.Base(name)
	inner = strings.TrimSuffix(inner, path.Ext(inner))
	if path.Ext(head.Name) != "" && (path.Ext(inner) == "" || Named(inner) && !Named(head.Name)) {
		inner = path.Base(cleanName(head.Name))
	}
	open := func(string) (io.Reader, error) {
		packed := io.NewSectionReader(content, 0, size)
		plain, err := gzip.NewReader(bufio.NewReaderSize(packed, 64<<10))
		return &limited{plain: plain, packed: packed}, err
	}
	return &Archive{Names: []string{inner}, Single: true, open: open}, nil
}

// limited holds a gzip to the limits as it is read, since it does not state its size.
type limited struct {
	plain  io.Reader
	packed io.Seeker
	size   uint64
}

func (l *limited) Read(p []byte) (int, error) {
	n, err := l.plain.Read(p)
	l.size += uint64(n)
	used, _ := l.packed.Seek(0, io.SeekCurrent) // this only asks for the position
	if fault := refuseLarge(l.size, used); fault != nil {
		return 0, fault
	}
	return n, err
}

func refuseLarge(size uint64, packed int64) error {
	switch {
	case size > maxSize:
		return diag.Errorf(diag.LimitExceeded, "it unpacks to more than the limit of %d GiB", maxSize>>30).
			WithHint("ask for it in several archives")
	case size > ratioFrom && size/maxRatio > uint64(packed):
		return diag.Errorf(diag.LimitExceeded, "it unpacks to more than the limit of %d times its size", maxRatio).
			WithHint("if the supplier meant to send this, ask for the files without an archive")
	}
	return nil
}

// Copy writes an inner file to out. It fails unless all of the file is there and has its checksum.
func (a *Archive) Copy(ctx context.Context, out io.Writer, name string) error {
	if Named(name) {
		return diag.Errorf(diag.LimitExceeded, "%q is an archive inside an archive, and the limit is one level", name).
			WithHint("ask for one archive, or leave it out with `ignore_inner` (--ignore-inner)").
			Offer("Leave it out", diag.Set("ignore-inner", name))
	}
	in, err := a.open(name)
	if err != nil {
		return damaged(err)
	}
	block := make([]byte, 256<<10)
	for ctx.Err() == nil {
		n, err := in.Read(block)
		if err != nil && !errors.Is(err, io.EOF) {
			return damaged(err)
		}
		if _, writeErr := out.Write(block[:n]); writeErr != nil || err != nil {
			return writeErr
		}
	}
	return ctx.Err()
}

// Unpack gives an inner file as a temporary one that has no name, and so is gone once it is closed.
func (a *Archive) Unpack(ctx context.Context, name string) (*os.File, error) {
	out, err := os.CreateTemp("", "git-jin-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(out.Name()); err == nil {
		err = a.Copy(ctx, out, name)
	}
	if err != nil {
		return nil, errors.Join(err, out.Close())
	}
	return out, nil
}

// damaged words a decoder's error. It leaves our own faults, and those of the disk, as they are.
func damaged(err error) error {
	var own *diag.Error
	var disk *fs.PathError
	if errors.As(err, &own) || errors.As(err, &disk) {
		return err
	}
	return diag.Errorf(diag.IntegrityMismatch, "the archive is damaged or cut off").WithDetail("%v", err).
		WithHint("download it again, or ask for a new one")
}
