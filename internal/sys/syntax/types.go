package syntax

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// sumTag starts the text that marks a sum, so that it can be found again in the plan.
const sumTag = "jin sum "

// filterKey is the field that holds the FILTER of an aggregate or a window function.
func filterKey(call Node) string {
	if call.Text("class") == "WINDOW" {
		return "filter_expr"
	}
	return "filter"
}

// learnTypes finds out from the plan which sums add floats, and whether values that are equal but not the same meet.
func (r *rewriter) learnTypes(tree Node) error {
	if len(innerFirst(tree, needsTypes)) == 0 {
		return nil
	}
	calls := innerFirst(tree, isSum)
	plan, err := r.planTagged(tree, calls)
	if err != nil {
		return err
	}
	floats, others := sumsIn(plan)
	Descend(plan, func(n Node) { r.sensitive = r.sensitive || picksAmongEquals(n) })
	r.floatSums = map[uintptr]bool{}
	for i, call := range calls {
		tag := fmt.Sprint(sumTag, i)
		if floats[tag] {
			// COLUMNS(…) can bring several types to one call.
			r.floatSums[call.Identity()] = !others[tag] && call["distinct"] != true && len(call.List("children")) == 1
			r.sensitive = r.sensitive || !r.floatSums[call.Identity()]
		}
	}
	// A PIVOT may put a FILTER of its own in the place of the tag, and takes only one aggregate to an expression.
	r.sensitive = r.sensitive || floats[""]
	Descend(tree, func(n Node) {
		for _, call := range Own(n["aggregates"], isSum) {
			if _, tagged := r.floatSums[call.Identity()]; tagged || floats[""] {
				r.floatSums[call.Identity()] = false
				r.sensitive = true
			}
		}
	})
	return nil
}

// sumsIn returns the tags of a plan's sums of floats, and those of its other sums. A sum with none has "".
func sumsIn(plan Node) (floats, others map[string]bool) {
	floats, others = map[string]bool{}, map[string]bool{}
	Descend(plan, func(n Node) {
		if !slices.Contains(sums, n.Text("name")) || len(n.List("arguments")) == 0 {
			return
		}
		tag := ""
		Descend([]any{n["filter"], n["filters"]}, func(part Node) {
			if strings.HasPrefix(part.Text("value"), sumTag) {
				tag = part.Text("value")
			}
		})
		if n.Nodes("arguments")[0].Text("id") == "DOUBLE" {
			floats[tag] = true
		} else {
			others[tag] = true
		}
	})
	return floats, others
}

func isSum(n Node) bool { return slices.Contains(sums, n.Function()) }

// needsTypes reports whether one part of a tree adds values up or compares them to keep one.
func needsTypes(n Node) bool {
	return isExact(n) && !strings.HasPrefix(n.Function(), "count") || compares(n) || len(n.List("group_sets")) > 0 ||
		n.Text("type") == "PIVOT" || n.Text("type") == "RECURSIVE_CTE_NODE"
}

// exactFunctions are common, and make no float. The intervals that they make have one spelling.
var exactFunctions = strings.Fields(`+ - * || ~~ !~~ count count_star sum min max abs upper lower trim concat left
	right substring replace length year month day date_trunc strftime`)

// exactType matches the types in which equal values are the same, and that no arithmetic turns into a float.
var exactType = lazy.Regexp(`(?i)^(VARCHAR|TEXT|BOOLEAN|U?(TINYINT|SMALLINT|INT|INTEGER|BIGINT)|HUGEINT|DATE|` +
	`TIMESTAMP( WITH TIME ZONE)?|DECIMAL(\(\d+,\d+\))?|NULL)$`)

// HaveExactTypes reports whether a query that is Facts.Exact is safe on such columns, with no need of a plan.
func HaveExactTypes(columns []duck.Column) bool {
	return !slices.ContainsFunc(columns, func(c duck.Column) bool { return !exactType().MatchString(c.Type) })
}

