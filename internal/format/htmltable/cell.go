package htmltable

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/format/markup"
	"github.com/git-jin/git-jin/internal/format/numfmt"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// cell collects the text that a browser would show. A nil cell takes none.
type cell struct {
	tag  html.Token
	text []byte
}

func (c *cell) endsInSpace() bool {
	return len(c.text) == 0 || c.text[len(c.text)-1] == ' ' || c.text[len(c.text)-1] == '\n'
}

func (c *cell) write(text string) {
	if c == nil {
		return
	}
	for _, b := range []byte(text) {
		switch {
		case strings.IndexByte(" \t\r\n\f\x00", b) < 0:
			c.text = append(c.text, b)
		case !c.endsInSpace():
			c.text = append(c.text, ' ')
		}
	}
}

// breakLine starts a line. Unless it is forced, it leaves no empty one.
func (c *cell) breakLine(forced bool) {
	if c == nil {
		return
	}
	c.text = bytes.TrimSuffix(c.text, []byte(" "))
	if forced || !c.endsInSpace() {
		c.text = append(c.text, '\n')
	}
}

// value is the shown text, unless Excel or LibreOffice has put the stored value beside it.
func (c *cell) value(page *reader) grid.Cell {
	shown := strings.TrimSpace(strings.ReplaceAll(string(c.text), "\u00a0", " "))
	value := markup.Text(shown)
	for _, a := range c.tag.Attr {
		stored := cmp.Or(a.Val, shown)
		switch a.Key {
		case "x:num", "sdval":
			value = markup.AsShown(markup.Number(stored, c.format(page), page.date1904), shown)
		case "x:str":
			value = markup.Text(strings.TrimPrefix(stored, "'"))
		case "x:bool":
			value = markup.Bool(stored)
		case "x:err":
			value = grid.Cell{Text: []byte(stored), Kind: grid.Error}
		}
	}
	if strings.HasSuffix(attribute(c.tag, "sdnum"), ";BOOLEAN") {
		value = markup.Bool(string(value.Text))
	}
	return markup.Computed(value, strings.TrimPrefix(attribute(c.tag, "x:fmla"), "="), true)
}

func (c *cell) format(page *reader) numfmt.Format {
	// LibreOffice writes two languages and then the code.
	parts := strings.SplitN(attribute(c.tag, "sdnum"), ";", 3)
	if len(parts) == 3 {
		return markup.ExcelFormat(parts[2])
	}
	own, isStated := formatIn(attribute(c.tag, "style"))
	if isStated {
		return own
	}
	return page.classes[attribute(c.tag, "class")]
}

func attribute(tag html.Token, name string) string {
	for _, a := range tag.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

var (
	classRule    = lazy.Regexp(`\.([\w-]+)\s*\{([^}]*)\}`)
	numberFormat = lazy.Regexp(`mso-number-format\s*:\s*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|((?:\\.|[^;\\])*))`)
	cssEscape    = lazy.Regexp(`\\(?:[0-9A-Fa-f]{4}|.)`)
)

// readClasses notes the number format of each class in a style sheet.
func readClasses(css string, classes map[string]numfmt.Format) {
	for _, rule := range classRule().FindAllStringSubmatch(css, -1) {
		format, isStated := formatIn(rule[2])
		if isStated {
			classes[rule[1]] = format
		}
	}
}

func formatIn(style string) (numfmt.Format, bool) {
	found := numberFormat().FindStringSubmatch(style)
	if found == nil {
		return numfmt.Format{}, false
	}
	code := cssEscape().ReplaceAllStringFunc(found[1]+found[2]+found[3], func(escape string) string {
		point, err := strconv.ParseUint(escape[1:], 16, 16)
		if err != nil || len(escape) < len(`\0022`) {
			return escape[1:]
		}
		return string(rune(point))
	})
	return markup.ExcelFormat(strings.TrimSpace(code)), true
}
