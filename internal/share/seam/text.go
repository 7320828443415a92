package seam

import (
	"bufio"
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/format/delimited"
	"github.com/git-jin/git-jin/internal/sys/duck"
)

// textWriter deals sorted rows, each led by its file's value, out to the files of one write.
// A failed write shows when its file is closed.
type textWriter struct {
	write  *write
	format string
	objects
	// outputs starts with the open file, if there is one.
	outputs []*output
	file    *os.File
	out     *bufio.Writer
	rows    int64
	line    []byte
}

func newTextWriter(s *write, outputs []*output) *textWriter {
	return &textWriter{
		write: s, format: path.Ext(s.Endpoint), objects: newObjects(s.table.Columns),
		outputs: outputs, out: bufio.NewWriterSize(nil, 1<<16),
	}
}

// objects spells a table's rows as JSON objects.
type objects struct {
	columns []duck.Column
	// keys are the columns' names as JSON, each with its colon.
	keys [][]byte
}

func newObjects(columns []duck.Column) objects {
	o := objects{columns: columns}
	for _, c := range columns {
		name, _ := json.Marshal(c.Name) // a string always encodes
		o.keys = append(o.keys, append(name, ':'))
	}
	return o
}

// append adds one row to a line, with no line break.
func (o objects) append(line []byte, values []json.RawMessage) ([]byte, error) {
	line = append(line, '{')
	for i, value := range values {
		if o.columns[i].Type == "JSON" { // it keeps its own line breaks
			var compact bytes.Buffer
			if err := json.Compact(&compact, value); err != nil {
				return nil, err
			}
			value = compact.Bytes()
		}
		line = append(append(append(line, o.keys[i]...), value...), ',')
	}
	line[len(line)-1] = '}'
	return line, nil
}

// turnTo finishes each file before the one with a value, empty days among them.
func (w *textWriter) turnTo(value string) error {
	for len(w.outputs) > 0 {
		if err := w.open(); err != nil || w.outputs[0].value == value {
			w.rows++
			return err
		}
		if err := w.close(); err != nil {
			return err
		}
	}
	return fmt.Errorf("the rows of %s changed while they were read", w.write.Model)
}

func (w *textWriter) finish() (err error) {
	for len(w.outputs) > 0 && err == nil {
		if err = w.open(); err == nil {
			err = w.close()
		}
	}
	return err
}

func (w *textWriter) open() (err error) {
	if w.file != nil {
		return nil
	}
	if w.file, err = os.Create(w.outputs[0].staged); err != nil {
		return err
	}
	w.out.Reset(w.file)
	w.rows = 0
	if w.format == ".csv" {
		var names [][]byte
		for _, c := range w.columns {
			names = append(names, []byte(c.Name))
		}
		_, err = w.out.Write(append(delimited.AppendRecord(nil, names), '\n'))
	}
	return err
}

func (w *textWriter) close() error {
	if w.format == ".json" && w.rows == 0 {
		_, _ = w.out.WriteString("[]\n")
	} else if w.format == ".json" {
		_, _ = w.out.WriteString("\n]\n")
	}
	err := errors.Join(w.out.Flush(), w.file.Close())
	w.file, w.outputs = nil, w.outputs[1:]
	return err
}

// csvRow tells empty text, in quotes, from NULL.
func (w *textWriter) csvRow(cells []sql.NullString) error {
	if err := w.turnTo(cells[0].String); err != nil {
		return err
	}
	w.line = w.line[:0]
	for _, cell := range cells[1:] {
		if cell.Valid && cell.String == "" {
			w.line = append(w.line, `""`...)
		}
		w.line = append(delimited.AppendField(w.line, []byte(cell.String)), ',')
	}
	w.line[len(w.line)-1] = '\n'
	_, err := w.out.Write(w.line)
	return err
}

func (w *textWriter) jsonRow(values []json.RawMessage) error {
	if err := w.turnTo(plain(values[0])); err != nil {
		return err
	}
	values = values[1:]
	var err error
	if w.line, err = w.append(w.line[:0], values); err != nil {
		return err
	}
	if o := w.outputs[0]; w.write.isMemo() || w.write.isIndex() {
		o.records = append(o.records, slices.Clone(w.line))
	}
	switch {
	case w.format == ".md":
		w.line = w.memo(values)
	case w.format == ".jsonl":
		w.line = append(w.line, '\n')
	case w.rows == 1:
		_, _ = w.out.WriteString("[\n")
	default:
		_, _ = w.out.WriteString(",\n")
	}
	_, err = w.out.Write(w.line)
	return err
}

// memo has the column body as its text, under front matter with the other columns. JSON values are YAML too.
func (w *textWriter) memo(values []json.RawMessage) []byte {
	text, body := []byte("---\n"), ""
	for i, value := range values {
		if strings.EqualFold(w.columns[i].Name, "body") {
			body = "\n" + strings.TrimRight(plain(value), "\n") + "\n"
		} else {
			text = fmt.Appendf(text, "%s %s\n", w.keys[i], value)
		}
	}
	return append(text, "---\n"+body...)
}

// plain is a JSON string's text, or else the value as it is spelt.
func plain(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
