package desk

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/desk/browse"
	"github.com/git-jin/git-jin/internal/desk/draw"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// read opens the KLS anew, so that a new build needs no restart, and bounds the time that use has.
func (v *visit) read(f *frame, use func(context.Context, *browse.Store) error) error {
	if f.Build() == nil {
		return missing("%s", f.Unbuilt())
	}
	select {
	case v.readers <- struct{}{}:
		defer func() { <-v.readers }()
	case <-v.ctx.Done():
		return v.ctx.Err()
	}
	store, err := browse.Open(v.ctx, f.KLS)
	if err != nil {
		return err
	}
	defer store.Close()
	ctx, stop := context.WithTimeout(v.ctx, v.queryTime)
	defer stop()
	return use(ctx, store)
}

// showBuilt shows a page that fill completes from the KLS or, while there is none, how to get one.
func (v *visit) showBuilt(p page, fill func(*page) error) (err error) {
	if p.frame, err = v.frame(); err != nil {
		return err
	}
	if p.Build() == nil {
		p.Template = "unbuilt"
		return v.show(p)
	}
	err = fill(&p)
	faults := diag.All(err)
	// Any name is held back by a subset, so the address of a table stays one that is not found.
	if kls.OnlyHeldBack(faults) && p.Template != "table" {
		p.Template, p.Faults = "heldback", faults
	} else if err != nil {
		return err
	}
	return v.show(p)
}

// drawable leaves out a drawing that nobody could read.
func drawable(l *draw.Lineage) *draw.Lineage {
	const mostBoxes = 150
	if len(l.Boxes) == 0 || len(l.Boxes) > mostBoxes {
		return nil
	}
	return l
}

func (v *visit) tables() error {
	return v.showBuilt(page{Template: "tables", Section: "Tables", Title: "Tables"}, func(p *page) error {
		p.Data = struct {
			Tables  []*kls.Table
			Lineage *draw.Lineage
		}{slices.DeleteFunc(slices.Clone(p.Build().Tables), isHidden), drawable(draw.LineageOf(p.Build(), ""))}
		return nil
	})
}

func (v *visit) table(f *frame) (*kls.Table, error) {
	name := v.r.PathValue("table")
	if t := f.Build().Table(name); t != nil {
		return t, nil
	}
	if f.HoldsBack(name) {
		return nil, kls.HeldBackFault(diag.InputMissing, name)
	}
	return nil, missing("this build has no table %q", name).WithHint("the page Tables lists them")
}

// tableView is one of a table's three tabs.
type tableView struct {
	Table *kls.Table
	Tab   string
	rowsAddress
	Page     *browse.Page
	Profiles []browse.Profile
	Lineage  *draw.Lineage
	Tests    []*kls.Test
}

// showTable shows a tab that fill completes. Its faults stand in the page, beside the filters that may have caused them.
func (v *visit) showTable(tab string, fill func(*frame, *tableView) error) error {
	return v.showBuilt(page{Template: "table", Section: "Tables", Title: v.r.PathValue("table")}, func(p *page) error {
		t, err := v.table(p.frame)
		if err != nil {
			return err
		}
		view := &tableView{Table: t, Tab: tab, rowsAddress: rowsAddress{t.Name, selectionOf(v.r.URL.Query())}}
		p.Target, p.Data, p.Faults = t.Name, view, diag.All(fill(p.frame, view))
		return nil
	})
}

func (v *visit) rows() error { return v.showRows(nil) }

// showRows shows a page of rows, under the reason for which their download was refused, if it was.
func (v *visit) showRows(refusal error) error {
	return v.showTable("rows", func(f *frame, view *tableView) error {
		if refusal != nil {
			f.Path = rowsPath(view.Table.Name, view.Selection)
		}
		err := v.read(f, func(ctx context.Context, store *browse.Store) error {
			page, err := store.Rows(ctx, view.Table, view.Selection, v.pageNumber())
			if err == nil {
				view.Page = page
			}
			return err
		})
		return cmp.Or(refusal, err)
	})
}

func (v *visit) columns() error {
	return v.showTable("columns", func(f *frame, view *tableView) error {
		return v.read(f, func(ctx context.Context, store *browse.Store) (err error) {
			view.Profiles, err = store.Profiles(ctx, view.Table)
			return err
		})
	})
}

func (v *visit) lineage() error {
	return v.showTable("lineage", func(f *frame, view *tableView) error {
		view.Lineage = drawable(draw.LineageOf(f.Build(), view.Table.Name))
		view.Tests = slices.DeleteFunc(slices.Clone(f.Build().Tests), func(t *kls.Test) bool { return t.Model != view.Table.Name })
		return nil
	})
}

func (v *visit) sql() error { return v.showSQL(nil) }

// showSQL shows a query with its rows or, in their place, the reason for which its download was refused.
func (v *visit) showSQL(refusal error) error {
	const mostRows = 1000
	view := &struct {
		Text string
		Grid *browse.Grid
	}{Text: v.param("q")}
	return v.showBuilt(page{Template: "sql", Section: "Tables", Title: "SQL", Data: view}, func(p *page) error {
		if refusal != nil {
			p.Path = "/sql?" + url.Values{"q": {view.Text}}.Encode()
			p.Faults = diag.All(refusal)
		} else if strings.TrimSpace(view.Text) != "" {
			p.Faults = diag.All(v.read(p.frame, func(ctx context.Context, store *browse.Store) (err error) {
				view.Grid, err = store.Query(ctx, view.Text, mostRows)
				return err
			}))
		}
		return nil
	})
}

// isHidden reports whether lists of tables leave one out.
func isHidden(t *kls.Table) bool { return t.IsUnused() || t.IsInternal() }
