package trace

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/syntax"
)

// Trace is the way from the result of a query to the deliveries.
type Trace struct {
	// Exact is false if a step names whole inputs, of which perhaps only some rows count.
	Exact bool `json:"exact"`
	// HeldBack names the tables at which the trace stops, since the KLS is a subset that lacks them.
	// The deliveries behind those are missing.
	HeldBack []string `json:"held_back,omitempty"`
	// Steps start with the query. Each comes before those that it reads.
	Steps      []*Step     `json:"steps"`
	Deliveries []*Delivery `json:"deliveries"`

	// Figure is a query of the result that was traced.
	Figure string `json:"-"`
	// Delivered is a query of the delivered rows, with their table, file, sheet, row and values.
	Delivered string `json:"-"`
}

// Step is a model on the way.
type Step struct {
	// Model is QueryStep for the traced query.
	Model string `json:"model"`
	File  string `json:"file,omitempty"`
	// Expressions compute the traced columns. A column that is only passed on has none.
	Expressions []Expression `json:"expressions"`
	// Filters are the joins and conditions that the rows have passed.
	Filters []string `json:"filters"`
	// RowsOut counts the model's rows that the figure comes from, and RowsIn the rows of Inputs that those come from.
	RowsIn  int64   `json:"rows_in"`
	RowsOut int64   `json:"rows_out"`
	Inputs  []Input `json:"inputs"`
	Exact   bool    `json:"exact"`
	// Reason says why the step is not exact.
	Reason string `json:"reason,omitempty"`
	// HeldBack names the tables that the model reads and the KLS lacks.
	HeldBack []string `json:"held_back,omitempty"`
}

// IsWholesale reports whether the step names all rows of some inputs, of which perhaps only some count.
func (s *Step) IsWholesale() bool { return !s.Exact && (len(s.HeldBack) == 0 || len(s.Inputs) > 0) }

// QueryStep stands for the traced query among the models.
const QueryStep = "(query)"

// Expression is how a model, or a CTE in it, computes a column.
type Expression struct {
	Column string `json:"column"`
	SQL    string `json:"sql"`
}

// Input counts the rows of a table that a step's rows come from.
type Input struct {
	Table string `json:"table"`
	Rows  int64  `json:"rows"`
}

// Back traces every cell of a query's result.
func (t *Tracer) Back(query string) (*Trace, error) {
	body, err := t.checked(query)
	if err != nil {
		return nil, err
	}
	w := &walk{Tracer: t, pending: map[*relation]*marks{}, seen: map[*relation]*marks{}, visits: map[*model]*visit{}}
	var trace *Trace
	err = finish(func() {
		asked := t.newModel(nil)
		result := asked.answer(body)
		w.want(result, indexes(len(result.columns)), result.allRows())
		for len(w.pending) > 0 {
			w.follow(slices.MaxFunc(slices.Collect(maps.Keys(w.pending)), byRank))
		}
		trace = w.report()
		trace.Figure = "SELECT " + result.named() + " FROM " + result.table
	})
	return trace, err
}

// checked holds a query to the rules of a model's, binds it, and returns it without its semicolon.
func (t *Tracer) checked(query string) (string, error) {
	if _, err := kls.Prepare(t.ctx, t.conn, query); err != nil {
		return "", err
	}
	facts, err := syntax.Analyse(t.ctx, t.conn, query)
	if err != nil {
		return "", err
	}
	if len(facts.Faults) > 0 {
		return "", facts.Faults[0].Err()
	}
	return query[:facts.End], nil
}

// answer runs the traced query, and returns its rows as a relation.
func (m *model) answer(sql string) *relation {
	m.asked = sql
	result := m.newRelation(m, sql)
	var explained *route
	doubt := m.doubtOf(func() {
		tree := m.prepare(sql)
		steady := m.newRelation(m, m.sql(tree, nil))
		explained = m.match(steady, m.relation(tree, nil))
		for i := range steady.columns {
			steady.columns[i].name = result.columns[i].name
		}
		result = steady
	})
	if doubt != "" {
		explained = sameRows(m.inDoubt(result, m.inputs(), doubt))
	}
	result.takeFrom(fixed(explained))
	m.result = result
	return result
}

