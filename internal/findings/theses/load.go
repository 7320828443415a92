// Package theses draws conclusions from findings. It reads the files of perspectives, theses and verdicts,
// turns each into a query, and reads and compares the three tables that those queries make.
package theses

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/model/dbt"
	"github.com/git-jin/git-jin/internal/model/plan"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// Each of these names a table, its kind in the manifest, and the folder whose files make it.
const (
	Table            = "theses"
	PerspectiveTable = "perspectives"
	VerdictTable     = "verdicts"
)

// Built reports whether a table is one of the three, and not a model of the same name. The table may be nil.
func Built(t *kls.Table) bool {
	return t != nil && slices.Contains([]string{Table, PerspectiveTable, VerdictTable}, t.Kind)
}

// Declared holds a revision's perspectives, theses and verdicts.
type Declared struct {
	// assemblies has a table for each folder that has files.
	assemblies []*plan.Assembly
	groupings  []grouping
}

// loader is the state of one Load.
type loader struct {
	Declared
	fsys    fs.FS
	project dbt.Reader
	signals []*findings.Signal
	// signalIDs includes the signals whose files are at fault.
	signalIDs []string
	faults    diag.List
}

// Load reads the three folders. Beside any faults it returns what the sound files declare.
func Load(fsys fs.FS, project dbt.Reader, signals []*findings.Signal) (Declared, error) {
	l := &loader{fsys: fsys, project: project, signals: signals}
	l.signalIDs = l.ids("signals")
	l.folder(PerspectiveTable, "perspective", noPerspectives, l.perspective)
	l.folder(Table, "thesis", noTheses, l.thesis)
	l.folder(VerdictTable, "verdict", noVerdicts, l.verdict)
	return l.Declared, l.faults.Err()
}

func idOf(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

func (l *loader) ids(folder string) (ids []string) {
	for _, file := range l.project.Files(folder, ".yaml", ".yml") {
		ids = append(ids, idOf(file))
	}
	return ids
}

var validID = lazy.Regexp(`^\w[\w-]*$`)

// folder adds the table that a folder's files make, if it has any. compile turns one file into a member.
func (l *loader) folder(name, noun, empty string, compile func(*document) plan.Member) {
	files := l.project.Files(name, ".yaml", ".yml")
	if len(files) == 0 {
		return
	}
	assembly := &plan.Assembly{Name: dbt.Name{Schema: dbt.MainSchema, Table: name}, Kind: plan.Kind(name), Empty: empty}
	l.assemblies = append(l.assemblies, assembly)
	seen := map[string]string{}
	for _, file := range files {
		content, err := yamldoc.Content(l.fsys, file)
		if err != nil {
			l.faults.Add(diag.Placed(err, file, 0))
			continue
		}
		d := &document{file: file, noun: noun, content: content}
		id := idOf(file)
		member := compile(d)
		if !validID().MatchString(id) {
			d.refuse(1, "a %s's id is its file's name, which may hold only letters, digits, _ and -", noun).
				WithHint("rename the file")
		}
		if other := seen[strings.ToLower(id)]; other != "" {
			d.refuse(1, "%s is also the id of %s", id, other).WithHint("rename one")
		}
		seen[strings.ToLower(id)] = file
		l.faults.Add(d.faults.Err())
		if len(d.faults) == 0 {
			member.Kind, member.ID = noun, id
			assembly.Members = append(assembly.Members, member)
		}
	}
}

// memberOf is the member for a query that already has the table's columns.
func memberOf(query dbt.Query) plan.Member {
	return plan.Member{
		Query:  query,
		Values: func([]duck.Column) (string, error) { return plan.MemberAlias + ".*", nil },
		Check:  func(context.Context, duck.Querier, string, *ui.Reporter) error { return nil },
	}
}

// amountSum adds amounts up as decimals, so that floats give the same sum in any order and meet a limit exactly.
const amountSum = "sum(try_cast(amount AS DECIMAL(38,6)))"

// typedAmountSum is amountSum in the type that a plain sum has.
const typedAmountSum = "cast_to_type(" + amountSum + ", sum(amount))"

// standing is the FROM clause for the findings of a signal that are not dismissed.
func standing(signal string) string {
	return "FROM " + findings.Table + " WHERE signal_id = " + duck.Literal(signal) + " AND status <> 'dismissed'"
}
