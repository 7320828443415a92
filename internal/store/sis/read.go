package sis

import "context"

// Settlements returns all settlements, oldest first.
func (s *Store) Settlements(ctx context.Context) ([]Settlement, error) {
	return query(ctx, s, "SELECT * FROM settlements ORDER BY id", func(s *Settlement) []any {
		return []any{&s.ID, &s.File, &s.Item, &s.Field, &s.Value, &s.Loser, &s.SettledBy, &s.At}
	})
}

// Notices returns all notices, oldest first.
func (s *Store) Notices(ctx context.Context) ([]Notice, error) {
	return query(ctx, s, "SELECT * FROM notification_journal ORDER BY id", func(n *Notice) []any {
		return []any{&n.ID, &n.Key, &n.Class, &n.Message, &n.Recipient, &n.At, &n.Resolved, &n.SeenBy, &n.Published}
	})
}

// Visits returns all visits, oldest first.
func (s *Store) Visits(ctx context.Context) ([]Visit, error) {
	return query(ctx, s, "SELECT * FROM recents ORDER BY id", func(v *Visit) []any {
		return []any{&v.ID, &v.Visitor, &v.Target, &v.Title, &v.At, &v.Published}
	})
}

// Writers returns who has written where.
func (s *Store) Writers(ctx context.Context) ([]Writer, error) {
	return query(ctx, s, "SELECT * FROM writers ORDER BY file, item, email", func(w *Writer) []any {
		return []any{&w.File, &w.Item, &w.Email}
	})
}

// Cursors returns how far each named scan has come.
func (s *Store) Cursors(ctx context.Context) (map[string]string, error) {
	rows, err := query(ctx, s, "SELECT name, value FROM cursors", func(row *[2]string) []any {
		return []any{&row[0], &row[1]}
	})
	cursors := map[string]string{}
	for _, row := range rows {
		cursors[row[0]] = row[1]
	}
	return cursors, err
}

// query reads a T from each row. fields lists where each column goes.
func query[T any](ctx context.Context, s *Store, statement string, fields func(*T) []any, args ...any) ([]T, error) {
	all := []T{}
	next := func() []any {
		var row T
		all = append(all, row)
		return fields(&all[len(all)-1])
	}
	if err := s.db.run(ctx, next, statement, args...); err != nil {
		return nil, err
	}
	return all, nil
}
