package format

import (
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// wrapped reads the rows of a document such as {"data": [...]}.
func (r *jsonReader) wrapped(in io.Reader, rowsIn string) error {
	r.decoder = boundedDecoder(in)
	if r.decoder.PeekKind() == '[' {
		return noRowsIn(rowsIn).WithHint("it is a plain array, so pin it with `--rows-in .`").
			Offer("Read the array as the rows", diag.Set("rows-in", "."))
	}
	found := false
	err := eachArray(r.decoder, "", func(path string) error {
		if path != rowsIn {
			return nil
		}
		found = true
		for r.decoder.PeekKind() != ']' {
			r.row.Number++
			if err := r.object(); err != nil {
				return err
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case !found:
		return noRowsIn(rowsIn).WithHint("name the array that holds the rows with `rows_in`, or with --rows-in").
			Offer("The rows are under another key", diag.Fill("rows-in", "Key"))
	case r.decoder.PeekKind() != 0:
		return diag.Errorf(diag.SchemaMismatch, "a second JSON document follows the one with the rows").
			WithHint("pin each document as a member of a series, or ask for one export")
	}
	return r.end()
}

func noRowsIn(rowsIn string) *diag.Error {
	return diag.Errorf(diag.SchemaMismatch, "it has no array %q, where the contract says that its rows are", rowsIn)
}

// eachArray consumes a value. It calls visit inside each array that only objects lead to, and skips what visit leaves.
func eachArray(decoder *jsontext.Decoder, path string, visit func(path string) error) error {
	const deepest = 8
	kind := decoder.PeekKind()
	if kind != '[' && kind != '{' || decoder.StackDepth() == deepest {
		return decoder.SkipValue()
	}
	_, err := decoder.ReadToken()
	if err == nil && kind == '[' {
		err = visit(strings.TrimPrefix(path, "."))
		for err == nil && decoder.PeekKind() != ']' {
			err = decoder.SkipValue()
		}
	}
	for err == nil && kind == '{' && decoder.PeekKind() != '}' {
		var key jsontext.Token
		if key, err = decoder.ReadToken(); err == nil {
			err = eachArray(decoder, path+"."+key.String(), visit)
		}
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

// FindRows proposes `rows_in` for a JSON document that is one object around an array of rows. For any other file it is "".
func FindRows(records Records) (string, error) {
	f, isJSON := records.(jsonFile)
	if !isJSON || f.lines {
		return "", nil
	}
	in, err := f.text()
	if err != nil {
		return "", err
	}
	decoder := boundedDecoder(in)
	if decoder.PeekKind() != '{' {
		return "", nil
	}
	var arrays []string
	err = eachArray(decoder, "", func(path string) error {
		kind := decoder.PeekKind()
		if kind == '{' || kind == '[' || kind == ']' && path == "data" {
			arrays = append(arrays, path)
		}
		return nil
	})
	// Reading the file reports a fault in it, and objects that follow each other are the rows themselves.
	isOneObject := err == nil && decoder.PeekKind() == 0
	switch {
	case !isOneObject || len(arrays) == 0:
		return "", nil
	case len(arrays) == 1:
		return arrays[0], nil
	}
	return "", diag.Errorf(diag.SchemaMismatch, "it has %d arrays that could be the rows: %s", len(arrays), ui.Some(arrays, 10)).
		WithHint("name one, as in `--rows-in %s`; `--rows-in .` reads the document as one row", ui.Shell(arrays[0])).
		Ask("Which part of the document holds the rows?").
		Offer("One of its arrays", diag.Among("rows-in", "Array", arrays...)).
		Offer("The whole document is one row", diag.Set("rows-in", "."))
}
