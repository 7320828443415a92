package notes

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/tenant"
)

// backlogFile is the backlog in a plain file, for make and the hooks, which never open the SIS.
type backlogFile struct {
	SchemaVersion int   `json:"schema_version"`
	Unpublished   Tally `json:"unpublished"`
	Conflicts     Tally `json:"conflicts"`
	// Unpushed is keyed by marks, so that a reset which drops their commit is noticed.
	Unpushed map[string]Tally `json:"unpushed"`
	// Head is a commit that holds all of Unpushed, if there is one.
	Head    string    `json:"head"`
	Merging []merging `json:"merging"`
}

// merging is an item that will be in conflict once a merge has changed it from Version.
type merging struct {
	File    string `json:"file"`
	Item    string `json:"item"`
	Version string `json:"version"`
	Tally
}

func backlogPath(t *tenant.Tenant) string { return t.StatePath("backlog.json") }

func (l *ledger) backlogFile() backlogFile {
	unpushed := l.unpushed()
	b := l.backlogWith(unpushed)
	m := backlogFile{SchemaVersion: 1, Unpublished: b.Unpublished, Conflicts: b.Conflicts, Unpushed: map[string]Tally{}}
	if len(b.Branches) == 0 {
		m.Head = l.head.Commit
	}
	for _, item := range unpushed {
		tally := m.Unpushed[item.marks]
		tally.add(item.tally)
		m.Unpushed[item.marks] = tally
	}
	for _, s := range l.edited() {
		for _, o := range s.Outcomes {
			if o.AwaitsMerge() {
				m.Merging = append(m.Merging, merging{s.path(), o.Key, version(s.Committed.Item(o.Key)), tallyOf(o.Clear)})
			}
		}
	}
	return m
}

func (m backlogFile) write(t *tenant.Tenant) error {
	content, err := json.Marshal(m)
	if old, _ := os.ReadFile(backlogPath(t)); err != nil || bytes.Equal(old, content) {
		return err
	}
	return files.Write(backlogPath(t), content)
}

// Reminder is one line while edits in the clone's own SIS are unpublished or in conflict, and else "".
// It does not open the SIS.
func Reminder(ctx context.Context, t *tenant.Tenant) string {
	var m backlogFile
	if content, err := os.ReadFile(backlogPath(t)); err != nil || json.Unmarshal(content, &m) != nil || m.SchemaVersion != 1 {
		return ""
	}
	if head, err := t.Head(); err == nil && head.Commit != m.Head {
		for _, item := range m.Merging {
			if file, err := notebook.Read(head.Tree, item.File); err == nil && version(file.Item(item.Item)) != item.Version {
				m.Conflicts.add(item.Tally)
			}
		}
		history := newHistory(ctx, t.Repo, head.Commit, "")
		for marks, tally := range m.Unpushed {
			if at, err := history.find(marks); err == nil && at == (location{}) {
				m.Unpublished.add(tally)
			}
		}
	}
	waiting := m.Unpublished.Count + m.Conflicts.Count
	if waiting > 0 && t.SharedSIS(ctx) != "" {
		return "this clone's own SIS still has " + diag.Count(waiting, "edit") + " that the shared one lacks: " +
			"run `JIN_SIS= git -c jin.sis= jin publish --push`"
	}
	lines := []string{m.Unpublished.Unpublished(t.Now()), m.Conflicts.InConflict(t.Now())}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), ", and ")
}

// Remind gives the Reminder, if there is one, as a notice.
func Remind(ctx context.Context, t *tenant.Tenant) {
	if os.Getenv(publishing) != "" {
		return
	}
	if line := Reminder(ctx, t); line != "" {
		t.UI.Notify("exhale", "%s", line)
	}
}
