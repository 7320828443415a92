package sis

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/servertest"
)

var morning = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// place is where a store is. Its methods fail the test.
type place struct {
	testing.TB
	open func() (*Store, error)
}

func inFile(t testing.TB, path string) place {
	return place{t, func() (*Store, error) { return Open(t.Context(), path) }}
}

func inDatabase(t testing.TB, address string) place {
	database, err := Connect(address)
	must(t, err)
	return place{t, func() (*Store, error) { return database.Open(t.Context()) }}
}

// inEachStore runs a test of the suite that both kinds of store pass.
func inEachStore(t *testing.T, test func(p place)) {
	t.Run("DuckDB", func(t *testing.T) { test(inFile(t, filepath.Join(t.TempDir(), "it's here", "sis.duckdb"))) })
	t.Run("PostgreSQL", func(t *testing.T) { test(inDatabase(t, servertest.NewDatabase(t).URL())) })
}

// with opens the store for one step.
func (p place) with(step func(*Store)) {
	p.Helper()
	s, err := p.open()
	must(p, err)
	defer func() { must(p, s.Close()) }()
	step(s)
}

func (p place) apply(b Batch) {
	p.Helper()
	p.with(func(s *Store) { must(p, s.Apply(p.Context(), b)) })
}

func (p place) edits() (all []Edit) {
	p.Helper()
	p.with(func(s *Store) {
		var err error
		all, err = s.Edits(p.Context())
		must(p, err)
	})
	return all
}

func TestABatchIsStoredWholeOrNotAtAll(t *testing.T) {
	inEachStore(t, func(p place) {
		const awkward = "'; DROP TABLE edits; \x00 \uffff0 \uffff \\x41 {\"NULL\"} $1 🙂 "
		kept := []Edit{{File: "notebook/a.yaml", Item: "NULL", Value: awkward, At: morning.Add(time.Microsecond)}}
		p.apply(Batch{Edits: kept})
		p.with(func(s *Store) {
			must(p, s.Apply(p.Context(), Batch{Marks: map[int64]string{kept[0].ID: "a b"}}))
			notUTF8 := Batch{Edits: []Edit{{Value: "fine"}}, Visits: []Visit{{Title: "\xff"}}, DropEdits: []int64{kept[0].ID}}
			if s.Apply(p.Context(), notUTF8) == nil || s.Apply(p.Context(), Batch{Edits: []Edit{{Value: "\xff"}}}) == nil {
				p.Error("a batch with a bad row was accepted")
			}
		})
		kept[0].Marks = "a b"
		got := p.edits()
		if !slices.Equal(got, kept) {
			p.Errorf("got %+v", got)
		}
	})
}

func TestNoticesVisitsWritersAndCursors(t *testing.T) {
	inEachStore(t, func(p place) {
		ctx := p.Context()
		lost := []Settlement{{File: "f", Item: "q", Field: "text", Value: "a\x00b", Loser: "ada", SettledBy: "ben", At: morning}}
		p.apply(Batch{
			Settlements: lost,
			Notices:     []Notice{{Key: "k", Message: "old", At: morning}},
			Visits:      []Visit{{Target: "/a", Title: "first"}, {Target: "/b"}, {Target: "/a", Title: "second"}},
			Writers:     []Writer{{"f", "q", "ada"}},
			Cursors:     map[string]string{"echo": "one"},
		})
		p.with(func(s *Store) {
			notices, noticesErr := s.Notices(ctx)
			visits, visitsErr := s.Visits(ctx)
			must(p, errors.Join(noticesErr, visitsErr))
			want := notices[0]
			want.Message, want.Resolved, want.SeenBy, want.Published = "new", true, "ada\n", true
			must(p, s.Apply(ctx, Batch{
				Notices: []Notice{want}, Published: []int64{want.ID, visits[1].ID}, DropVisits: []int64{visits[0].ID},
				Cursors: map[string]string{"echo": "another"},
			}))
			notices, noticesErr = s.Notices(ctx)
			visits, visitsErr = s.Visits(ctx)
			writers, writersErr := s.Writers(ctx)
			cursors, cursorErr := s.Cursors(ctx)
			settlements, settlementsErr := s.Settlements(ctx)
			size, sizeErr := s.Size(ctx)
			must(p, errors.Join(noticesErr, visitsErr, writersErr, cursorErr, settlementsErr, sizeErr))
			if !slices.Equal(notices, []Notice{want}) || len(visits) != 1 || visits[0].Title != "second" || !visits[0].Published {
				p.Errorf("got %+v and %+v", notices, visits)
			}
			if fmt.Sprint(writers, cursors) != "[{f q ada}] map[echo:another]" || !slices.Equal(settlements, lost) || size == 0 {
				p.Errorf("got %v, %q, %v and %d bytes", writers, cursors, settlements, size)
			}
		})
	})
}

