package xlsxout

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/xuri/excelize/v2"

	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// A workbook spells a character that XML lacks as _xHHHH_. excelize replaces such a character with U+FFFD, and
// escapes the spelling if it is given that. So it is given the spelling with standIn for each underscore, and the
// archive puts the underscores in.
const standIn = '\x7f'

// escapeLike matches text that a reader could take for the start of such a spelling.
var escapeLike = lazy.Regexp(`_(x[0-9A-Fa-f]{4})`)

func needsEscape(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' || r == standIn || r == 0xFFFE || r == 0xFFFF
}

func escaped(text string) string {
	if !strings.Contains(text, "_x") && !strings.ContainsFunc(text, needsEscape) {
		return text
	}
	var out strings.Builder
	for i, r := range text {
		if needsEscape(r) || r == '_' && startsEscape(text[i+1:]) {
			fmt.Fprintf(&out, "%cx%04X%c", standIn, r, standIn)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// startsEscape reports whether an underscore before rest must be escaped. LibreOffice also decodes fewer than four
// digits.
func startsEscape(rest string) bool {
	return len(rest) > 1 && rest[0] == 'x' && strings.ContainsRune("0123456789abcdefABCDEF", rune(rest[1]))
}

type archive struct{ *zip.Writer }

func newArchive(w io.Writer) excelize.ZipWriter {
	out := zip.NewWriter(w)
	out.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.DefaultCompression)
	})
	return archive{out}
}

func (a archive) Create(name string) (io.Writer, error) {
	part, err := a.Writer.Create(name)
	if err != nil || !strings.HasPrefix(name, "xl/worksheets/") {
		return part, err
	}
	return underscorer{part}, nil
}

type underscorer struct{ to io.Writer }

func (u underscorer) Write(p []byte) (int, error) {
	if bytes.IndexByte(p, standIn) >= 0 {
		p = bytes.ReplaceAll(p, []byte{standIn}, []byte{'_'})
	}
	return u.to.Write(p)
}
