package diff

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/findings/theses"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// ThesisChanges are the theses whose status differs. The count stays where Restrict removes the list.
type ThesisChanges struct {
	ChangedCount int             `json:"changed_count"`
	Changed      []theses.Change `json:"changed"`
}

func compareTheses(ctx context.Context, q duck.Querier, a, b *build.Side) (ThesisChanges, error) {
	table := func(side *build.Side) string {
		if !theses.Built(side.Tables[theses.Table]) {
			return ""
		}
		return relationOf(side, theses.Table).from
	}
	changed, err := theses.Compare(ctx, q, table(a), table(b))
	return ThesisChanges{len(changed), changed}, err
}

func (c ThesisChanges) section() Section {
	s := Section{Title: "Theses", Summary: fmt.Sprintf("%d theses change status", c.ChangedCount)}
	if c.ChangedCount == 1 {
		s.Summary = "1 thesis changes status"
	}
	list := &ui.Table{Header: []string{"thesis", "status", "score", "amount", "question"}}
	for _, change := range c.Changed {
		before, after := stateCells(change.Before), stateCells(change.After)
		row := []string{change.ID}
		for i := range before {
			row = append(row, before[i]+" → "+after[i])
		}
		question := strings.Join(strings.Fields(change.Question), " ")
		list.Add(append(row, shown(&question))...)
	}
	if len(list.Rows) > 0 {
		s.Tables = []*ui.Table{list}
	}
	return s
}

func stateCells(s *theses.State) []string {
	if s == nil {
		return []string{"none", "none", "none"}
	}
	score := strconv.FormatFloat(math.Round(s.Score*1000)/1000, 'f', -1, 64)
	return []string{strings.ReplaceAll(s.Status, "_", " "), score, s.Amount}
}
