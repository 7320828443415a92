// Package delimited reads and writes CSV and its kin without changing a byte of
// any cell. Faults are *diag.Error values with no file, which the caller adds.
package delimited

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"math/bits"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

const (
	// MaxRecord bounds one row, in bytes.
	MaxRecord = 4 * diag.MaxText

	bufferSize = 128 << 10
	// padding follows the data in the buffer, so that it can be read a word at a time.
	padding = 8
)

// Dialect says how a text is spelled.
type Dialect struct {
	// Delimiter is a comma if empty. A first line such as `sep=;` overrides it.
	Delimiter string
	// Encoding is UTF-8 if empty. A byte order mark overrides it.
	Encoding string
	// SpaceAfterDelimiter says that spaces at the start of a field are no part of it.
	SpaceAfterDelimiter bool
	// Escape is Backslash, or empty for a text that only doubles its quotes.
	Escape string
}

// Scanner reads records that end in LF, CRLF or CR. A quote has meaning only at the
// start of a field, or after spaces there. An empty line is a record of one empty field.
type Scanner struct {
	// Fields are valid UTF-8, and hold until the next call of Scan.
	Fields [][]byte
	// Row counts records from 1, as a spreadsheet shows them.
	Row int
	// Plain is the record without its line end if it is already what AppendRecord
	// would make of Fields and none of them holds a quote. Otherwise it is nil.
	Plain []byte
	// Unended is true for a last record with no line end.
	Unended bool
	// Spaced counts the values that have a space between them and the delimiter before.
	Spaced int

	in        io.Reader
	dialect   Dialect
	legacy    bool // the encoding is no Unicode one, so U+FFFD stands for a byte that it lacks
	trusted   bool
	buf       []byte
	pos, end  int
	atEOF     bool
	lines     int // line feeds before buf
	lineEnd   int // the last one that looseField has found in this record
	unescaped []byte
	err       error
}

var sepLine = lazy.Regexp(`^(?i)"?sep=([^\r\n"])"?(?:\r\n|\r|\n)`)

// NewScanner starts to read r.
func NewScanner(r io.Reader, dialect Dialect) (*Scanner, error) {
	return newScanner(r, dialect, bufferSize)
}

func newScanner(r io.Reader, dialect Dialect, size int) (*Scanner, error) {
	dialect.Delimiter = cmp.Or(dialect.Delimiter, ",")
	if strings.ContainsAny(dialect.Delimiter, "\"\r\n") {
		return nil, diag.Errorf(diag.ContractInvalid, "%q cannot be a delimiter", dialect.Delimiter).WithHint(`use one such as ";" or "\t"`)
	}
	s := &Scanner{dialect: dialect, buf: make([]byte, size+padding)}
	var decoder transform.Transformer = transform.Nop // UTF-8 is checked record by record, which gives a fault its line
	if dialect.Encoding != "" {
		encoding, err := htmlindex.Get(dialect.Encoding)
		if err != nil {
			return nil, diag.Errorf(diag.ContractInvalid, "unknown encoding %q", dialect.Encoding).WithHint("use a name such as windows-1252 or utf-16le")
		}
		if encoding != unicode.UTF8 {
			name, _ := htmlindex.Name(encoding)
			decoder, s.legacy = encoding.NewDecoder(), !strings.HasPrefix(name, "utf")
		}
	}
	s.in = transform.NewReader(bufio.NewReaderSize(r, size), unicode.BOMOverride(decoder))
	if err := s.fill(); err != nil {
		return nil, err
	}
	if m := sepLine().FindSubmatch(s.buf[:s.end]); m != nil {
		s.dialect.Delimiter, s.pos = string(m[1]), len(m[0])
	}
	return s, nil
}

// Reread starts to read records that AppendRecord wrote. It takes every byte as it is.
func Reread(r io.Reader) *Scanner {
	s := &Scanner{in: r, dialect: Dialect{Delimiter: ","}, trusted: true, buf: make([]byte, bufferSize+padding)}
	s.err = s.fill()
	return s
}

// Delimiter is the one in use.
func (s *Scanner) Delimiter() string { return s.dialect.Delimiter }

// Err is the fault that made Scan return false, or nil at the end of the text.
func (s *Scanner) Err() error { return s.err }

// Scan moves to the next record.
func (s *Scanner) Scan() bool {
	for s.err == nil {
		const dosEnd = "\x1a"
		if rest := s.buf[s.pos:s.end]; s.atEOF && (len(rest) == 0 || string(rest) == dosEnd) {
			return false
		}
		next, err := s.record()
		if next == 0 && err == nil {
			s.err = s.fill()
			continue
		}
		// Bytes that are no text explain any other fault.
		s.err = cmp.Or(s.checkText(next), err)
		if s.err == nil {
			s.pos = next
			s.Row++
			return true
		}
	}
	return false
}

