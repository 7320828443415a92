package engine

import (
	"context"
	"database/sql"
	"slices"
	"sync"
	"time"

	"github.com/git-jin/git-jin/internal/model/plan"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/syntax"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// TableStore is where a run finds tables and puts them. Whatever it reuses or keeps
// is then readable under the node's name in the session's default catalog.
// Reserve and Keep are called side by side, each on its own connection.
type TableStore interface {
	// Reuse fills in the table's content and kind if the store has its fingerprint.
	Reuse(ctx context.Context, conn *sql.Conn, t *kls.Table) (bool, error)
	// Reserve clears the way for a table or view, and returns the quoted name to create it under.
	// A table's name includes its catalog, since another may be the default while it is made.
	Reserve(ctx context.Context, conn *sql.Conn, t *kls.Table) (string, error)
	// Keep takes in a table that has been created and measured.
	Keep(ctx context.Context, conn *sql.Conn, t *kls.Table) error
}

// Outcome is what a run did. After a failure it holds what succeeded.
type Outcome struct {
	// Tables and Tests are all of the plan's, reused or not, in its order.
	Tables []*kls.Table
	Tests  []*kls.Test
	// Steps are the nodes that ran.
	Steps []Step
}

// Step is one node that ran.
type Step struct {
	Name       string    `json:"name"`
	Kind       plan.Kind `json:"kind"`
	Reason     string    `json:"reason"`
	Rows       int64     `json:"rows"`
	DurationMS int64     `json:"duration_ms"`
	// Appended is true where the table kept its rows, and only the new ones were computed.
	Appended bool `json:"appended,omitempty"`
	// Internal is true for a table that findings is made from.
	Internal bool `json:"-"`
}

// task is a node that must run.
type task struct {
	node  *plan.Node
	table *kls.Table
	step  Step
	err   error
}

type run struct {
	*Job
	session *Session
	store   TableStore
	before  previous
	bar     *ui.Bar

	// tables has each node that succeeded. Of a test's, only the fingerprint and the rows count.
	tables map[*plan.Node]*kls.Table
	// described is keyed by a question's SQL, since the tests of each column of a table ask the same.
	described map[string]description
	outcome   Outcome
	faults    diag.List
	// alone is held for writing by a sensitive query, and for reading by every other.
	alone sync.RWMutex
	// threaded is true while the database has several threads.
	threaded bool
}

// Run carries out a job in a confined session. A failed node stops only those
// that read it, so that one run reports all faults.
func (s *Session) Run(ctx context.Context, job *Job, store TableStore) (*Outcome, error) {
	r := &run{Job: job, session: s, store: store, before: job.previous(), tables: map[*plan.Node]*kls.Table{}}
	r.described = map[string]description{}
	r.bar = job.UI.Bar("Building", int64(len(job.Plan.Nodes)))
	defer r.bar.Done()
	for rest := job.Plan.Nodes; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(n *plan.Node) bool { return n.Level != rest[0].Level })
		if end < 0 {
			end = len(rest)
		}
		if err := r.level(ctx, rest[:end]); err != nil {
			return &r.outcome, append(r.faults, duck.Fault(err)).Err()
		}
		rest = rest[end:]
	}
	r.gather()
	return &r.outcome, r.faults.Err()
}

func (r *run) level(ctx context.Context, nodes []*plan.Node) error {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *plan.Node) bool {
		return slices.ContainsFunc(n.Inputs, func(input *plan.Node) bool { return r.tables[input] == nil })
	})
	unsettled := r.settleAll(ctx, nodes)
	var tasks []*task
	for i, n := range nodes {
		if err := unsettled[i]; err != nil {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			r.faults.Add(err)
			continue
		}
		if n == r.RenderOnly {
			continue
		}
		t := r.describe(n, r.tables)
		reused, err := r.reuse(ctx, n, t)
		if err != nil {
			return err
		}
		if reused {
			r.tables[n] = t
			r.bar.Add(1)
		} else {
			step := Step{Name: t.Name, Kind: n.Kind, Internal: n.IsInternal(), Reason: r.before.reason(n, t, r.tables)}
			tasks = append(tasks, &task{node: n, table: t, step: step})
		}
	}
	if err := r.runLevel(ctx, tasks); err != nil {
		return err
	}
	for _, t := range tasks {
		if t.err != nil {
			r.faults.Add(t.err)
			continue
		}
		r.tables[t.node] = t.table
		t.step.Appended = t.node.Kind != plan.Test && r.before.gains.has(t.table.Name)
		if !t.table.IsUnused() {
			r.outcome.Steps = append(r.outcome.Steps, t.step)
		}
	}
	return ctx.Err()
}