// byRank puts a relation after those that it reads, so that each is seldom followed twice.
func byRank(a, b *relation) int {
	rank := func(r *relation) (model, serial int) {
		switch {
		case r.model == nil:
			return -1, r.serial
		case r.stored != nil:
			return r.model.rank, math.MaxInt
		}
		return r.model.rank, r.serial
	}
	aModel, aSerial := rank(a)
	bModel, bSerial := rank(b)
	return cmp.Or(cmp.Compare(aModel, bModel), cmp.Compare(aSerial, bSerial), cmp.Compare(a.table, b.table))
}

// walk is one trace on its way back.
type walk struct {
	*Tracer
	// pending has the rows that are yet to be followed, and seen those that were.
	pending, seen map[*relation]*marks
	visits        map[*model]*visit
}

// visit is what a walk has met in one model.
type visit struct {
	// relations are in the order in which they were followed.
	relations []*relation
	inputs    map[*kls.Table]*marks
}

func (w *walk) want(r *relation, columns []int, rows string) (marked mark, found bool) {
	var fresh marks
	if !w.mark(&fresh, columns, rows) {
		return mark{}, false
	}
	w.pending[r] = w.merged(w.pending[r], fresh[0])
	return fresh[0], true
}

// merged adds a set of rows to others, of which there may be none yet.
func (w *walk) merged(to *marks, m mark) *marks {
	if to == nil {
		return &marks{m}
	}
	w.mark(to, m.columns, m.rows)
	return to
}

func (w *walk) follow(r *relation) {
	wanted := *w.pending[r]
	delete(w.pending, r)
	if r.model != nil && w.seen[r] == nil {
		if w.visits[r.model] == nil {
			w.visits[r.model] = &visit{inputs: map[*kls.Table]*marks{}}
		}
		w.visits[r.model].relations = append(w.visits[r.model].relations, r)
	}
	for _, m := range wanted {
		w.seen[r] = w.merged(w.seen[r], m)
		for _, l := range r.links {
			columns := r.inputColumns(l, m.columns)
			if !l.always && len(columns) == 0 {
				continue
			}
			route := w.open(r, l, m.rows)
			if route.input.doubt != "" && !l.always {
				columns = indexes(len(route.input.columns))
			}
			marked, found := w.want(route.input, columns, route.back(m.rows))
			if table := route.input.stored; found && table != nil {
				inputs := w.visits[r.model].inputs
				inputs[table] = w.merged(inputs[table], mark{rows: marked.rows})
			}
		}
	}
}

// open opens a link. Some run SQL only now; if that fails, the route leads to all that the model reads.
func (t *Tracer) open(r *relation, l *link, rows string) (opened *route) {
	doubt := t.doubtOf(func() { opened = l.open(rows) })
	if doubt == "" {
		return opened
	}
	return sameRows(r.model.inDoubt(r, r.model.inputs(), doubt))
}

func (w *walk) report() *Trace {
	trace := &Trace{Exact: true, Steps: []*Step{}}
	models := slices.SortedFunc(maps.Keys(w.visits), func(a, b *model) int { return b.rank - a.rank })
	for _, m := range models {
		step := w.step(m)
		trace.Steps = append(trace.Steps, step)
		trace.Exact = trace.Exact && step.Exact
		for _, name := range step.HeldBack {
			trace.HeldBack = appendNew(trace.HeldBack, name)
		}
	}
	trace.Deliveries, trace.Delivered = w.deliveries()
	return trace
}

func (w *walk) step(m *model) *Step {
	step := &Step{Model: QueryStep, Expressions: []Expression{}, Filters: []string{}, Inputs: []Input{}}
	output := m.result
	if m.table != nil {
		step.Model, step.File = m.table.Name, m.table.Path
		output = w.stored[m.table]
	}
	step.RowsOut = w.count(w.seen[output].rows())
	for _, r := range slices.Backward(w.visits[m].relations) {
		step.Reason = cmp.Or(step.Reason, r.doubt)
		for _, c := range r.clauses {
			step.Filters = appendNew(step.Filters, w.spellClause(c))
		}
		for i, c := range r.columns {
			if c.expression != nil && len(w.seen[r].having(i)) > 0 {
				step.Expressions = appendNew(step.Expressions, Expression{c.name, w.spell(c.expression)})
			}
		}
	}
	step.Exact = step.Reason == ""
	step.HeldBack = w.heldBackOf(m.table)
	for _, table := range w.manifest.Tables {
		if read := w.visits[m].inputs[table]; read != nil {
			input := Input{table.Name, w.count(read.rows())}
			step.Inputs = append(step.Inputs, input)
			step.RowsIn += input.Rows
		}
	}
	return step
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