func TestAnUnknownVersionIsRefused(t *testing.T) {
	inEachStore(t, func(p place) {
		p.with(func(s *Store) { p.behindApply(s, "UPDATE meta SET schema_version = 2") })
		for range 2 { // the first refusal must leave the lock free
			if _, err := p.open(); !diag.Is(err, diag.SchemaVersionUnsupported) {
				p.Errorf("version 2: %v", err)
			}
		}
	})
}

// behindApply changes a store as another program would.
func (p place) behindApply(s *Store, statements ...string) {
	p.Helper()
	must(p, s.db.atomically(p.Context(), func() error {
		t := &transaction{ctx: p.Context(), db: s.db}
		for _, statement := range statements {
			t.exec(statement)
		}
		return t.err
	}))
}

// count adds one to a cursor, which goes wrong if two have the store open at once.
func (p place) count() error {
	s, err := p.open()
	if err != nil {
		return err
	}
	cursors, err := s.Cursors(p.Context())
	n, _ := strconv.Atoi(cursors["count"])
	counted := Batch{Cursors: map[string]string{"count": strconv.Itoa(n + 1)}}
	return errors.Join(err, s.Apply(p.Context(), counted), s.Close())
}

func countTogether(t testing.TB, places ...place) {
	const each = 5
	var group sync.WaitGroup
	for _, p := range places {
		group.Go(func() {
			for range each {
				if err := p.count(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	places[0].with(func(s *Store) {
		cursors, err := s.Cursors(t.Context())
		must(t, err)
		got, want := cursors["count"], strconv.Itoa(each*len(places))
		if got != want {
			t.Errorf("the count is %s, want %s", got, want)
		}
	})
}

func TestOnlyOneHasTheStoreOpen(t *testing.T) {
	inEachStore(t, func(p place) { countTogether(p, p, p, p) })
}

func TestKeptEditsFollowTheStore(t *testing.T) {
	inEachStore(t, func(p place) {
		p.apply(Batch{Edits: slices.Repeat([]Edit{{File: "decisions/00.yaml", Value: "v", At: morning}}, 1100)})
		const add = `INSERT INTO edits SELECT nextval('ids'), file, item, field, base, value, snapshot,
			editor_name, editor_email, edited_at, head, from_merge, marks FROM edits WHERE id = 9`
		for _, change := range [][]string{
			{},
			{},
			{add},
			{"UPDATE edits SET marks = 'm' WHERE id = 1"},
			{"UPDATE edits SET marks = CASE WHEN id = 2 THEN 'm' ELSE '' END WHERE id <= 2"},
			{add, "UPDATE edits SET value = 'w' WHERE id = 3"},
			{add, "DELETE FROM edits WHERE id = 4"},
			{"DELETE FROM edits WHERE id > 1050"},
			{"DELETE FROM edits"},
		} {
			p.with(func(s *Store) {
				p.behindApply(s, change...)
				want, err := s.editsAfter(p.Context(), 0)
				must(p, err)
				got, err := s.Edits(p.Context())
				must(p, err)
				if !slices.Equal(got, want) {
					p.Errorf("after %s, the edits are not those of the store", change)
				}
				clear(got) // a caller may change what it was given
			})
		}
	})
}
