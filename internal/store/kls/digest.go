package kls

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// Content is what a table holds.
type Content struct {
	// Digest covers the columns' names and types, and the rows in any order.
	Digest string `json:"digest"`
	// OrderedDigest also covers the rows' order. Where no reader's result can depend on that, it is the Digest.
	OrderedDigest string        `json:"ordered_digest"`
	Rows          int64         `json:"rows"`
	Columns       []duck.Column `json:"columns" duck:"STRUCT(name VARCHAR, type VARCHAR)[]"`
	// Query gave the rows, before its ties were broken. It is set only where it differs from the table's SQL.
	Query string `json:"query,omitempty" duck:"-"`
	// Sums give the digests. The manifests of release 0.1.0 lack them.
	Sums Sums `json:"sums,omitzero" duck:"-"`
}

// InOrder reports whether a table that was just measured has these rows, in their order if that matters.
func (c Content) InOrder(measured Content) bool {
	return c.OrderedDigest == measured.OrderedDigest || c.OrderedDigest == measured.Digest
}

// hashedAsIs are the types for which DuckDB's hash() tells all values apart, bar
// chance. It gives one hash for [] and NULL, for a month and 30 days, and for 0
// and -1 in 128 bits, so every other type is hashed as text.
var hashedAsIs = lazy.Regexp(`^(VARCHAR|BLOB|BOOLEAN|U?(TINYINT|SMALLINT|INTEGER|BIGINT)|DATE|TIME|TIMESTAMP( WITH TIME ZONE)?|DECIMAL\((\d|1[0-8]),\d+\))$`)

// lossyAsText finds the types, at any depth, of which two values can have one text. That of a UNION lacks its tag and
// that of a VARIANT its type, an array does not quote its texts, and the offset +01:00:30 is printed as +01:30.
var lossyAsText = lazy.Regexp(`UNION\(|VARIANT|\[\d+\]|TIME WITH TIME ZONE`)

// sortKey tells apart the values that lossyAsText is about. It makes one of 0.0 and -0.0, which their text does not.
func sortKey(name string) string { return "create_sort_key(" + name + ", 'ASC NULLS LAST')" }

// Exact is an expression on a column that is equal for two values only if they are the same.
func Exact(c duck.Column) string {
	switch name := duck.Ident(c.Name); {
	case c.Type == "VARCHAR":
		return name + ` COLLATE "binary"`
	case hashedAsIs().MatchString(c.Type):
		return name
	case c.IsFloat():
		return "if(isnan(" + name + "), 'nan', " + name + "::VARCHAR)"
	case lossyAsText().MatchString(c.Type):
		text := "coalesce(" + name + "::VARCHAR, 'NULL') || ' #' || left(md5(" + sortKey(name) + "), 16)"
		return "if(" + name + " IS NULL, NULL, " + text + `) COLLATE "binary"`
	default:
		return name + `::VARCHAR COLLATE "binary"`
	}
}

// Measure reads a table or view, given by its quoted name.
func Measure(ctx context.Context, q duck.Querier, table string) (Content, error) {
	return measure(ctx, q, table, true, counted(0))
}

// MeasureByText is Measure as release 0.1.0 had it, which took each value of an unusual type for its text.
// It serves to check what the files of that release say of themselves.
func MeasureByText(ctx context.Context, q duck.Querier, table string) (Content, error) {
	return measure(ctx, q, table, false, counted(0))
}

// MeasureNew is Measure for a table, and no view, from which no row was ever deleted. It can use several threads.
func MeasureNew(ctx context.Context, q duck.Querier, table string) (Content, error) {
	columns, err := duck.Describe(ctx, q, table)
	if err != nil {
		return Content{}, err
	}
	if _, hidesIDs := duck.ColumnNamed(columns, "rowid"); hidesIDs {
		return Measure(ctx, q, table)
	}
	return measure(ctx, q, table, true, "rowid + 1")
}

// counted numbers the rows as if so many came before them. It holds a query to one thread.
func counted(before int64) string { return "row_number() OVER () + " + strconv.FormatInt(before, 10) }

// measure takes each row's place in the order from the expression position.
func measure(ctx context.Context, q duck.Querier, table string, exact bool, position string) (Content, error) {
	columns, err := duck.Describe(ctx, q, table)
	if err != nil {
		return Content{}, err
	}
	var values []string
	for _, c := range columns {
		switch name := duck.Ident(c.Name); {
		case hashedAsIs().MatchString(c.Type):
			values = append(values, name)
		case c.IsFloat():
			// hash() makes one of 0.0 and -0.0. The sign of a NaN is left out: it differs between CPUs.
			values = append(values, name, "signbit("+name+") AND NOT isnan("+name+")")
		case exact && lossyAsText().MatchString(c.Type):
			values = append(values, name+"::VARCHAR", sortKey(name))
		default:
			values = append(values, name+"::VARCHAR")
		}
	}
	// hash() ends with an exclusive or, so it is applied again: else a sum would miss two rows trading a value.
	content := Content{Columns: columns}
	query := "SELECT count(*), coalesce(sum(hash(h)), 0)::VARCHAR, coalesce(sum(hash(hash(h, n))), 0)::VARCHAR " +
		"FROM (SELECT hash(" + strings.Join(values, ", ") + ") AS h, " + position + " AS n FROM " + table + ")"
	err = q.QueryRowContext(ctx, query).Scan(&content.Rows, &content.Sums.Unordered, &content.Sums.Ordered)
	content.seal()
	return content, err
}

// Digest is the content digest of a KLS with these tables.
func Digest(tables []*Table) string {
	parts := make([]string, len(tables))
	for i, t := range tables {
		parts[i] = files.Key(t.Schema, t.Table, t.Digest)
	}
	slices.Sort(parts)
	return files.Key(parts...)
}

// TotalOrder sorts rows as they were delivered, as far as their lineage columns tell, and then by all their values.
func TotalOrder(columns []duck.Column) string {
	var keys []string
	for _, name := range []string{"_period", "_delivery", "_source_file", "_row_number"} {
		if c, ok := duck.ColumnNamed(columns, name); ok {
			keys = append(keys, duck.Ident(c.Name))
		}
	}
	for _, c := range columns {
		if name := duck.Ident(c.Name); c.Type != "VARCHAR" && !slices.Contains(keys, name) {
			keys = append(keys, name)
		}
		if exact := Exact(c); !slices.Contains(keys, exact) {
			keys = append(keys, exact)
		}
	}
	return strings.Join(keys, ", ")
}
