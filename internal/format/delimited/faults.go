package delimited

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/git-jin/git-jin/internal/sys/diag"
)

// Usual holds the delimiters that exports commonly have.
const Usual = ",;\t|"

// The fields in which a person names a text's delimiter and its encoding.
var (
	DelimiterField = diag.Option{Key: "delimiter", Prompt: "Mark", Picks: []diag.Pick{
		{Value: ",", Label: "Comma"}, {Value: ";", Label: "Semicolon"}, {Value: "\t", Label: "Tab"},
		{Value: "|", Label: "Vertical bar"},
	}}
	EncodingField = diag.Option{Key: "encoding", Prompt: "Encoding", Picks: []diag.Pick{
		{Value: "windows-1252", Label: "Western European (windows-1252)"},
		{Value: "windows-1250", Label: "Central European (windows-1250)"},
		{Value: "windows-1251", Label: "Cyrillic (windows-1251)"},
		{Value: "macintosh", Label: "Older Mac (macintosh)"},
		{Value: "shift_jis", Label: "Japanese (shift_jis)"},
		{Value: "gb18030", Label: "Chinese (gb18030)"},
		{Value: "utf-16le", Label: "Unicode text (utf-16le)"},
		{Value: "utf-8", Label: "Unicode (utf-8)"},
	}}
)

// AskEncoding asks in which encoding a text was saved.
func AskEncoding(fault *diag.Error) *diag.Error {
	return fault.Ask("In which encoding was this file saved? The next step shows its rows, to check the letters.").
		Offer("A usual one", EncodingField).
		Offer("Another", diag.Fill("encoding", "Its name, as the supplier gives it"))
}

// AskDelimiter gives the next step for a text that seems to have another delimiter.
func AskDelimiter(fault *diag.Error, delimiter string) *diag.Error {
	return fault.WithHint("set `delimiter: %q` in the contract, or pin the file with --delimiter", delimiter).
		Ask("Does %q stand between the cells?", delimiter).
		Offer("Yes", diag.Set("delimiter", delimiter))
}

// fault is about the record that is being read.
func (s *Scanner) fault(t diag.Type, format string, args ...any) *diag.Error {
	e := diag.Errorf(t, "row %d %s", s.Row+1, fmt.Sprintf(format, args...))
	e.Row = s.Row + 1
	return e
}

func (s *Scanner) tooLarge(fieldSize int) error {
	if fieldSize > diag.MaxText {
		return s.fault(diag.LimitExceeded, "has a cell of more than %d MiB", diag.MaxText>>20).WithHint("look in that row for a quote that is never closed")
	}
	return s.fault(diag.LimitExceeded, "has more than %s columns", diag.Number(diag.MaxColumns)).WithHint("check the delimiter and the line ends")
}

func (s *Scanner) unclosedQuote() error {
	return s.fault(diag.IntegrityMismatch, "opens a quote that is never closed").
		WithHint(`the file is cut short, or a quote inside a cell is not doubled (""); ask for a new export`)
}

func (s *Scanner) textAfterQuote(at int) (int, error) {
	if c := s.buf[at : at+1]; strings.Contains(Usual, string(c)) {
		fault := s.fault(diag.SchemaMismatch, "has %q after a quoted cell, but the delimiter is %q",
			c, s.dialect.Delimiter)
		return at + 1, AskDelimiter(fault, string(c))
	}
	if s.dialect.Escape == "" && bytes.Contains(s.buf[s.pos:at], []byte(`\"`)) {
		return at, s.fault(diag.IntegrityMismatch, `has text after a closing quote, and seems to write \" for a quote`).
			WithHint("if the whole file does, set `escape: backslash` in the contract; else ask for a new export")
	}
	end := at
	if s.buf[at] == 0 {
		end++
	}
	return end, s.fault(diag.IntegrityMismatch, "has text after a closing quote").
		WithHint(`a quote inside a quoted cell must be doubled (""), and each must be closed; ask for a new export`)
}

// checkText refuses a record, which ends at end, whose bytes are not text.
func (s *Scanner) checkText(end int) error {
	record := s.buf[s.pos:end]
	if s.trusted || bytes.IndexByte(record, 0) < 0 && utf8.Valid(record) && (!s.legacy || !bytes.ContainsRune(record, utf8.RuneError)) {
		return nil
	}
	if s.Row == 0 && (bytes.HasPrefix(record, []byte("PK\x03\x04")) || bytes.HasPrefix(record, []byte("\xd0\xcf\x11\xe0"))) {
		return diag.Errorf(diag.IntegrityMismatch, "it is a workbook or an archive, not text").WithHint("save it as .xlsx or as CSV, under a name that ends so")
	}
	for i := 0; i < len(record) && (s.atEOF || utf8.FullRune(s.buf[s.pos+i:s.end])); {
		r, size := utf8.DecodeRune(record[i:])
		if r == 0 || r == utf8.RuneError && (size == 1 || s.legacy) {
			return s.badByte(s.pos + i)
		}
		i += size
	}
	return nil
}

func (s *Scanner) badByte(at int) error {
	line := max(s.Row, s.lines+bytes.Count(s.buf[:at], []byte{'\n'})) + 1
	e := diag.Errorf(diag.SchemaMismatch, "line %d is not valid %s", line, cmp.Or(s.dialect.Encoding, "UTF-8")).
		WithHint("ask the supplier for the file's encoding, and name it with `--encoding NAME`, " +
			"which shows a decoded line to check, or with `encoding:` in the contract")
	e = AskEncoding(e)
	if s.buf[at] == 0 {
		e = diag.Errorf(diag.IntegrityMismatch, "line %d holds a NUL byte", line).
			WithHint("if the file is UTF-16, pin it with `--encoding utf-16le`; else it is damaged or not text, so ask for a new export").
			Offer("It is Unicode text (UTF-16)", diag.Set("encoding", "utf-16le"))
	}
	e.Row = s.Row + 1
	return e
}