// fill keeps the unfinished record, which is then parsed anew, and reads on.
func (s *Scanner) fill() error {
	kept := s.buf[s.pos:s.end]
	if len(kept) >= MaxRecord {
		return s.fault(diag.LimitExceeded, "is longer than %d MiB", MaxRecord>>20).WithHint("check that this is a CSV file")
	}
	s.lines += bytes.Count(s.buf[:s.pos], []byte{'\n'})
	if size := len(s.buf) - padding; len(kept) > size/2 {
		s.buf = make([]byte, min(2*size, MaxRecord)+padding)
	}
	s.pos, s.end = 0, copy(s.buf, kept)
	for s.end < len(s.buf)-padding && !s.atEOF {
		n, err := s.in.Read(s.buf[s.end : len(s.buf)-padding])
		s.end += n
		s.atEOF = err == io.EOF
		if err != nil && !s.atEOF {
			return err
		}
	}
	s.buf[s.end] = '\n' // stops every search
	return nil
}

// record parses the record at pos. It returns where it or its fault ends, or 0 if it needs more text.
func (s *Scanner) record() (int, error) {
	buf, delimiter := s.buf, s.dialect.Delimiter
	fields, plain := s.Fields[:0], delimiter == ","
	s.unescaped, s.lineEnd, s.Spaced = s.unescaped[:0], -1, 0
	escapes := s.dialect.Escape != ""
	quotes := 0 // around fields
	for i := s.pos; ; i += len(delimiter) {
		start := i
		var field []byte
		switch {
		case buf[i] == ' ' || escapes:
			field, i = s.looseField(i)
			plain = plain && len(field) == i-start
			if buf[start] == ' ' && len(fields) > 0 && len(field) > 0 {
				s.Spaced++
			}
		case buf[i] == '"':
			field, i = s.quoted(i, s.end)
			plain = plain && len(field)+len(`""`) == i-start && needsQuotes(field)
			quotes += len(`""`)
		case len(delimiter) > 1:
			i = s.fieldEnd(i)
			field = buf[start:i:i]
		default:
			i = nextStop(buf, i, delimiter[0])
			field = buf[start:i:i]
		}
		if len(field) > diag.MaxText || len(fields) == diag.MaxColumns {
			return min(i, s.end), s.tooLarge(len(field))
		}
		if i+len(delimiter) >= s.end && !s.atEOF {
			return 0, nil
		}
		if i > s.end {
			return s.end, s.unclosedQuote()
		}
		fields = append(fields, field)
		if c := buf[i]; c == '\n' || c == '\r' {
			return s.finish(fields, i, plain && bytes.Count(buf[s.pos:i], []byte{'"'}) == quotes), nil
		} else if c != delimiter[0] || len(delimiter) > 1 && !s.delimiterAt(i) {
			return s.textAfterQuote(i)
		}
	}
}

func (s *Scanner) finish(fields [][]byte, lineEnd int, plain bool) int {
	s.Fields, s.Plain, s.Unended = fields, nil, lineEnd == s.end
	if plain {
		s.Plain = s.buf[s.pos:lineEnd]
	}
	if s.buf[lineEnd] == '\r' && s.buf[lineEnd+1] == '\n' {
		lineEnd++
	}
	return min(lineEnd+1, s.end)
}

func (s *Scanner) delimiterAt(i int) bool {
	end := i + len(s.dialect.Delimiter)
	return end <= s.end && string(s.buf[i:end]) == s.dialect.Delimiter
}

// quoted reads the field whose opening quote is at open. With no closing quote before end, next is past end.
func (s *Scanner) quoted(open, end int) (field []byte, next int) {
	mark, from := len(s.unescaped), open+1
	for {
		n := bytes.IndexByte(s.buf[from:end], '"')
		if n < 0 {
			return s.buf[open+1 : end], end + 1
		}
		next = from + n + 1
		if s.buf[next] != '"' {
			break
		}
		s.unescaped = append(s.unescaped, s.buf[from:next]...)
		from = next + 1
	}
	field = s.buf[from : next-1]
	if len(s.unescaped) > mark {
		s.unescaped = append(s.unescaped, field...)
		field = s.unescaped[mark:]
	}
	return field[:len(field):len(field)], s.skipSpaces(next)
}

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// matches marks the bytes of word that equal c. Only its lowest mark is sure.
func matches(word uint64, c byte) uint64 {
	x := word ^ lowBits*uint64(c)
	return (x - lowBits) &^ x & highBits
}

// nextStop finds the first delimiter or line end from i on, eight bytes at a time.
func nextStop(buf []byte, i int, delimiter byte) int {
	for ; ; i += 8 {
		word := binary.LittleEndian.Uint64(buf[i:])
		if found := matches(word, delimiter) | matches(word, '\n') | matches(word, '\r'); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
}
