package desk

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/desk/browse"
	"github.com/git-jin/git-jin/internal/format/xlsxout"
	"github.com/git-jin/git-jin/internal/model/reportfile"
	"github.com/git-jin/git-jin/internal/share/report"
	reportpage "github.com/git-jin/git-jin/internal/share/report/page"
	"github.com/git-jin/git-jin/internal/share/report/workbook"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/tenant"
)

func reportPath(id string) string { return "/reports/" + url.PathEscape(id) }

// builtReports lists the reports that go with the build, and then the summary. They are HEAD's, unless the build is
// behind: a newer report may read tables that it lacks.
func (v *visit) builtReports(f *frame) (rev *tenant.Revision, reports []*reportfile.Report, err error) {
	rev = f.Head
	if !f.KLS.Current {
		rev, err = v.t.At(f.Build().AFSCommit)
		if err != nil {
			return nil, nil, err
		}
	}
	reports, err = reportfile.Load(rev.Tree.Fresh())
	summary := report.Summary(f.Build())
	if !slices.ContainsFunc(reports, func(r *reportfile.Report) bool { return r.ID == summary.ID }) {
		summary.Path = ""
		reports = append(reports, summary)
	}
	return rev, reports, err
}

type reportLink struct {
	Title, File, Path string
	// HeldBack names the tables that it reads and the release lacks.
	HeldBack []string
}

func (v *visit) reports() error {
	return v.showBuilt(page{Template: "reports", Section: "Reports", Title: "Reports"}, func(p *page) error {
		_, reports, err := v.builtReports(p.frame)
		var links []reportLink
		for _, r := range reports {
			links = append(links, reportLink{Title: r.Title, File: r.Path, Path: reportPath(r.ID)})
		}
		p.Data = links
		p.Faults = diag.All(err)
		if !p.Subset() {
			return nil
		}
		return v.read(p.frame, func(ctx context.Context, store *browse.Store) error {
			for i, r := range reports {
				links[i].HeldBack, _ = store.HeldBackFrom(ctx, r) // the report's own page shows a fault in its SQL
			}
			return nil
		})
	})
}

// runReport runs the report that the address names.
func (v *visit) runReport(f *frame) (document *report.Document, err error) {
	err = v.read(f, func(_ context.Context, store *browse.Store) error {
		// A report is many queries, each with its trace, so it has the time of several.
		const queries = 6
		ctx, stop := context.WithTimeout(v.ctx, queries*v.queryTime)
		defer stop()
		rev, reports, err := v.builtReports(f)
		id := v.r.PathValue("report")
		i := slices.IndexFunc(reports, func(r *reportfile.Report) bool { return r.ID == id })
		if i < 0 && err != nil {
			return err
		}
		if i < 0 {
			return missing("this build has no report %q", id).WithHint("the page Reports lists them")
		}
		file := browse.ReportFile{Commit: rev.Commit, Path: reports[i].Path}
		if file.Path != "" {
			file.Content, err = fs.ReadFile(rev.Tree.Fresh(), file.Path)
			if err != nil {
				return err
			}
		}
		document, err = store.Report(ctx, file)
		return err
	})
	return document, err
}

type reportView struct {
	Path string
	Body template.HTML
}

func (v *visit) report() error {
	path := reportPath(v.r.PathValue("report"))
	return v.showBuilt(page{Template: "report", Section: "Reports", Title: "Report"}, func(p *page) error {
		document, err := v.runReport(p.frame)
		if err != nil {
			p.Faults = diag.All(err)
			return nil
		}
		if !v.hasTerminal() {
			document.Proof.Checks = nil // they are commands
		}
		var body strings.Builder
		err = reportpage.Article(&body, document, reportpage.Options{Link: traceOf})
		p.Title = document.Title
		p.Target = path
		p.Data = reportView{Path: path, Body: template.HTML(body.String())} //nolint:gosec // a template made it
		return err
	})
}

// traceOf is the address of the trace of a block's cell, or "" if it has none.
func traceOf(b *report.Block, row, column int) string {
	// Each address holds the query, so all the cells of a long table would make a very large page.
	const mostCells = 2000
	switch {
	case len(b.Reads) == 0, row*len(b.Columns) >= mostCells:
		return ""
	case len(b.Rows) == 1 && len(b.Columns) == 1:
		return TracePath(b.SQL)
	case b.Kind != report.Value && !b.Columns[column].IsNumber():
		return ""
	}
	return TracePath(cellQuery(b, row, column))
}

// cellQuery gives one cell of a block. It finds the row by its values, without the last digits of floating-point
// ones, which vary from run to run.
func cellQuery(b *report.Block, row, column int) string {
	const longestQuoted = 64
	aliases := make([]string, len(b.Columns))
	var conditions []string
	for i, c := range b.Columns {
		aliases[i] = fmt.Sprintf("shown_%d", i+1)
		value := b.Rows[row].Cells[i]
		switch {
		case len(b.Rows) == 1:
		case value == nil:
			conditions = append(conditions, aliases[i]+" IS NULL")
		case c.IsFloat():
			const rounded = "printf('%%.9e', %s) = printf('%%.9e', %s::%s)"
			conditions = append(conditions, fmt.Sprintf(rounded, aliases[i], duck.Literal(*value), c.Type))
		case len(*value) > longestQuoted:
			hashed := fmt.Sprintf("sha256(%s::VARCHAR) = '%x'", aliases[i], sha256.Sum256([]byte(*value)))
			conditions = append(conditions, hashed)
		default:
			conditions = append(conditions, aliases[i]+"::VARCHAR = "+duck.Literal(*value))
		}
	}
	query := fmt.Sprintf("SELECT %s AS %s FROM (%s\n) AS shown(%s)",
		aliases[column], duck.Ident(b.Columns[column].Name), b.SQL, strings.Join(aliases, ", "))
	if len(conditions) == 0 {
		return query
	}
	return query + " WHERE " + strings.Join(conditions, " AND ")
}

func (v *visit) downloadReportPage() error {
	return v.downloadReport(".html", "text/html; charset=utf-8", reportpage.HTML)
}

func (v *visit) downloadReportWorkbook() error {
	return v.downloadReport(".xlsx", xlsxout.ContentType, func(w io.Writer, d *report.Document) error {
		return workbook.Write(v.ctx, w, d)
	})
}

func (v *visit) downloadReport(extension, kind string, write func(io.Writer, *report.Document) error) error {
	f, err := v.frame()
	if err != nil {
		return err
	}
	shown := v.param("build")
	if shown != "" && shown != f.BuildID() {
		return diag.Errorf(diag.Conflict, "nothing was downloaded, because newer data came in after the page was shown").
			WithHint("look at the new report, then download again")
	}
	document, err := v.runReport(f)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if err := write(&file, document); err != nil {
		return err
	}
	return v.sendDownload(document.ID+extension, kind, func(_ context.Context, w io.Writer) error {
		_, err := file.WriteTo(w)
		return err
	})
}

// reportStyle is the style sheet of a report's own page, which the desk's policy does not allow inline.
func (v *visit) reportStyle() error {
	v.w.Header().Set("Content-Type", "text/css; charset=utf-8")
	_, _ = io.WriteString(v.w, reportpage.Style) // a browser that has left needs no answer
	return nil
}
