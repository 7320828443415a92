package diff

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// Result is a query's answer at one commit.
type Result struct {
	Columns []string `json:"columns"`
	// Rows are the first mostKept of Count.
	Rows  [][]*string `json:"rows"`
	Count int64       `json:"row_count"`

	// key is the same for the same values in any order of rows, whatever a number's type.
	key string
}

const mostKept = 100

var trailingZeros = lazy.Regexp(`(\.\d*[1-9])0+$|\.0+$`)

func resultOf(ctx context.Context, conn *sql.Conn, text string) (*Result, error) {
	query, err := kls.Prepare(ctx, conn, text)
	if err != nil {
		return nil, err
	}
	r := &Result{Rows: [][]*string{}}
	for _, c := range query.Columns {
		r.Columns = append(r.Columns, c.Name)
	}
	var sum big.Int
	err = query.Text(ctx, 0, func(cells []sql.NullString) error {
		r.Count++
		if len(r.Rows) < mostKept {
			r.Rows = append(r.Rows, texts(cells))
		}
		hash := sha256.New()
		for i, cell := range cells {
			if query.Columns[i].IsNumber() {
				cell.String = trailingZeros().ReplaceAllString(cell.String, "$1")
			}
			fmt.Fprintf(hash, "%t%q", cell.Valid, cell.String)
		}
		sum.Add(&sum, new(big.Int).SetBytes(hash.Sum(nil)))
		return nil
	})
	r.key = sum.String()
	return r, err
}

func (r *Result) lines() []string {
	lines := make([]string, len(r.Rows))
	for i, row := range r.Rows {
		cells := make([]string, len(row))
		for j, value := range row {
			cells[j] = shown(value)
		}
		lines[i] = strings.Join(cells, "  ")
	}
	return lines
}

func (r *Result) isOneValue() bool { return r.Count == 1 && len(r.Columns) == 1 }

// Print writes the history for a terminal.
func (h *History) Print(out *ui.Stream) {
	for _, change := range append(slices.Clone(h.Changes), h.First) {
		heading := change.Date.Format(time.DateOnly) + " " + change.Author + "  " + change.Subject
		fmt.Fprintln(out, out.Paint(ui.Yellow, git.Short(change.Commit.Commit)), out.Text(heading))
		change.printValues(out)
		for _, p := range change.Pins {
			if p.New == nil {
				out.Line("  pin removed: %s", p.Name())
			} else {
				out.Line("  pin %s: %s, %s", p.Status, p.Name(), p.New.Path)
			}
		}
		if len(change.Models) > 0 {
			out.Line("  changed: %s", ui.Some(change.Models, 8))
		}
		if change.Past > 0 && change.Old != nil {
			out.Line("  the cause may lie in the %s passed over just before it", diag.Count(change.Past, "commit"))
		}
		out.Line("")
	}
	out.Line("The result moved at %s of %s.", diag.Number(len(h.Changes)), diag.Count(h.Commits, "commit"))
}

func (c *Change) printValues(out *ui.Stream) {
	const most = 10
	after := c.New.lines()
	switch {
	case c.Old == nil && c.New.Count == 1:
		out.Line("  first result: %s", after[0])
	case c.Old == nil:
		out.Line("  first result: %s", diag.Count(c.New.Count, "row"))
	case c.Old.isOneValue() && c.New.isOneValue():
		before := c.Old.lines()[0]
		if moved, _ := shift(before, after[0]); moved != "" {
			after[0] += " (" + moved + ")"
		}
		out.Styled(ui.Bold, "  %s → %s", before, after[0])
	case c.Old.Count > mostKept || c.New.Count > mostKept:
		out.Line("  %s → %s; `git jin diff %s^ %[3]s` shows which", diag.Count(c.Old.Count, "row"), diag.Count(c.New.Count, "row"), git.Short(c.Commit.Commit))
	default:
		before := slices.DeleteFunc(c.Old.lines(), func(line string) bool {
			at := slices.Index(after, line)
			if at >= 0 {
				after = slices.Delete(after, at, at+1)
			}
			return at >= 0
		})
		for _, line := range before[:min(most, len(before))] {
			out.Styled(ui.Red, "  - %s", line)
		}
		for _, line := range after[:min(most, len(after))] {
			out.Styled(ui.Green, "  + %s", line)
		}
		if more := max(0, len(before)-most) + max(0, len(after)-most); more > 0 {
			out.Line("  and %s more", diag.Count(more, "row"))
		}
	}
}
