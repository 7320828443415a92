package notes

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/team/notebook"
)

// overlay is one file with its pending edits.
type overlay struct {
	notebook.Overlay
	// fault is set if the committed file cannot be read. The edits then lie over an empty one.
	fault error
	// parked is true if another branch holds all of the edits, so that none needs publishing here.
	parked bool
}

// laid is an Overlay with all that it was made from. It is never changed.
type laid struct {
	notebook.Overlay
	committed git.Entry
	edits     []sis.Edit
}

// lastLaid has each file's last *laid, by path. A day of a team's typing, or a morning's decisions, is thousands of
// edits over many files, and each save changes one of those files.
var lastLaid sync.Map

// overlay lays a file's pending edits over HEAD.
func (l *ledger) overlay(file string) *overlay {
	if l.overlays[file] == nil {
		places := l.byFile[file]
		s := &overlay{}
		s.Overlay, s.fault = l.lay(file, places)
		isHere := func(i int) bool { return l.elsewhere[l.pending[i].ID] == "" }
		s.parked = len(places) > 0 && !slices.ContainsFunc(places, isHere)
		l.overlays[file] = s
	}
	return l.overlays[file]
}

// lay parses a file only if it has changed since the last time, and lays the edits only if either has.
func (l *ledger) lay(file string, places []int) (notebook.Overlay, error) {
	entry, err := l.head.Tree.Entry(file)
	stored, _ := lastLaid.Load(file)
	last, _ := stored.(*laid)
	isParsed := last != nil && last.committed == entry && (err == nil || errors.Is(err, fs.ErrNotExist))
	if isParsed && slices.EqualFunc(last.edits, places, func(e sis.Edit, i int) bool { return e == l.pending[i] }) {
		return last.Overlay, nil
	}
	next := &laid{committed: entry, edits: make([]sis.Edit, len(places))}
	for k, i := range places {
		next.edits[k] = l.pending[i]
	}
	var fault error
	if isParsed {
		next.Committed = last.Committed
	} else {
		next.Committed, fault = notebook.Read(l.head.Tree, file)
	}
	next.Overlay = notebook.Lay(next.Committed, next.edits)
	if fault == nil {
		lastLaid.Store(file, next)
	}
	return next.Overlay, fault
}

// edited returns the files that have pending edits, by path.
func (l *ledger) edited() []*overlay { return l.overlaysOf(nil) }

// all returns the files of every layout, by path. Of the many files of decisions, it has only those with edits.
func (l *ledger) all() ([]*overlay, error) {
	files, err := filesIn(l.head.Tree)
	maps.DeleteFunc(files, func(file, _ string) bool { return notebook.LayoutOf(file) == notebook.Decisions })
	return l.overlaysOf(slices.Collect(maps.Keys(files))), err
}

func (l *ledger) overlaysOf(files []string) []*overlay {
	files = slices.AppendSeq(slices.Clone(files), maps.Keys(l.byFile))
	slices.Sort(files)
	var overlays []*overlay
	for _, file := range slices.Compact(files) {
		overlays = append(overlays, l.overlay(file))
	}
	return overlays
}

func (s *overlay) path() string { return s.Committed.Path }

// clashes are the conflicts that someone must settle.
func (s *overlay) clashes() []notebook.Clash {
	if s.fault != nil || s.parked {
		return nil
	}
	var clashes []notebook.Clash
	for _, outcome := range s.Outcomes {
		clashes = append(clashes, outcome.Conflicts...)
	}
	return clashes
}

// changes are the items that a publish would change, as people count them:
// starting or deleting a note is no edit of its own beside those of its cells.
func (s *overlay) changes() []notebook.Outcome {
	var changes []notebook.Outcome
	for _, outcome := range s.Outcomes {
		if s.fault != nil {
			for _, clash := range outcome.Conflicts {
				outcome.Clear = slices.Concat(outcome.Clear, clash.Edits)
			}
		}
		if outcome.Changed || s.fault != nil {
			changes = append(changes, outcome)
		}
	}
	if len(changes) > 1 && s.Accepted.Item("").Title == "" && s.Committed.Present() != s.Accepted.Present() {
		changes = slices.DeleteFunc(changes, func(o notebook.Outcome) bool { return o.Key == "" })
	}
	return changes
}
