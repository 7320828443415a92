package report

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/model/reportfile"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Options say what a document holds beside the report's own figures.
type Options struct {
	// Since is a commit to compare the figures with.
	Since *tenant.Revision
	// WithRows adds the delivered rows behind the figures.
	WithRows  bool
	Workbench build.WorkbenchOptions
}

// Make runs a report of a revision on that revision's tables. A nil rev is HEAD. An empty id means the only
// report, or the summary if there is none.
func Make(ctx context.Context, t *tenant.Tenant, rev *tenant.Revision, id string, options Options) (*Document, error) {
	var err error
	if rev == nil {
		if rev, err = t.Head(); err != nil {
			return nil, err
		}
	}
	file, err := find(t, rev, id)
	if err != nil {
		return nil, err
	}
	data, err := open(ctx, t, rev, options.Workbench)
	if err != nil {
		return nil, err
	}
	if file == nil {
		file = Summary(data.Manifest)
	}
	document, err := Run(ctx, data.Conn, data.Manifest, file, options.WithRows)
	data.Close()
	if err != nil {
		return nil, err
	}
	// The KLS may have been built from another commit with the same inputs.
	document.Proof.Commit = rev.Commit
	document.Proof.Uncommitted = rev.Uncommitted
	if options.Since != nil {
		earlier, err := open(ctx, t, options.Since, options.Workbench)
		if err != nil {
			return nil, whileComparing(err, options.Since)
		}
		defer earlier.Close()
		if err := compare(ctx, document, file, data.Manifest, earlier); err != nil {
			return nil, err
		}
		document.Proof.Since = options.Since.Commit
	}
	document.Proof.Checks = checks(document, options.WithRows)
	return document, nil
}

func whileComparing(err error, since *tenant.Revision) error {
	faults := diag.All(err)
	for _, fault := range faults {
		fault.WithDetail("in %s, the commit that the report is compared with", git.Short(since.Commit))
	}
	return faults.Err()
}

// find reads the report that an id means. It returns nil for the summary.
func find(t *tenant.Tenant, rev *tenant.Revision, id string) (*reportfile.Report, error) {
	files := build.ReportFiles(t, rev)
	ids, err := reportfile.IDs(files)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(ids, id) {
		id = strings.TrimSuffix(strings.TrimPrefix(id, reportfile.Folder+"/"), ".md")
	}
	switch {
	case slices.Contains(ids, id):
		return reportfile.Read(files, id)
	case id == SummaryID, id == "" && len(ids) == 0:
		return nil, nil
	case id == "" && len(ids) == 1:
		return reportfile.Read(files, ids[0])
	case id == "":
		return nil, diag.Errorf(diag.Usage, "%s has %s", rev.Name, diag.Count(len(ids), "report")).
			WithHint("name one of %s, or %s", ui.Some(ids, 20), SummaryID)
	}
	hint := fmt.Sprintf("commit %s/%s.md, or add --worktree to run it as it is on disk", reportfile.Folder, id)
	return nil, diag.Errorf(diag.InputMissing, "%s has no report %q", rev.Name, id).
		WithHint("%s", diag.Suggest(id, append(ids, SummaryID), hint))
}

// open opens a whole KLS of a revision: that in store/ if it has the same inputs, or else one built under build/.
// A clone with no DLZ cannot build, so there a downloaded subset serves too.
func open(
	ctx context.Context, t *tenant.Tenant, rev *tenant.Revision, options build.WorkbenchOptions,
) (*build.Data, error) {
	status, err := build.StatusOf(t)
	if err != nil {
		return nil, err
	}
	cannotBuild := t.Repo.Config(ctx, "jin.dlz") == tenant.NoDLZ
	serves := func(m *kls.Manifest) bool { return isBuildOf(m, rev) && (cannotBuild || !m.IsSubset()) }
	if status.Current && serves(status.Manifest) {
		data, err := build.OpenData(ctx, t, nil, options)
		if err != nil || serves(data.Manifest) {
			return data, err
		}
		data.Close() // a make has swapped the file meanwhile
	}
	data, err := build.OpenData(ctx, t, rev, options)
	if err == nil && data.Manifest == nil {
		data.Close()
		return nil, diag.Errorf(diag.Conflict, "another command replaced the tables of %s", rev.Name).WithHint("try again")
	}
	return data, err
}

func isBuildOf(m *kls.Manifest, rev *tenant.Revision) bool {
	if m == nil || m.InputPaths == nil {
		return false
	}
	inputs, err := build.InputsKey(rev, m.InputPaths)
	return err == nil && inputs == m.Inputs
}

// checks says how someone with the two repositories can check a document.
func checks(d *Document, withRows bool) []Check {
	revision := " --rev " + d.Proof.Commit
	if d.Proof.Uncommitted {
		revision = " --worktree"
	}
	again := "git jin report " + shellWord(d.ID) + revision
	if d.Proof.Since != "" {
		again += " --since " + d.Proof.Since
	}
	if withRows {
		again += " --with-rows"
	}
	repeat := Check{"Make this report again, and compare its figures and its digest.", again + " --out again.html"}
	if d.Proof.Subset {
		repeat = Check{
			Purpose: "Make this release again, and compare the report. Its digest covers only the released tables.",
			Command: "git jin release " + d.Proof.Commit + " --out again",
		}
	}
	return []Check{
		repeat,
		{"Follow a figure to the delivered cells, with the SQL of its block.", "git jin trace" + revision + " 'SQL'"},
		{"Compare a file that you delivered with its hash in this report.", "sha256sum FILE"},
	}
}

var plainWord = lazy.Regexp(`^\w[\w.-]*$`)

func shellWord(word string) string {
	if plainWord().MatchString(word) {
		return word
	}
	return "'" + reportfile.Folder + "/" + strings.ReplaceAll(word, "'", `'\''`) + ".md'"
}