// staysExact reports whether one part of a tree is known to bring in no other type than those.
func staysExact(n Node) bool {
	switch n.Text("class") {
	case "FUNCTION", "WINDOW":
		return slices.Contains(exactFunctions, n.Function())
	case "CAST":
		return exactType().MatchString(n.Object("cast_type").Text("id"))
	case "CONSTANT":
		return exactType().MatchString(n.Object("value").Object("type").Text("id"))
	}
	return true
}

// planTagged plans the query with a FILTER on each call that names it by its index.
func (r *rewriter) planTagged(tree Node, calls []Node) (Node, error) {
	for i, call := range calls {
		key := filterKey(call)
		filter := call[key]
		call[key] = cast(Constant("VARCHAR", fmt.Sprint(sumTag, i)), "BOOLEAN")
		defer func() { call[key] = filter }()
	}
	sql, err := r.Print(tree)
	if err != nil {
		return nil, err
	}
	return r.plan(sql)
}

// picksAmongEquals reports whether a step of a plan keeps one of several equal values that need not be the same:
// 0.0 equals -0.0, and 30 days equal a month.
func picksAmongEquals(step Node) (picks bool) {
	compared := []any{step["groups"], step["distinct_targets"]}
	name := step.Text("name")
	if slices.Contains(exactAggregates, name) && !strings.Contains(name, "count") {
		compared = append(compared, step["children"])
	}
	if slices.Contains([]string{"LOGICAL_EXCEPT", "LOGICAL_INTERSECT", "LOGICAL_RECURSIVE_CTE"}, step.Text("type")) {
		for _, side := range step.Nodes("children") {
			compared = append(compared, side["expressions"])
		}
	}
	Descend(compared, func(n Node) {
		picks = picks || slices.Contains([]string{"FLOAT", "DOUBLE", "INTERVAL", "VARIANT"}, n.Text("id"))
	})
	return picks
}

// ReadsClock finds the calls that depend on today's date though their names do not show it.
// The query's tables must exist. It is needed only where Facts.MayReadClock is set.
func ReadsClock(ctx context.Context, q duck.Querier, sql string) *Fault {
	e := Editor{ctx, q}
	plan, _ := e.plan(sql) // running the query tells what else is wrong with it
	if fault := clockIn(plan); fault != nil {
		return fault
	}
	// The arguments of LIMIT and of table functions are computed before there is a plan.
	tree, _ := e.Parse(sql)
	for _, call := range innerFirst(tree, func(n Node) bool { return n.Function() == "timezone" }) {
		alone, _ := e.Print(SelectValue(call))
		plan, _ = e.plan(alone)
		if fault := clockIn(plan); fault != nil {
			fault.Offset = call.location()
			return fault
		}
	}
	return nil
}

func clockIn(plan Node) (fault *Fault) {
	Descend(plan, func(n Node) {
		if n.Text("expression_class") != "BOUND_FUNCTION" {
			return
		}
		name, arguments := n.Text("name"), n.Nodes("arguments")
		if hint, unstable := unstableFunctions[name]; unstable {
			fault = &Fault{diag.ModelFailure, name + "() can differ between runs", hint, n.location()}
		}
		if name == "timezone" && len(arguments) == 2 && arguments[0].Text("id") == "VARCHAR" &&
			arguments[1].Text("id") == "TIME WITH TIME ZONE" {
			const message = "AT TIME ZONE on a time without a date uses today's daylight saving"
			const hint = "add the date first: (day + time) AT TIME ZONE '…'"
			fault = &Fault{diag.ModelFailure, message, hint, n.location()}
		}
	})
	return fault
}

// location is the offset of a node in a tree that an editor returned, or 0.
func (n Node) location() int {
	digits, _ := n["query_location"].(json.Number)
	at, err := digits.Int64()
	if err != nil {
		return 0
	}
	return int(at)
}
