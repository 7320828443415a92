package snapshot

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"hash"
	"io"
	"os"
	"path/filepath"

	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// Writer deals rows, which come in their order, out to the tiles of a new folder.
type Writer struct {
	dir        string
	manifest   Manifest
	keyColumns []int
	// keyBytes is the size of the finished tiles' keys.
	keyBytes int

	// file is nil between two tiles.
	file *os.File
	tile Tile
	hash hash.Hash
	out  *bufio.Writer
}

// NewWriter starts a snapshot in dir. Each column of the order must be among the columns. Close the Writer.
func NewWriter(dir string, d Declaration) (*Writer, error) {
	w := &Writer{
		dir:        dir,
		manifest:   Manifest{SchemaVersion: schemaVersion, Kind: kind, Format: tileFormat, Declaration: d},
		keyColumns: d.keyColumns(),
		hash:       sha256.New(),
		out:        bufio.NewWriterSize(nil, 1<<16),
	}
	return w, os.MkdirAll(filepath.Join(dir, rule.SnapshotTiles), 0o777)
}

// Add writes the next row, given both as a line of JSON with its line end and as the values in it.
func (w *Writer) Add(line []byte, values []json.RawMessage) error {
	w.manifest.Rows++
	if w.file == nil {
		if err := w.startTile(); err != nil {
			return err
		}
		w.tile.Range = &Range{FirstRow: w.manifest.Rows, FirstKey: keyOf(nil, values, w.keyColumns)}
	}
	w.tile.Rows++
	w.tile.Bytes += int64(len(line))
	w.tile.Range.LastRow = w.manifest.Rows
	w.tile.Range.LastKey = keyOf(w.tile.Range.LastKey, values, w.keyColumns)
	if _, err := w.out.Write(line); err != nil || w.tile.Rows < w.manifest.RowsPerTile {
		return err
	}
	for i := range w.keyColumns {
		w.keyBytes += len(w.tile.Range.FirstKey[i]) + len(w.tile.Range.LastKey[i])
	}
	if w.keyBytes > diag.MaxText {
		return manifestTooLarge()
	}
	return w.finishTile()
}

func manifestTooLarge() error {
	return diag.Errorf(diag.LimitExceeded, "the manifest would be larger than %d MiB", diag.MaxText>>20).
		WithHint("it holds two keys for each tile; order by shorter values, or raise rows_per_tile")
}

func (w *Writer) startTile() (err error) {
	w.file, err = os.Create(filepath.Join(w.dir, "unfinished"))
	w.tile = Tile{Number: len(w.manifest.Tiles) + 1}
	w.hash.Reset()
	w.out.Reset(io.MultiWriter(w.file, w.hash))
	return err
}

func (w *Writer) finishTile() error {
	unfinished := w.file.Name()
	if err := errors.Join(w.out.Flush(), w.Close()); err != nil {
		return err
	}
	w.tile.SHA256 = hex.EncodeToString(w.hash.Sum(nil))
	w.tile.Path = tilePath(w.tile.Number, w.tile.SHA256)
	w.manifest.Tiles = append(w.manifest.Tiles, w.tile)
	return os.Rename(unfinished, filepath.Join(w.dir, filepath.FromSlash(w.tile.Path)))
}

// Finish writes the last tile and the manifest, and returns the manifest's file.
func (w *Writer) Finish() (string, error) {
	if w.manifest.Rows == 0 {
		if err := w.startTile(); err != nil {
			return "", err
		}
	}
	if w.file != nil {
		if err := w.finishTile(); err != nil {
			return "", err
		}
	}
	w.manifest.ID = w.manifest.identify()
	content, err := w.manifest.encode()
	if err != nil {
		return "", err
	}
	if len(content) > diag.MaxText {
		return "", manifestTooLarge()
	}
	file := filepath.Join(w.dir, rule.SnapshotManifest)
	return file, os.WriteFile(file, content, 0o666)
}

// Close lets go of the tile that is being written, if there is one.
func (w *Writer) Close() error {
	file := w.file
	if file == nil {
		return nil
	}
	w.file = nil
	return file.Close()
}
