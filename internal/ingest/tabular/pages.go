package tabular

import (
	"bytes"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// mostTitles bounds the titles that are remembered, and the rows that wait to prove to be one.
const mostTitles = 50

var (
	pageNumber = lazy.Regexp(`(?i)\b(page|seite|p[aá]gina|side|sida|sivu|strona|strana|blatt|pag\.|p\.)[ :]*[0-9]+` +
		`( ?(of|von|de|sur|di|van|av|af|z|/) ?[0-9]+)?|^- ?[0-9]+ ?-$`)
	pageOfPages = lazy.Regexp(`^\pL+\.?[ :]*[0-9]+ ?(\pL+|/) ?[0-9]+$`)
)

// pages leaves out what a printed report repeats on each page: its titles, its header and the page's number.
// A row that only looks like a title or a page number is data, unless the header follows it.
type pages struct {
	// titles has the rows above the header's last, as spell gives them, and leads their first values.
	titles, leads map[string]bool
	// header is the last row of the header. It is empty where a row of data could be the same.
	header line
	width  int
	// waiting are the rows that may be titles or page numbers.
	waiting []waitingRow
	// turned is true once the header has come again.
	turned bool

	// data is given all other rows, and again is told of each header that is left out.
	data  func(*grid.Row) error
	again func(*grid.Row)
}

type waitingRow struct {
	row          grid.Row
	isPageNumber bool
}

// spell is a row's values without any page number.
func spell(l line) string {
	var values []string
	for _, text := range l.cells {
		values = append(values, strings.Fields(pageNumber().ReplaceAllString(text, ""))...)
	}
	return strings.Join(values, " ")
}

func (p *pages) addTitle(l line) {
	if l.filled == 0 || len(p.titles) == mostTitles {
		return
	}
	if p.titles == nil {
		p.titles, p.leads = map[string]bool{}, map[string]bool{}
	}
	p.titles[spell(l)] = true
	p.leads[l.cell(l.start())] = true
}

// start takes the rows of the header. With one column, a value may well equal its name.
func (p *pages) start(header []line, width int) {
	p.width = width
	for i, l := range header {
		if i == len(header)-1 && (l.filled > 1 || i > 0) {
			p.header = l
		} else if width > 1 && i < len(header)-1 {
			p.addTitle(l)
		}
	}
}

func (p *pages) add(row *grid.Row) error {
	if p.isHeader(row) {
		p.waiting, p.turned = p.waiting[:0], true
		p.again(row)
		return nil
	}
	isTitle, isPageNumber := p.resembles(row)
	isTitle = isTitle || len(p.waiting) > 0 && rulingOf(row) != unruled
	if isPageNumber && standsAlone(row) {
		return nil
	}
	if (isTitle || isPageNumber) && len(p.waiting) < mostTitles {
		waiting := waitingRow{isPageNumber: isPageNumber}
		copyRow(&waiting.row, row, nil)
		p.waiting = append(p.waiting, waiting)
		return nil
	}
	if err := p.release(); err != nil {
		return err
	}
	return p.data(row)
}

// release passes on the rows that no header has followed. A report with pages has no data among their numbers.
func (p *pages) release() error {
	for i := range p.waiting {
		if p.turned && p.waiting[i].isPageNumber {
			continue
		}
		if err := p.data(&p.waiting[i].row); err != nil {
			return err
		}
	}
	p.waiting = p.waiting[:0]
	return nil
}

// isHeader also finds the seam of exports that were pasted together, with a byte order mark in it.
func (p *pages) isHeader(row *grid.Row) bool {
	last := len(p.header.cells) - 1
	if p.header.filled == 0 || len(row.Cells) <= last || startsOtherwise(&row.Cells[last], p.header.cells[last]) {
		return false
	}
	for i := last; i >= 0; i-- {
		text := bytes.TrimSpace(row.Cells[i].Text)
		if i == 0 {
			text = bytes.Trim(text, "\ufeff\"")
		}
		name := p.header.cells[i]
		if (len(text) != len(name) || !strings.EqualFold(string(text), name)) && row.Cells[i].Merge != grid.Below {
			return false
		}
	}
	return firstValue(row.Cells[p.header.extent():]) < 0
}

// startsOtherwise tells most rows of data from the header by one byte.
func startsOtherwise(cell *grid.Cell, name string) bool {
	return len(cell.Text) > 0 && name != "" && isAlphanumeric(cell.Text[0]) && cell.Text[0]|0x20 != name[0]|0x20 &&
		cell.Merge != grid.Below
}

// resembles says whether a row reads as one of the titles, or has the number of a page and no other.
func (p *pages) resembles(row *grid.Row) (isTitle, isPageNumber bool) {
	const mostValues = 3
	if p.width < 2 {
		return false, false
	}
	values := 0
	for i := 0; i < len(row.Cells) && values <= mostValues; i++ {
		if len(row.Cells[i].Text) > 0 && row.Cells[i].Merge != grid.Below {
			values++
		}
	}
	if values <= mostValues && values < p.width && slices.ContainsFunc(row.Cells, isPageNumberCell) {
		return false, !slices.ContainsFunc(row.Cells, isAmountCell)
	}
	isTitle = p.leads != nil && p.leads[string(bytes.TrimSpace(row.Cells[firstValue(row.Cells)].Text))]
	return isTitle && p.titles[spell(lineOf(row))], false
}

func isPageNumberCell(cell grid.Cell) bool {
	text := cell.Text
	return cell.Kind == grid.Text && len(text) > 0 && text[0]-'0' >= 10 && bytes.ContainsAny(text, "123456789") && pageNumber().Match(text)
}

func isAmountCell(cell grid.Cell) bool {
	c := classOf(cell)
	return (c == whole || c == amount) && !isPageNumberCell(cell)
}

// standsAlone is true for a row that says "Page 1 of 2" and no more.
func standsAlone(row *grid.Row) bool {
	l := lineOf(row)
	return l.filled == 1 && pageOfPages().MatchString(l.cell(l.start()))
}
