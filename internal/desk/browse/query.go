package browse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/syntax"
)

// typedPrefix stands before a user's text in its query.
const typedPrefix = "FROM ("

const onlyTables = "SQL here reads only what the page Tables lists"

// Query runs a user's SQL in the child process, under the rules for a model, and keeps at most limit rows.
func (s *Store) Query(ctx context.Context, text string, limit int) (*Grid, error) {
	answer, err := s.ask(ctx, request{SQL: text, Limit: limit})
	return answer.Grid, err
}

// admit returns a user's query in a form that can stand in a larger one, if it reads only the KLS's tables.
func (s *Store) admit(ctx context.Context, text string) (query, error) {
	facts, err := syntax.Analyse(ctx, s.reader.Conn, text)
	if err != nil {
		return query{}, explain(ctx, err)
	}
	if facts.End < 0 {
		return query{}, diag.Errorf(diag.ForbiddenIO, "only one SELECT can run here").
			WithHint("the desk reads tables, and changes none")
	}
	var faults diag.List
	for _, found := range facts.Faults {
		fault := diag.Errorf(found.Type, "%s", found.Message).WithHint("%s", found.Hint)
		if found.Type == diag.ForbiddenIO {
			fault.WithHint(onlyTables)
		}
		faults.Add(pointAt(fault, text, found.Offset))
	}
	q := query{sql: typedPrefix + text[:facts.End] + "\n)", typed: text, of: &Figure{SQL: text}}
	for _, table := range facts.Tables {
		if fault := s.holds(table); fault != nil {
			faults.Add(pointAt(fault, text, table.Offset))
		} else if t := s.tableNamed(table); t != nil && !slices.Contains(q.reads, t.Name) {
			q.reads = append(q.reads, t.Name)
		}
	}
	if err := faults.Err(); err != nil {
		return query{}, err
	}
	q.columns, err = duck.Describe(ctx, s.reader.Conn, q.sql)
	return q, q.explain(ctx, err, duck.DescribePrefix)
}

// steadied breaks a query's ties as a model's and a trace's are broken, so that a trace finds the rows that were shown.
func (s *Store) steadied(ctx context.Context, q query) query {
	if len(q.reads) == 0 {
		return q
	}
	steady, _ := syntax.Steady(ctx, s.reader.Conn, q.sql)
	q.rewritten = steady != q.sql
	q.sql = steady
	return q
}

// explain words an error of the statement that has before in front of the query, and points at the user's text.
func (q query) explain(ctx context.Context, err error, before string) error {
	if err == nil {
		return nil
	}
	if q.rewritten {
		return explain(ctx, err)
	}
	offset := duck.Explain(err).Offset() - len(before) - len(typedPrefix)
	return pointAt(diag.All(explain(ctx, err))[0], q.typed, offset)
}

// pointAt starts a fault's details with the line and the character at a byte of the text, if it has that byte.
func pointAt(fault *diag.Error, text string, offset int) *diag.Error {
	// So many characters stand on each side of the place, which fits a phone.
	const left, right = 20, 16
	if text == "" || offset < 0 || offset > len(text) {
		return fault
	}
	before := []rune(text[strings.LastIndexByte(text[:offset], '\n')+1 : offset])
	rest, _, _ := strings.Cut(text[offset:], "\n")
	after := []rune(strings.TrimRight(rest, "\r"))
	fault.Line = strings.Count(text[:offset], "\n") + 1
	place := fmt.Sprintf("Line %d, character %d:", fault.Line, len(before)+1)
	if len(before) > left {
		before = append([]rune("…"), before[len(before)-left:]...)
	}
	if len(after) > right {
		after = append(after[:right], '…')
	}
	line := strings.ReplaceAll(string(before)+string(after), "\t", " ")
	fault.Details = append([]string{place, line, strings.Repeat(" ", len(before)) + "^"}, fault.Details...)
	return fault
}

// nameOf is a table's name as the manifest has it, but for letter case.
func nameOf(table syntax.Table) string {
	if table.Schema == "" || strings.EqualFold(table.Schema, "main") {
		return table.Name
	}
	return table.Schema + "." + table.Name
}

// tableNamed finds the table of a FROM clause, or returns nil.
func (s *Store) tableNamed(table syntax.Table) *kls.Table {
	for _, t := range s.Manifest.Tables {
		if strings.EqualFold(t.Name, nameOf(table)) {
			return t
		}
	}
	return nil
}

// holds refuses a name that DuckDB would take for a file, or for a view of its own settings and paths.
func (s *Store) holds(table syntax.Table) *diag.Error {
	// As one name, 'a.csv' is a file even where the schema a has a table csv.
	listed := !strings.Contains(table.Name, ".") && s.tableNamed(table) != nil
	described := strings.EqualFold(table.Schema, kls.Schema(s.Manifest.Tenant)) && !strings.ContainsAny(table.Name, "./")
	if table.Catalog == "" && (listed || described) {
		return nil
	}
	var known []string
	for _, t := range s.Manifest.Tables {
		known = append(known, t.Name)
	}
	fault := diag.Errorf(diag.ForbiddenIO, "this build has no table %s", nameOf(table)).WithHint(onlyTables)
	if s.Manifest.HoldsBack(nameOf(table)) {
		fault = kls.HeldBackFault(diag.ForbiddenIO, nameOf(table))
	}
	if near := diag.Nearest(nameOf(table), known); near != "" {
		fault.WithHint("did you mean %s?", near)
	}
	return fault
}
