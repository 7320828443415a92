// Package syntax finds out what a query reads, and whether it is allowed, from
// DuckDB's own parse of it. Analyse binds nothing, so it needs no tables. Once they
// exist, WithoutLineage and Steady rewrite a query so that it has one result.
package syntax

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
)

// Facts are what a query's text says. Offsets count its bytes.
type Facts struct {
	// End is where the query ends, before any semicolon.
	End    int     `json:"end"`
	Tables []Table `json:"tables,omitempty"`
	Faults []Fault `json:"faults,omitempty"`
	// Collates is true where the query sets a collation, which no column type shows.
	Collates bool `json:"collates,omitempty"`
	// Sensitive is true where the rows can depend on the order or the storage of the inputs, whatever their types.
	Sensitive bool `json:"sensitive,omitempty"`
	// Combines is true where the query adds values up, or keeps one of several that are equal.
	// The types then decide whether it is sensitive.
	Combines bool `json:"combines,omitempty"`
	// Exact is true where the query is known to make no float or interval out of inputs that have none.
	Exact bool `json:"exact,omitempty"`
	// Sorts is true where the query has an ORDER BY, at any depth.
	Sorts bool  `json:"sorts,omitempty"`
	Order Order `json:"order,omitempty"`
	// Compares is true where whole rows meet in a DISTINCT, a GROUP BY ALL or a set operation.
	Compares bool  `json:"compares,omitempty"`
	Stars    Stars `json:"stars"`
	// MayReadClock is true where only ReadsClock can tell.
	MayReadClock bool `json:"may_read_clock,omitempty"`
}

// Table is a name in a FROM clause that is no CTE.
type Table struct {
	Catalog string `json:"catalog,omitempty"`
	Schema  string `json:"schema,omitempty"`
	Name    string `json:"name"`
	Offset  int    `json:"offset"`
}

// Fault is something that a model may not do.
type Fault struct {
	Type    diag.Type `json:"type"`
	Message string    `json:"message"`
	Hint    string    `json:"hint"`
	Offset  int       `json:"offset"`
}

// Err is the fault as an error, which has no place yet.
func (f Fault) Err() *diag.Error { return diag.Errorf(f.Type, "%s", f.Message).WithHint("%s", f.Hint) }

// parsed is the answer of json_serialize_sql.
type parsed struct {
	ErrorType    string `json:"error_type"`
	ErrorMessage string `json:"error_message"`
	Position     string `json:"position"`
	Statements   []any  `json:"statements"`
}

// malformed is false for SQL that is well formed but no plain SELECT.
func (p *parsed) malformed() bool { return p.ErrorType != "" && p.ErrorType != "not implemented" }

func parse(ctx context.Context, q duck.Querier, sql string) (*parsed, error) {
	if strings.ContainsRune(sql, 0) {
		return &parsed{ErrorType: "parser", ErrorMessage: "the SQL holds a NUL byte; save it as UTF-8"}, nil
	}
	var document string
	const serialize = "SELECT json_serialize_sql(?::VARCHAR, skip_null := true, skip_empty := true, skip_default := true)::VARCHAR"
	if err := q.QueryRowContext(ctx, serialize, sql).Scan(&document); err != nil {
		return nil, duck.Fault(err)
	}
	var p parsed
	if err := json.Unmarshal([]byte(document), &p); err != nil {
		return &parsed{ErrorType: "parser", ErrorMessage: fmt.Sprintf("the SQL nests too deeply, or holds a number out of range (%v)", err)}, nil
	}
	if p.ErrorType == "out of memory" { // an error and no Fault, since facts are remembered and this says nothing of the SQL
		return nil, duck.OutOfMemory(p.ErrorMessage)
	}
	return &p, nil
}

