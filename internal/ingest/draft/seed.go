package draft

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// Seed marks a file as a dbt seed, whose columns get the types that dbt gives them.
type Seed struct {
	// Declared has the seed's column_types, with names and types in lower case.
	Declared map[string]string
}

// seedValues says what some value of a column is not. dbt knows fewer spellings than a draft does.
type seedValues struct {
	seen                                       bool
	notNumber, notDate, notTimestamp, notTruth bool
	fraction, beyondInteger                    bool
	// notZulu is set by a value unlike 2026-01-31T08:00:00Z.
	notZulu bool
}

var (
	seedDate      = lazy.Regexp(`^\d{4}-\d\d?-\d\d?$`)
	seedTimestamp = lazy.Regexp(`^\d{4}-\d\d?-\d\d?( \d\d?:\d\d:\d\d|T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+][\d:]+)?)$`)
)

func (s *seedValues) add(text []byte) {
	value := bytes.TrimSpace(text)
	if len(value) == 0 {
		return
	}
	s.seen = true
	s.notTruth = s.notTruth || !bytes.EqualFold(value, []byte("true")) && !bytes.EqualFold(value, []byte("false"))
	s.notDate = s.notDate || !seedDate().Match(value)
	s.notTimestamp = s.notTimestamp || !seedTimestamp().Match(value)
	s.notZulu = s.notZulu || len(value) != len("2026-01-31T08:00:00Z") || value[len(value)-1] != 'Z'
	if s.notNumber {
		return
	}
	number, err := strconv.ParseFloat(string(value), 64)
	s.notNumber = err != nil || len(bytes.Trim(value, "+-.0123456789eE")) > 0
	s.fraction = s.fraction || number != math.Trunc(number)
	s.beyondInteger = s.beyondInteger || number > math.MaxInt32 || number < math.MinInt32
}

// retype replaces the drafted types of a table with dbt's.
func (s *Seed) retype(t *Table) {
	for _, c := range t.Columns {
		drafted := c.Type
		declared, ok := s.Declared[strings.ToLower(c.Name)]
		if ok {
			c.Type = c.declaredType(declared)
		} else {
			c.Type = c.inferredType()
		}
		if ok || c.Type != drafted {
			outdated := "column " + tabular.Quote(c.Name) + " stays text"
			t.Notices = slices.DeleteFunc(t.Notices, func(n diag.Notice) bool { return strings.HasPrefix(n.Message, outdated) })
		}
		if !ok && c.Type.Padded && c.Zeros() != "" {
			t.notify("codes", "column %s is a number, as in dbt, so %s loses its leading zero; "+
				"if it is a code, declare it as text in pipeline.yml", tabular.Quote(c.Name), c.Zeros())
		}
	}
}

// inferredType is dbt's type for a column without a declared one. Where dbt could not load the values, the draft stands.
func (c *Column) inferredType() afs.Column {
	s := c.seed
	switch {
	case !s.seen:
		return afs.Column{Type: "integer"}
	case !s.notNumber && s.fraction:
		return c.seedNumber("double")
	case !s.notNumber && !s.beyondInteger && c.numbers.shortened.row == 0:
		return c.seedNumber("integer")
	case !s.notTimestamp && c.Type.Type == "timestamptz" && !s.notZulu:
		return afs.Column{Type: "timestamp", Format: "%Y-%m-%dT%H:%M:%SZ"}
	case !s.notNumber, !s.notDate, !s.notTimestamp, !s.notTruth:
		return c.Type
	}
	return afs.Column{Type: "text"}
}

func (c *Column) seedNumber(kind string) afs.Column {
	return afs.Column{Type: kind, Padded: c.Zeros() != "" || c.codes.Found()}
}

// declaredType is the declared type where the values surely have it. Otherwise the draft stands, and ref() casts it.
func (c *Column) declaredType(declared string) afs.Column {
	s := c.seed
	base, _, _ := strings.Cut(declared, "(")
	whole := !s.notNumber && !s.fraction && !s.beyondInteger && c.numbers.shortened.row == 0
	switch strings.TrimSpace(base) {
	case "text", "varchar", "string", "char", "character varying":
		return afs.Column{Type: "text"}
	case "integer", "int", "int4":
		if whole {
			return c.seedNumber("integer")
		}
	case "bigint":
		if whole {
			return c.seedNumber("bigint")
		}
	case "double", "float8", "float", "float4", "real": // DuckDB's cast of a decimal to a float can miss the nearest one
		if !s.notNumber {
			return c.seedNumber("double")
		}
	case "date", "timestamp", "boolean":
		if !s.seen {
			return afs.Column{Type: strings.TrimSpace(base)}
		}
	}
	return c.Type
}
