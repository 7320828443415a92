package snapshot

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/git-jin/git-jin/internal/sys/diag"
)

// mostFaults is where Verify stops, since a folder that lacks all its tiles has only one thing wrong.
const mostFaults = 20

// Verify reads a manifest and each tile that it lists, and holds the tile to its hash, size, rows and keys.
// It looks at no other file.
func Verify(ctx context.Context, file string) (*Manifest, error) {
	m, err := Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, diag.Errorf(diag.InputMissing, "there is no %s", file).
			WithHint("name a snapshot's folder, or the manifest in it")
	} else if err != nil {
		return nil, err
	}
	reader := newRowReader(m)
	var faults diag.List
	for _, tile := range m.Tiles {
		err := reader.verify(ctx, filepath.Join(filepath.Dir(file), filepath.FromSlash(tile.Path)), tile)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		faults.Add(err)
		if len(faults) == mostFaults {
			break
		}
	}
	return m, faults.Err()
}

// rowReader reads the tiles of one manifest, with memory for one row.
type rowReader struct {
	manifest   *Manifest
	keyColumns []int
	buffer     []byte
	line       bytes.Buffer
	decoder    *jsontext.Decoder
	name       []byte
	values     []json.RawMessage
}

func newRowReader(m *Manifest) *rowReader {
	r := &rowReader{manifest: m, keyColumns: m.keyColumns(), buffer: make([]byte, 1<<16)}
	r.decoder = jsontext.NewDecoder(&r.line)
	r.values = make([]json.RawMessage, len(m.Columns))
	return r
}

func (r *rowReader) verify(ctx context.Context, file string, tile Tile) error {
	in, err := openFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return diag.Errorf(diag.InputMissing, "tile %d is missing: there is no %s", tile.Number, file).WithHint(copyAgain)
	} else if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	name := fmt.Sprintf("tile %d, %s,", tile.Number, file)
	if info.Size() != tile.Bytes {
		e := mismatch("%s has %s, but the manifest says %s", name, diag.Count(info.Size(), "byte"), diag.Number(tile.Bytes))
		if info.Size() == tile.Bytes+tile.Rows {
			e.WithHint("its line endings may have been converted; in git, mark the folder `-text` in .gitattributes")
		}
		return e
	}
	hash := sha256.New()
	ofRows := r.verifyRows(ctx, io.TeeReader(in, hash), name, tile)
	if _, err := io.Copy(hash, in); err != nil { // a fault in the rows leaves some unread
		return err
	}
	found := hex.EncodeToString(hash.Sum(nil))
	if found != tile.SHA256 {
		return mismatch("%s does not match its manifest", name).
			WithDetail("listed  %.8s…", tile.SHA256).WithDetail("found   %.8s…", found)
	}
	return ofRows
}

func (r *rowReader) verifyRows(ctx context.Context, in io.Reader, name string, tile Tile) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(r.buffer, diag.MaxText)
	var rows int64
	for lines.Scan() {
		rows++
		switch {
		case rows%4096 == 0 && ctx.Err() != nil:
			return ctx.Err()
		case !r.decode(lines.Bytes()):
			return mismatch("%s has a line %d that is no JSON object of the manifest's columns", name, rows)
		case rows == 1 && tile.Range != nil && !r.hasKey(tile.Range.FirstKey):
			return mismatch("%s does not start at the first_key of its range", name)
		case rows == tile.Rows && !r.hasKey(tile.Range.LastKey):
			return mismatch("%s does not end at the last_key of its range", name)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return diag.Errorf(diag.LimitExceeded, "tile %d has a row of more than %d MiB", tile.Number, diag.MaxText>>20).
			WithHint("shorten its values in the model")
	case err != nil:
		return err
	case rows != tile.Rows:
		return mismatch("%s has %s, but the manifest says %s", name, diag.Count(rows, "row"), diag.Number(tile.Rows))
	}
	return nil
}

// decode fills in values, and reports whether the line is an object with just the columns, in their order.
func (r *rowReader) decode(line []byte) bool {
	r.line.Reset()
	r.line.Write(line)
	r.decoder.Reset(&r.line, jsontext.AllowDuplicateNames(true)) // a cell of JSON may have them
	if !r.skip('{') {
		return false
	}
	for i, column := range r.manifest.Columns {
		name, err := r.decoder.ReadValue()
		if err == nil {
			r.name, err = jsontext.AppendUnquote(r.name[:0], name)
		}
		if err != nil || string(r.name) != column.Name {
			return false
		}
		value, err := r.decoder.ReadValue()
		if err != nil {
			return false
		}
		r.values[i] = append(r.values[i][:0], value...)
	}
	return r.skip('}') && len(bytes.TrimSpace(r.decoder.UnreadBuffer())) == 0
}

func (r *rowReader) skip(kind jsontext.Kind) bool {
	token, err := r.decoder.ReadToken()
	return err == nil && token.Kind() == kind
}

// hasKey compares a number by its digits, and a text however it is escaped.
func (r *rowReader) hasKey(key Key) bool {
	return slices.EqualFunc(keyOf(nil, r.values, r.keyColumns), key, func(a, b json.RawMessage) bool {
		textA, errA := jsontext.AppendUnquote(nil, a)
		textB, errB := jsontext.AppendUnquote(nil, b)
		return bytes.Equal(a, b) || errA == nil && errB == nil && bytes.Equal(textA, textB)
	})
}
