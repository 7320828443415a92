package atelier

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamledit"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Folder holds the files of a kind of rule.
func (k Kind) Folder() string {
	if k == Thesis {
		return "theses"
	}
	return "signals"
}

// Rule is a signal or a thesis in a list.
type Rule struct {
	ID string
	// About is the description or the question. It is empty if the file cannot be read.
	About string

	file string
}

// Rules lists a revision's signals or theses, the faulty ones too.
func Rules(head *tenant.Revision, kind Kind) ([]Rule, error) {
	entries, err := head.Tree.Files(kind.Folder())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var rules []Rule
	for _, entry := range entries {
		name := path.Base(entry.Path)
		extension := path.Ext(name)
		if !slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(extension)) || name[0] == '.' {
			continue
		}
		rule := Rule{ID: strings.TrimSuffix(name, extension), file: entry.Path}
		doc, err := openFile(head, rule.file)
		if err == nil {
			rule.About = stated(doc, "description")
			if kind == Thesis {
				rule.About = stated(doc, "question")
			}
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func openFile(head *tenant.Revision, file string) (*yamledit.Document, error) {
	content, err := head.Tree.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return yamledit.Open(file, content)
}

// stated is the text at a path, or "".
func stated(doc *yamledit.Document, at ...any) string {
	node := doc.Get(at)
	if node == nil {
		return ""
	}
	return node.Value
}

var newID = lazy.Regexp(`^\w[\w-]{0,99}$`)

// OpenRule makes the form of a signal or a thesis, which is empty if the revision has none of that id.
// A signalType that is not empty takes the place of the file's.
func OpenRule(head *tenant.Revision, kind Kind, id, signalType string) (*Form, error) {
	rules, err := Rules(head, kind)
	if err != nil {
		return nil, err
	}
	f := &Form{Kind: kind, ID: id, head: head}
	index := slices.IndexFunc(rules, func(r Rule) bool { return strings.EqualFold(r.ID, id) })
	switch {
	case index >= 0:
		f.ID = rules[index].ID
		f.file = rules[index].file
		f.doc, err = openFile(head, f.file)
	case newID().MatchString(id):
		f.New = true
		f.file = kind.Folder() + "/" + id + ".yaml"
		f.doc, err = yamledit.Open(f.file, nil)
	default:
		err = diag.Errorf(diag.Usage, "the id of a %s holds up to 100 letters, digits, _ and -", kind).
			WithHint("go back, and choose one such as late_booking")
	}
	if err != nil {
		return nil, err
	}
	if kind == Signal {
		err = f.addSignal(signalType)
	} else {
		err = f.addThesis()
	}
	f.stamp()
	return f, err
}

// Missing lists the required fields that are empty.
func (f *Form) Missing() []*Field {
	return slices.DeleteFunc(f.Fields(), func(field *Field) bool { return !field.Required || field.Value != "" })
}

// Complete refuses a form in which a required field is empty, and marks those.
func (f *Form) Complete() error {
	var faults diag.List
	for _, field := range f.Missing() {
		field.Faults.Add(diag.Errorf(diag.ContractInvalid, "“%s” is empty", field.Label).WithHint("fill it in"))
		faults = append(faults, field.Faults...)
	}
	return faults.Err()
}

func (f *Field) required() *Field {
	f.Required = true
	return f
}