// settleAll gives the nodes their final SQL, and returns the error of each. Templates share state, so they
// take turns, in the order of the nodes. The SQL that they give is analysed side by side.
func (r *run) settleAll(ctx context.Context, nodes []*plan.Node) []error {
	errs := make([]error, len(nodes))
	var turn sync.Mutex
	var workers sync.WaitGroup
	next := 0
	for _, conn := range r.session.conns {
		workers.Go(func() {
			turn.Lock()
			defer turn.Unlock()
			for next < len(nodes) {
				i := next
				next++
				errs[i] = diag.Contain(func() error { return r.settle(ctx, conn, nodes[i], &turn) })
			}
		})
	}
	workers.Wait()
	return errs
}

// settle gives a node its final SQL, and gives up the turn while that is analysed.
// A unit test gets its SQL as it runs, since it asks about the given rows.
func (r *run) settle(ctx context.Context, conn *sql.Conn, n *plan.Node, turn *sync.Mutex) error {
	if n.Unit() != nil && n.Asks() && n != r.RenderOnly {
		return nil
	}
	in := informant{r.Job, conn, n, r}
	return r.Plan.Settle(ctx, n, in, func(ctx context.Context, sql string) (syntax.Facts, error) {
		turn.Unlock()
		defer turn.Lock()
		return in.analyse(ctx, sql)
	})
}

func (r *run) reuse(ctx context.Context, n *plan.Node, t *kls.Table) (bool, error) {
	if n.Kind != plan.Test {
		return r.store.Reuse(ctx, r.session.Conn(), t)
	}
	old := r.before.tests[t.Name]
	// A warning that has become an error runs again, to show its rows.
	if old == nil || old.Fingerprint != t.Fingerprint || old.Rows > 0 && !n.Test.Warn {
		return false, nil
	}
	t.Rows = old.Rows
	return true, nil
}

// runTasks runs the tasks side by side, one on each connection.
func (r *run) runTasks(ctx context.Context, tasks []*task) {
	queue := make(chan *task, len(tasks))
	for _, t := range tasks {
		queue <- t
	}
	close(queue)
	var workers sync.WaitGroup
	for _, conn := range r.session.conns {
		workers.Go(func() {
			for t := range queue {
				started := time.Now()
				t.err = diag.Contain(func() error { return r.runTask(ctx, conn, t) })
				t.step.Rows, t.step.DurationMS = t.table.Rows, time.Since(started).Milliseconds()
				r.bar.Add(1)
			}
		})
	}
	workers.Wait()
}

func (r *run) runTask(ctx context.Context, conn *sql.Conn, t *task) error {
	if t.node.Kind != plan.Test {
		return r.create(ctx, conn, t.node, t.table)
	}
	if t.node.Unit() != nil {
		return r.runUnit(ctx, conn, t.node)
	}
	_, err := r.execute(ctx, conn, t.node, func(rewritten *plan.Node, _ bool) (err error) {
		t.table.Rows, err = runTest(ctx, conn, rewritten)
		return err
	})
	return err
}

func (r *run) gather() {
	for _, n := range r.Plan.Nodes {
		switch t := r.tables[n]; {
		case t == nil:
		case n.Kind == plan.Test:
			r.outcome.Tests = append(r.outcome.Tests, testRecord(n, t))
		default:
			r.outcome.Tables = append(r.outcome.Tables, t)
		}
	}
}
