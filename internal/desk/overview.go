package desk

import (
	"context"
	"fmt"

	"github.com/git-jin/git-jin/internal/desk/browse"
	"github.com/git-jin/git-jin/internal/findings"
)

type overviewView struct {
	*tally
	browse.Judgement
	Since *pendingNews
	// Unbuilt counts the decisions that the theses and perspectives do not reflect yet.
	Unbuilt int
	// HeldBack names the tables that this page would show, and that the release lacks.
	HeldBack []string
}

// overview is the opening page.
func (v *visit) overview() error {
	return v.showBuilt(page{Template: "overview", Section: "Overview", Title: "Overview"}, func(p *page) error {
		view := &overviewView{tally: &tally{}, HeldBack: p.heldBackResults()}
		p.Data = view
		unbuilt, err := v.unbuiltDecisions(p.frame)
		if err != nil {
			return err
		}
		view.Unbuilt = len(unbuilt)
		hasFindings := !p.HoldsBack(findings.Table)
		var filter findings.Filter
		if hasFindings {
			view.Since = v.newsOf(p.Build().Build)
			if filter, err = v.filter(p.frame, worklist{}); err != nil {
				return err
			}
		}
		return v.read(p.frame, func(ctx context.Context, store *browse.Store) error {
			if view.Judgement, err = store.Judgement(ctx); err == nil && hasFindings {
				view.tally, err = v.tallyOf(ctx, store, filter.Later)
			}
			return err
		})
	})
}

// Percent spells a share.
func (*overviewView) Percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// EntityPath searches the findings that are not dismissed for an entity, which a perspective may take from evidence.
func (*overviewView) EntityPath(id string) string {
	standing := browse.Filter{Column: "status", Test: "not", Value: findings.Dismissed}
	return rowsPath(findings.Table, browse.Selection{Search: id, Filters: []browse.Filter{standing}})
}
