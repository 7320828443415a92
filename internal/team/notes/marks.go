package notes

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/git"
)

// newMark is a name by which one commit is found again, also after a rebase.
func newMark() string { return strings.ToLower(rand.Text()[:16]) }

// sealOf ends the mark of a publish, and tells whether its commit still has just the files that it wrote.
func sealOf(written []git.File) string {
	var parts []string
	for _, file := range written {
		parts = append(parts, files.Key(file.Path, string(file.Content)))
	}
	slices.Sort(parts)
	return files.Key(parts...)[:8]
}

// isCommitID tells the mark of an edit that a commit was found to hold from the name that a publish gave it.
func isCommitID(mark string) bool { return len(mark) == len(git.EmptyTree) }

// mark gives stored edits one more mark.
func (l *ledger) mark(edits []sis.Edit, mark string) {
	for _, e := range edits {
		l.setMarks(e, append(strings.Fields(e.Marks), mark))
	}
}

// unmark takes some marks from stored edits.
func (l *ledger) unmark(edits []sis.Edit, marks []string) {
	isUnwanted := func(mark string) bool { return slices.Contains(marks, mark) }
	for _, e := range edits {
		l.setMarks(e, slices.DeleteFunc(strings.Fields(e.Marks), isUnwanted))
	}
}

func (l *ledger) setMarks(e sis.Edit, marks []string) {
	if l.batch.Marks == nil {
		l.batch.Marks = map[int64]string{}
	}
	l.batch.Marks[e.ID] = strings.Join(marks, " ")
}

// bearers counts the edits that have each mark.
func bearers(edits []sis.Edit) map[string]int {
	counts := map[string]int{}
	for _, e := range edits {
		for mark := range strings.FieldsSeq(e.Marks) {
			counts[mark]++
		}
	}
	return counts
}
