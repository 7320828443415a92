package totals

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// remarkWords start a remark.
var remarkWords = wordSet(`source sources note notes nb footnote footnotes printed generated exported created produced
	prepared published updated copyright confidential disclaimer legend end eof rows records count
	quelle quellen hinweis hinweise anmerkung anmerkungen stand gedruckt erstellt ende anzahl
	remarque remarques champ lecture fuente fuentes nota notas fonte bron källa kilde lähde źródło uwagi
	источник примечание 注 資料 出典`)

// remarks follows the rows at the table's end that have too few values to be like the others.
type remarks struct {
	columns []textColumn
	// rows counts the rows of data, sparse those among them that could have been remarks, and gaps those set apart.
	rows, sparse, gaps int
	// fullest is the most values that a row has had.
	fullest int
	// lastData is the row before the tail.
	lastData int
	tail     []tailRow
	// underRule is true if a ruled line has followed the last row of data.
	underRule bool
}

// textColumn is what the cells of a column look like in the first rows.
type textColumn struct {
	cells, longest, mostWords int
	// worded counts the cells that start with no digit, and announced those that start as a remark does.
	worded, announced int
}

type tailRow struct {
	Remark
	// mayTotal is true for a row with numbers, which ends the data unless it proves to be a total.
	mayTotal bool
}

func (r *remarks) add(row *grid.Row, l *line, filled int, f *Finder) {
	const longestTail = 200
	remark, ok := r.judge(row, l, filled, f)
	if r.underRule && remark.Look == Unclear {
		remark.Look = LikeRemark
	}
	switch {
	case ok && (len(r.tail) < longestTail || r.tail[len(r.tail)-1].Look != LikeData):
		r.tail = append(r.tail, tailRow{Remark: remark})
		return
	case l.wording > inPassing && len(r.tail) > 0 && len(r.tail) < longestTail:
		r.tail = append(r.tail, tailRow{Remark: Remark{Row: row.Number}, mayTotal: true})
		return
	}
	r.sparse += len(r.tail)
	r.tail, r.underRule = r.tail[:0], false
	r.rows++
	r.lastData = row.Number
	r.fullest = max(r.fullest, filled)
	if l.apart {
		r.gaps++
	}
	if !f.settled {
		r.learn(row)
	}
}

func (r *remarks) learn(row *grid.Row) {
	for i, cell := range row.Cells[:min(len(row.Cells), len(r.columns))] {
		text := bytes.TrimSpace(cell.Text)
		if len(text) == 0 {
			continue
		}
		c := &r.columns[i]
		c.cells++
		c.longest = max(c.longest, len(text))
		c.mostWords = max(c.mostWords, wordsIn(text))
		if text[0]-'0' >= 10 && text[0] != '-' {
			c.worded++
		}
		if c.cells <= fewestRows && announces(text) {
			c.announced++
		}
	}
}

func wordsIn(text []byte) int { return bytes.Count(text, []byte(" ")) + 1 }

// announces reports whether a text starts as a remark does.
func announces(text []byte) bool {
	if first, _ := utf8.DecodeRune(text); strings.ContainsRune("*#©†‡¹²³※", first) {
		return true
	}
	words := lettersOf(string(text[:min(len(text), 40)]))
	return len(words) > 0 && remarkWords[words[0]] || footnote().Match(text) || ruled().Match(text)
}

var (
	footnote = lazy.Regexp(`^[(\[]?(\d\d?|[a-z]|note \d+)[)\]] *\pL`)
	ruled    = lazy.Regexp(`^[-_=]{4}|^\(?\d+ (rows?|records?)\b`)
)

// judge says how a row looks if no data follows it. It is not ok for a row that is surely data.
func (r *remarks) judge(row *grid.Row, l *line, filled int, f *Finder) (Remark, bool) {
	const mostCells = 2
	if r.rows == 0 || l.wording == computed || filled > mostCells && (l.hasNumber || filled >= r.fullest) {
		return Remark{}, false
	}
	if filled >= r.fullest && !l.apart && len(r.tail) == 0 && l.hasNumber {
		return Remark{}, false
	}
	at := slices.IndexFunc(row.Cells, isWords)
	if at < 0 || at >= len(r.columns) {
		return Remark{}, false
	}
	if l.numbers>>at&1 == 1 { // the number of a footnote, or an id
		at = l.labelAt
		if at < 0 || len(f.cells) > 1 {
			return Remark{}, false
		}
	}
	text, c := bytes.TrimSpace(row.Cells[at].Text), r.columns[at]
	figures := l.numbers>>at != 0
	announced := c.announced == 0 && (filled < r.fullest || l.apart || bytes.IndexByte(text, ':') > 0) && announces(text)
	if !announced && (figures || filled > mostCells || filled >= r.fullest && len(r.tail) == 0 && !l.apart) {
		return Remark{}, false
	}
	look := r.lookOf(text, c, l, announced)
	if filled >= r.fullest && !announced && (look != LikeRemark || len(text) <= 2*c.longest) {
		return Remark{}, false
	}
	return Remark{Row: row.Number, Text: clip(text), Look: look}, true
}

func (r *remarks) lookOf(text []byte, c textColumn, l *line, announced bool) Look {
	const sentence = 4
	words := wordsIn(text)
	usual := r.sparse*5 > r.rows
	apart := l.apart && r.gaps*4 <= r.rows
	foreign := c.cells > 1 && c.worded == 0 && text[0] >= 'A'
	fits := !foreign && len(text) <= 2*c.longest+8 && words <= c.mostWords+1
	switch {
	case announced && (apart || !fits || words > c.mostWords || bytes.ContainsAny(text, ":*") || ruled().Match(text)):
		return LikeRemark
	case l.wording == plain, words >= sentence && len(text) > 2*c.longest && (!usual || apart):
		return LikeRemark
	case usual && !apart:
		return LikeData
	case !fits && (apart || foreign):
		return LikeRemark
	case announced, !fits && r.sparse == 0, apart && !usual:
		return Unclear
	}
	return LikeData
}

// finish lists the last rows. Whatever follows a closing total or a remark is a remark too.
func (r *remarks) finish(totals []Total) []Remark {
	isTotal := func(row int) bool {
		_, found := slices.BinarySearchFunc(totals, row, func(t Total, row int) int { return t.Row - row })
		return found
	}
	var list []Remark
	closed := len(r.tail) > 0 && isTotal(r.lastData) && totals[len(totals)-1].Last < r.lastData
	for _, row := range r.tail {
		switch {
		case isTotal(row.Row):
			closed = true
		case row.mayTotal:
			list, closed = nil, false
		default:
			closed = closed || row.Look == LikeRemark
			if closed {
				row.Look = LikeRemark
			}
			list = append(list, row.Remark)
		}
	}
	return list
}
