package markup

import (
	"bytes"
	"cmp"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

var declaration = lazy.Regexp(`(?i)(?:<meta\s[^>]*charset|<\?xml\s[^>]*encoding)\s*=\s*["']?([\w:.-]+)`)

// ReadText reads markup as UTF-8. Its encoding is that of its byte order mark, or
// else the stated one, or else the one that it declares, or else UTF-8.
func ReadText(content io.ReaderAt, size int64, stated string) ([]byte, error) {
	if size > MaxBytes {
		return nil, PastLimit(MaxBytes, "bytes")
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(io.NewSectionReader(content, 0, size), data); err != nil {
		return nil, err
	}
	name := encodingOf(data, stated)
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return nil, diag.Errorf(diag.SchemaMismatch, "the file declares the unknown encoding %.40q", name).
			WithHint("pin it with --encoding and a name such as windows-1252").
			Offer("Read it in another encoding", diag.Fill("encoding", "Its name").Proposing("windows-1252"))
	}
	canonical, _ := htmlindex.Name(encoding)
	valid := utf8.Valid(data)
	if canonical != "utf-8" {
		data, err = encoding.NewDecoder().Bytes(data)
		valid = err == nil && !bytes.Contains(data, []byte("\ufffd"))
	}
	if !valid {
		return nil, diag.Errorf(diag.SchemaMismatch, "the file is not valid %s", name).
			WithHint("state its `encoding`, such as windows-1252, or pin it with --encoding").
			Offer("Read it in another encoding", diag.Fill("encoding", "Its name").Proposing("windows-1252"))
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

func encodingOf(data []byte, stated string) string {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return "utf-16le"
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return "utf-16be"
	case bytes.HasPrefix(data, []byte("\ufeff")):
		return "utf-8"
	}
	found := declaration().FindSubmatch(data[:min(len(data), 16<<10)])
	if found == nil {
		return cmp.Or(stated, "utf-8")
	}
	declared := strings.ToLower(string(found[1]))
	// A declaration that can be read as ASCII is not in UTF-16, whatever it says.
	if strings.HasPrefix(declared, "utf-16") || declared == "unicode" {
		declared = "utf-8"
	}
	return cmp.Or(stated, declared)
}
