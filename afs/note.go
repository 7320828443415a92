package afs

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// Note is notebook/<ID>.yaml. In one that Notes returns, every default is filled in.
type Note struct {
	ID   string `yaml:"-"`
	Path string `yaml:"-"`

	SchemaVersion int `yaml:"schema_version"`
	// Title is the ID where the file states none.
	Title string  `yaml:"title"`
	Cells []*Cell `yaml:"cells"`
}

// Cell is one question, action, query or piece of text in a note.
type Cell struct {
	ID string `yaml:"id"`
	// Kind is text, question, action or sql.
	Kind string `yaml:"kind"`
	Text string `yaml:"text"`
	// Status is open, done or empty.
	Status    string `yaml:"status"`
	Result    string `yaml:"result"`
	FindingID string `yaml:"finding_id"`
	Stamps    `yaml:",inline"`
	Line      int `yaml:"-"`
}

// Stamps say who wrote something, by email address, and when. What was typed
// by hand may have none. Notes and Bookmarks return times in RFC 3339, in UTC.
type Stamps struct {
	CreatedAt  string `yaml:"created_at" json:"created_at,omitempty"`
	CreatedBy  string `yaml:"created_by" json:"created_by,omitempty"`
	ModifiedAt string `yaml:"modified_at" json:"modified_at,omitempty"`
	ModifiedBy string `yaml:"modified_by" json:"modified_by,omitempty"`
}

var (
	noteID       = lazy.Regexp(`^[a-z0-9_-]+$`)
	cellKinds    = []string{"text", "question", "action", "sql"}
	cellStatuses = []string{"open", "done"}
	stampLayouts = []string{time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly}
)

// Notes reads every note, by file name. The error holds all faults of all files.
func Notes(fsys fs.FS) ([]*Note, error) {
	return readYAMLFolder(fsys, "notebook", ReadNote)
}

// ReadNote reads one file of notebook/.
func ReadNote(fsys fs.FS, file string) (*Note, error) {
	note := &Note{}
	err := yamldoc.Read(fsys, file, note)
	if err != nil && len(note.Cells) == 0 {
		return nil, err
	}
	note.ID, note.Path, note.SchemaVersion = strings.TrimSuffix(path.Base(file), ".yaml"), file, 1
	note.Title = cmp.Or(note.Title, note.ID)
	faults := diag.All(err)
	if !noteID().MatchString(note.ID) {
		faults.Add(diag.Errorf(diag.ContractInvalid, "%q cannot be the id of a note", note.ID).At(file, 0).
			WithHint("rename the file, using only a-z, 0-9, _ and -"))
	}
	note.Cells = slices.DeleteFunc(note.Cells, func(c *Cell) bool { return c == nil })
	lines := map[string]int{}
	for _, cell := range note.Cells {
		faults.Add(diag.Placed(cell.settle(), file, cell.Line))
		if first, taken := lines[cell.ID]; taken && cell.ID != "" {
			faults.Add(diag.Errorf(diag.ContractInvalid, "the cell id %q is already used on line %d", cell.ID, first).At(file, cell.Line).
				WithHint("give each cell of a note its own id"))
		} else {
			lines[cell.ID] = cell.Line
		}
	}
	if err := faults.Err(); err != nil {
		return nil, err
	}
	return note, nil
}

// settle fills in the cell's defaults, and returns its faults without a place.
func (c *Cell) settle() error {
	var faults diag.List
	switch {
	case c.ID == "":
		faults.Add(diag.Errorf(diag.ContractInvalid, "this cell has no id").WithHint("add a line such as `id: q1`"))
	case !noteID().MatchString(c.ID):
		faults.Add(diag.Errorf(diag.ContractInvalid, "%q cannot be the id of a cell", c.ID).WithHint("use only a-z, 0-9, _ and -"))
	}
	c.Kind = cmp.Or(c.Kind, "text")
	faults.Add(settleCellWord("kind", &c.Kind, cellKinds))
	faults.Add(settleCellWord("status", &c.Status, cellStatuses))
	faults.Add(c.settleTimes())
	return faults.Err()
}

func settleCellWord(key string, value *string, allowed []string) error {
	if lower := strings.ToLower(*value); lower == "" || slices.Contains(allowed, lower) {
		*value = lower
		return nil
	}
	return diag.Errorf(diag.ContractInvalid, "%q is not a %s of cell", *value, key).WithHint("use one of: %s", strings.Join(allowed, ", "))
}

func (s *Stamps) settleTimes() error {
	return errors.Join(settleStampTime("created_at", &s.CreatedAt), settleStampTime("modified_at", &s.ModifiedAt))
}

func settleStampTime(key string, value *string) error {
	if *value == "" {
		return nil
	}
	for _, layout := range stampLayouts {
		if at, err := time.Parse(layout, *value); err == nil {
			*value = at.UTC().Format(time.RFC3339)
			return nil
		}
	}
	return diag.Errorf(diag.ContractInvalid, "%s is %q, which is not a time", key, *value).
		WithHint("write it as 2026-03-01T09:30:00Z or 2026-03-01, or leave it out")
}

// readYAMLFolder reads each *.yaml directly in dir. YAML under another name
// would be left out unnoticed, so it is a fault.
func readYAMLFolder[T any](fsys fs.FS, dir string, read func(fs.FS, string) (T, error)) ([]T, error) {
	var all []T
	var faults diag.List
	err := fs.WalkDir(fsys, dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		ext := path.Ext(file)
		switch {
		case entry.IsDir(), strings.HasPrefix(entry.Name(), "."):
		case ext == ".yaml" && path.Dir(file) == dir:
			one, err := read(fsys, file)
			faults.Add(err)
			all = append(all, one)
		case strings.EqualFold(ext, ".yaml"), strings.EqualFold(ext, ".yml"):
			faults.Add(diag.Errorf(diag.ContractInvalid, "only %s/<id>.yaml is read, so this file would be left out", dir).At(file, 0).
				WithHint("rename it to %s/%s.yaml", dir, strings.TrimSuffix(entry.Name(), ext)))
		}
		return nil
	})
	if !errors.Is(err, fs.ErrNotExist) {
		faults.Add(err)
	}
	if err := faults.Err(); err != nil {
		return nil, err
	}
	return all, nil
}
