// Package findings holds signals and what follows from them: it reads their files, says how the
// table findings is made from their queries, and reads and compares that table.
package findings

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/git-jin/git-jin/internal/findings/signaltype"
	"github.com/git-jin/git-jin/internal/model/dbt"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// Signal is a query whose rows are findings.
type Signal struct {
	ID, Description, Severity, EntityType string
	// Type is the one that the query was compiled from, or "" for a signal that is written in SQL.
	Type  string
	Query dbt.Query
}

// signalFile is signals/<id>.yaml.
type signalFile struct {
	SchemaVersion int    `yaml:"schema_version"`
	Description   string `yaml:"description"`
	Severity      string `yaml:"severity"`
	EntityType    string `yaml:"entity_type"`
	SQL           string `yaml:"sql"`
}

// commonKeys are those that a signal with a type has beside the type's own.
var commonKeys = []string{"schema_version", "description", "severity", "entity_type", "type"}

// severities starts with the gravest.
var severities = []string{"high", "medium", "low"}

var signalID = lazy.Regexp(`^\w[\w-]*$`)

// LoadSignals reads signals/ and renders the SQL. Beside any faults it returns the signals that have a query, by id.
func LoadSignals(fsys fs.FS, project dbt.Reader) ([]*Signal, error) {
	var signals []*Signal
	var faults diag.List
	seen := map[string]string{}
	for _, file := range project.Files("signals", ".yaml", ".yml", ".sql") {
		id := strings.TrimSuffix(path.Base(file), path.Ext(file))
		folded := strings.ToLower(id)
		switch {
		case strings.EqualFold(path.Ext(file), ".sql"):
			faults.Add(invalid(file, "a signal is a YAML file, so this one would not run").
				WithHint("move the query under `sql: |` in signals/%s.yaml", id))
			continue
		case !signalID().MatchString(folded):
			faults.Add(invalid(file, "a signal's id is its file's name, which may hold only letters, digits, _ and -").
				WithHint("rename the file"))
		case seen[folded] != "":
			faults.Add(invalid(file, "%s is also the id of %s", id, seen[folded]).WithHint("rename one"))
		default:
			signal, err := loadSignal(fsys, project, file, id)
			faults.Add(err)
			if signal != nil {
				signals = append(signals, signal)
			}
		}
		seen[folded] = file
	}
	slices.SortFunc(signals, func(a, b *Signal) int { return strings.Compare(a.ID, b.ID) })
	return signals, faults.Err()
}

func invalid(file, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.ContractInvalid, format, args...).At(file, 1)
}

func loadSignal(fsys fs.FS, project dbt.Reader, file, id string) (*Signal, error) {
	content, err := fs.ReadFile(fsys, file)
	if err != nil {
		return nil, diag.Placed(err, file, 0)
	}
	return parseSignal(file, id, content, project.Render)
}

// SignalSQL returns the query of a signal's file, which need not be saved. Any Jinja in it stays as it is written.
func SignalSQL(file string, content []byte) (string, error) {
	signal, err := parseSignal(file, "", content, asWritten)
	if err != nil {
		return "", err
	}
	return signal.Query.SQL, nil
}

func asWritten(file string, mapping *yaml.Node, key string) (dbt.Query, error) {
	_, value := yamldoc.Entry(mapping, key)
	if value == nil {
		return dbt.Query{File: file}, nil
	}
	return dbt.Query{SQL: value.Value, File: file, Lines: []int{value.Line}}, nil
}

// commonPart returns a mapping with only the keys that signalFile has for a signal with a type.
func commonPart(root *yaml.Node) *yaml.Node {
	part := *root
	part.Content = nil
	for pair := range slices.Chunk(root.Content, 2) {
		if pair[0].Value != "type" && slices.Contains(commonKeys, pair[0].Value) {
			part.Content = append(part.Content, pair...)
		}
	}
	return &part
}

func parseSignal(file, id string, content []byte, render signaltype.Render) (*Signal, error) {
	root, err := yamldoc.Parse(file, content)
	if root == nil {
		return nil, err
	}
	if err := yamldoc.CheckVersion(file, root); err != nil {
		return nil, err
	}
	var written signalFile
	faults := diag.All(err)
	signal := &Signal{ID: id}
	var queryErr error
	_, typeName := yamldoc.Entry(root, "type")
	sqlKey, _ := yamldoc.Entry(root, "sql")
	switch {
	case typeName != nil && sqlKey != nil:
		return nil, invalid(file, "a signal has either a type or sql").At(file, sqlKey.Line).
			WithHint("remove one; `where:` narrows the rows that a type checks")
	case typeName != nil:
		faults.Add(yamldoc.Decode(file, commonPart(root), &written))
		signal.Type = typeName.Value
		signal.Query, queryErr = signaltype.Compile(file, root, commonKeys, render)
		faults.Add(queryErr)
		written.SQL = signal.Query.SQL
	default:
		faults.Add(yamldoc.Decode(file, root, &written))
	}
	if len(faults) == 0 { // else a key that seems to be missing may only be misspelt
		faults = written.missingKeys(file)
	}
	if written.Severity != "" && !slices.Contains(severities, written.Severity) {
		fault := invalid(file, "the severity of a signal is high, medium or low, not %q", yamldoc.Clip(written.Severity))
		if key, _ := yamldoc.Entry(root, "severity"); key != nil {
			fault.At(file, key.Line)
		}
		faults.Add(fault.WithHint("choose one of those"))
	}
	if typeName == nil {
		signal.Query, queryErr = render(file, root, "sql")
		faults.Add(queryErr)
	}
	if queryErr != nil || written.SQL == "" {
		return nil, faults.Err()
	}
	signal.Description = strings.TrimSpace(written.Description)
	signal.Severity, signal.EntityType = written.Severity, written.EntityType
	return signal, faults.Err()
}

func (s signalFile) missingKeys(file string) (faults diag.List) {
	for _, required := range []struct{ key, value string }{
		{"description", s.Description}, {"severity", s.Severity}, {"entity_type", s.EntityType}, {"sql", s.SQL},
	} {
		if strings.TrimSpace(required.value) == "" {
			faults.Add(invalid(file, "the signal has no %s", required.key).
				WithHint("a signal has description, severity, entity_type, and either sql or a type"))
		}
	}
	return faults
}
