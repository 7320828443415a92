package xlsx

import (
	"bufio"
	"bytes"
	"io"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// meter counts inflated bytes for Workbook.Progress. A nil meter counts nothing.
type meter struct {
	report      func(done, total int64)
	done, total int64
}

func (m *meter) add(n int) {
	if m != nil && m.report != nil {
		m.done += int64(n)
		m.report(m.done, m.total)
	}
}

// inflater words the faults of unpacking a part.
type inflater struct {
	part io.Reader
	name string
}

func (r inflater) Read(p []byte) (int, error) {
	n, err := r.part.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a reader returns io.EOF itself
		err = unpackFault(r.name, err)
	}
	return n, err
}

var declaredEncoding = lazy.Regexp(`^<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)

// asUTF8 decodes a part by XML's rule: its first bytes, then its declaration.
func asUTF8(part io.Reader) io.Reader {
	r := bufio.NewReaderSize(part, 128)
	head, _ := r.Peek(128) // an AheadReader repeats its error on the next read
	switch string(head[:min(2, len(head))]) {
	case "\xff\xfe", "<\x00":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(r)
	case "\xfe\xff", "\x00<":
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(r)
	}
	// What can be read this far in single bytes is not UTF-16, whatever it declares.
	if m := declaredEncoding().FindSubmatch(head); m != nil && !bytes.HasPrefix(bytes.ToLower(m[1]), []byte("u")) {
		if e, err := htmlindex.Get(string(m[1])); err == nil {
			return e.NewDecoder().Reader(r)
		}
	}
	return r
}
