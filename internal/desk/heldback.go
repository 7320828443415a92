package desk

import (
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/findings/theses"
	"github.com/git-jin/git-jin/internal/ingest/extract"
	"github.com/git-jin/git-jin/internal/ingest/inventory"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/store/kls"
)

// Subset reports whether the desk shows a release that holds only some tables.
func (f *frame) Subset() bool { return f.Build() != nil && f.Build().IsSubset() }

// HoldsBack reports whether the desk shows a release that lacks a table.
func (f *frame) HoldsBack(table string) bool { return f.Subset() && f.Build().HoldsBack(table) }

// statusOfPage is OK for a page that only says what a release lacks. A download or a write has still failed.
func (v *visit) statusOfPage(p page) int {
	isDownload := slices.Contains([]string{"csv", "xlsx", "html"}, path.Base(v.r.Pattern))
	isRead := v.r.Method != http.MethodPost || v.field("preview") != ""
	if kls.OnlyHeldBack(p.Faults) && p.Template != "fault" && isRead && !isDownload {
		return http.StatusOK
	}
	return statusOf(p.Faults)
}

// heldBackResults names those of findings, theses, verdicts and perspectives that the tenant has and the release lacks.
func (f *frame) heldBackResults() (tables []string) {
	for _, result := range []struct{ table, folder string }{
		{findings.Table, "signals"}, {theses.Table, theses.Table},
		{theses.VerdictTable, theses.VerdictTable}, {theses.PerspectiveTable, theses.PerspectiveTable},
	} {
		if !f.HoldsBack(result.table) {
			continue
		}
		files, _ := fs.ReadDir(f.Head.Tree.Fresh(), result.folder) // an absent folder has none
		if len(files) > 0 || result.table == findings.Table {
			tables = append(tables, result.table)
		}
	}
	return tables
}

// hideHeldBackTotals leaves only the suppliers' totals that the release has too. The others are sums of held-back
// rows, which a clone with the DLZ knows from its own builds.
func (f *frame) hideHeldBackTotals(inv *inventory.Inventory) {
	awaitsRelease := f.Follows && f.Build() == nil
	if !f.Subset() && !awaitsRelease {
		return
	}
	released := map[string][]kls.ControlTotal{}
	if f.Subset() {
		for _, total := range f.Build().ControlTotals {
			// The file of a total may lie inside a pinned archive.
			for file := total.File; strings.Trim(file, "./") != ""; file = path.Dir(file) {
				released[file] = append(released[file], total)
			}
		}
	}
	for _, pin := range inv.Pins() {
		pin.Totals = slices.DeleteFunc(pin.Totals, func(own extract.ControlTotal) bool {
			return !slices.ContainsFunc(released[pin.Path], func(total kls.ControlTotal) bool {
				return total.Row == int64(own.Row) && total.Column == own.Column && fmt.Sprint(total.Stated) == own.Stated
			})
		})
	}
}

// withholdWholeKLS keeps a hosted desk from showing more than the contract releases, whoever has built in its clone.
// Under a contract with faults, only a release is shown.
func (f *frame) withholdWholeKLS() {
	isRelease := f.Build() != nil && f.Build().IsRelease()
	holdsBack := f.Contract != nil && release.HoldsBackAny(f.Contract)
	if holdsBack && !f.Subset() || f.Contract == nil && !isRelease {
		f.KLS = &build.Status{}
	}
}