// Analyse reads a model's SQL. What is wrong with the SQL is in the Faults, not the error.
func Analyse(ctx context.Context, q duck.Querier, sql string) (Facts, error) {
	p, err := parse(ctx, q, sql)
	if err != nil {
		return Facts{}, err
	}
	if p.malformed() {
		return Facts{Faults: []Fault{p.syntaxFault(sql)}}, nil
	}
	end := len(sql)
	if len(p.Statements) != 1 || strings.Contains(sql, ";") {
		if end, err = queryEnd(ctx, q, sql); err != nil {
			return Facts{}, err
		}
	}
	w := walker{Facts{End: end, Exact: true}}
	switch {
	case p.ErrorType == "" && len(p.Statements) == 0:
		w.refuse(diag.ModelFailure, 0, "write one SELECT, or delete the file", "there is no query here")
	case end < 0:
		w.refuse(notOneSelect(sql), 0, "keep one SELECT; the file's name becomes the table's", "this must be exactly one SELECT")
	case p.ErrorType != "":
		w.refuse(diag.ModelFailure, max(0, strings.Index(strings.ToLower(sql), "pivot")),
			"list them: PIVOT … ON month IN ('01', '02')", "a PIVOT without IN (…) takes its columns from the data")
	default:
		w.walk(p.Statements, nil)
		query := AsNode(p.Statements[0]).Object("node")
		w.Order = orderFinder{}.of(query, nil)
		w.Stars = new(starFinder).of(query, nil)
	}
	return w.Facts, nil
}

// notOneSelect tells a statement that reaches for a file or a setting from one that is merely misplaced.
func notOneSelect(sql string) diag.Type {
	if reachesOut().MatchString(sql) {
		return diag.ForbiddenIO
	}
	return diag.ModelFailure
}

// Body returns a query without its semicolon, such that it can stand between
// "(" and "\n)" in a larger one. Anything but one read-only query is refused.
func Body(ctx context.Context, q duck.Querier, sql string) (string, error) {
	p, err := parse(ctx, q, sql)
	if err != nil {
		return "", err
	}
	if p.malformed() {
		return "", p.syntaxFault(sql).Err()
	}
	end, err := queryEnd(ctx, q, sql)
	if err != nil {
		return "", err
	}
	if end < 0 {
		return "", diag.Errorf(diag.ForbiddenIO, "only one SELECT can run here: the KLS is read-only").
			WithHint("to make a table, write a model in models/; to save rows, use --format csv")
	}
	return sql[:end], nil
}

// queryEnd is -1 unless sql, which is well formed, is one query. The parser
// decides which semicolon ends it, since strings and comments may hold others.
func queryEnd(ctx context.Context, q duck.Querier, sql string) (int, error) {
	const tries = 20 // semicolons after the query's end
	end := len(sql)
	for try := 0; ; try++ {
		p, err := parse(ctx, q, "FROM ("+sql[:end]+"\n)")
		if err != nil {
			return 0, err
		}
		if !p.malformed() {
			break
		}
		end = strings.LastIndexByte(sql[:end], ';')
		if end < 0 || try == tries {
			return -1, nil
		}
	}
	if end == len(sql) {
		return end, nil
	}
	rest, err := parse(ctx, q, sql[end:])
	if err != nil || rest.ErrorType != "" || len(rest.Statements) > 0 {
		return -1, err
	}
	return end, nil
}

func (p *parsed) syntaxFault(sql string) Fault {
	if duck.TooDeep(p.ErrorMessage) {
		return Fault{diag.LimitExceeded, duck.TooDeepMessage, duck.TooDeepHint, 0}
	}
	// The parser counts characters, where everything after it counts bytes.
	characters, _ := strconv.Atoi(p.Position)
	offset := len(strings.TrimRight(sql, " \t\r\n"))
	for at := range sql {
		characters--
		if characters < 0 {
			offset = min(at, offset)
			break
		}
	}
	if at := strings.Index("\n"+sql, "\n<<<<<<< "); at >= 0 {
		const hint = "keep the lines that you want from between <<<<<<< and >>>>>>>, and delete the markers"
		return Fault{diag.ModelFailure, "a merge left a conflict here", hint, at}
	}
	const hint = "mend the SQL there or just before; a name with spaces, or that is a keyword, needs double quotes"
	return Fault{diag.ModelFailure, p.ErrorMessage, hint, offset}
}
