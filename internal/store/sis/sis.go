// Package sis is the System Information Store: what people have typed and not
// yet shared, the notices they were given, and where they have been.
//
// It is a DuckDB file in one clone, or a PostgreSQL database that several share. Callers open either as a Store,
// read plain values from it, and change it by applying a Batch. They see no SQL and no transaction.
package sis

import "time"

// Edit is one change to one field of one item, in any kind of file. It keeps this shape from its capture to its
// merge. Only its Marks change after it is stored.
type Edit struct {
	ID int64
	// File is a path in the AFS. Item is a cell's id, a bookmark's target, or "" for the file itself.
	File, Item, Field string
	// Base is the value that the editor saw.
	Base, Value string
	// Snapshot is the whole item after the edit, from which it can be restored if someone else deletes it.
	Snapshot                string
	EditorName, EditorEmail string
	At                      time.Time
	// Head is the commit that was checked out.
	Head string
	// FromMerge is true for a value that lost a git merge, and was not typed here.
	FromMerge bool
	// Marks are separated by spaces. Each is a commit's id, or the name that a publish wrote into its commit's message.
	// A commit that matches one of them holds the edit.
	Marks string
}

// Settlement keeps a value that lost a conflict, or that was deleted before any commit held it. It is never removed.
type Settlement struct {
	ID        int64     `json:"id"`
	File      string    `json:"file"`
	Item      string    `json:"item"`
	Field     string    `json:"field"`
	Value     string    `json:"value"`
	Loser     string    `json:"loser"`
	SettledBy string    `json:"settled_by"`
	At        time.Time `json:"settled_at"`
}

// Notice is something that needs attention, as the bell lists it.
type Notice struct {
	ID int64 `json:"id"`
	// Key is the same for two notices of the same matter.
	Key     string `json:"-"`
	Class   string `json:"class"`
	Message string `json:"message"`
	// Recipient is an email address, or "" for everyone.
	Recipient string    `json:"recipient,omitempty"`
	At        time.Time `json:"raised_at"`
	// Resolved is true once the matter is over.
	Resolved bool `json:"-"`
	// SeenBy holds email addresses, each ended by a line break.
	SeenBy    string `json:"-"`
	Published bool   `json:"-"`
}

// Visit is one look at a page, a table or a note.
type Visit struct {
	ID        int64     `json:"id"`
	Visitor   string    `json:"visitor"`
	Target    string    `json:"target"`
	Title     string    `json:"title"`
	At        time.Time `json:"visited_at"`
	Published bool      `json:"-"`
}

// Writer says that someone has written in a cell.
type Writer struct{ File, Item, Email string }

// Batch is a set of changes that is stored whole or not at all. No two rows of a store have the same ID.
type Batch struct {
	// Edits and Settlements are added in order. Apply sets their IDs.
	Edits       []Edit
	Settlements []Settlement
	// Notices are added where their ID is 0. Of the others, Message, Resolved and SeenBy are updated.
	Notices []Notice
	// Visits each replace the visitor's earlier one to the same target.
	Visits  []Visit
	Writers []Writer
	// Cursors say how far each named scan has come.
	Cursors map[string]string
	// Marks replace those of the edits with these IDs.
	Marks map[int64]string
	// Published are the IDs of notices and visits that the journal now has.
	Published []int64
	// DropEdits and DropVisits are the IDs of rows to remove.
	DropEdits, DropVisits []int64
	// Passes replaces what Database.Passes returns. Only a shared store takes it.
	Passes string
}
