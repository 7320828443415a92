package ghaction

import (
	"context"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/build/diff"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant"
)

// sampleRows is how many rows of a table a page shows, if any.
const sampleRows = 5

// compare adds to a page how HEAD's data differs from an earlier commit's, as far as that may be shown.
func (j *job) compare(ctx context.Context, p *page, earlier *tenant.Revision, public bool) error {
	head := *j.head
	head.Name = head.Commit // "HEAD" means nothing on a web page
	c, err := afs.Load(earlier.Tree)
	if err == nil {
		err = j.refuseStoredCredential(ctx, c)
	}
	if err != nil {
		return err
	}
	report, err := diff.Compare(ctx, j.t, earlier, &head, diff.Options{Rows: sampleRows, WorkbenchOptions: build.WorkbenchOptions{Scripts: scriptPolicy}})
	if err != nil {
		return j.withhold(err)
	}
	shown, err := release.Shown(ctx, j.t, public, earlier, &head)
	if err != nil {
		return j.withhold(err)
	}
	report.Restrict(func(table string) bool { return shown[table] }, j.SampleRows)
	p.add(strings.Join(report.Markdown(ui.Markdown), "\n"))
	for _, table := range report.Tables {
		if !shown[table.Name] {
			p.say("*Tables show more than their row counts only where both commits release them.*")
			break
		}
	}
	return nil
}
