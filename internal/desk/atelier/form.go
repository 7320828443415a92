// Package atelier turns a channel, a signal or a thesis into a form, and a filled form into one commit.
package atelier

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamledit"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Form is the keys of a channel, a signal or a thesis as its file states them, with no default filled in.
type Form struct {
	Kind Kind
	ID   string
	// New is true if the file does not exist yet.
	New bool
	// Type is that of a signal's form, and WasType that of its file.
	Type, WasType string
	// Version changes with any value that the form had when it was opened.
	Version  string
	Sections []*Section

	head *tenant.Revision
	file string
	doc  *yamledit.Document
	// dropped are the keys of a signal's former type, which a save removes.
	dropped []string
}

// Kind says what a form edits.
type Kind string

// The kinds. Signals and theses are called rules here, and each has a file of its own.
const (
	Channel Kind = "channel"
	Signal  Kind = "signal"
	Thesis  Kind = "thesis"
)

// Section is the channel's own keys where File is empty, and else those of one file.
type Section struct {
	File   string
	Groups []*Group

	path yamledit.Path
}

// Changed reports whether any of the section's values differs from the contract's.
func (s *Section) Changed() bool {
	return slices.ContainsFunc(s.Groups, func(g *Group) bool { return slices.ContainsFunc(g.Fields, (*Field).Changed) })
}

// Group is fields under a heading.
type Group struct {
	Title  string
	Fields []*Field
}

// Shape says how a field is typed in.
type Shape string

// The shapes. A List has one item on each line.
const (
	Line    Shape = "line"
	Prose   Shape = "prose"
	Number  Shape = "number"
	Decimal Shape = "decimal"
	Code    Shape = "code"
	List    Shape = "list"
)

// Field is one key. An empty Value leaves it out of the contract.
type Field struct {
	// Name is the key's path within the channel, such as files.master.header_row.
	Name, Label, Help string
	Shape             Shape
	Choices           []string
	Required          bool
	// NamesTable is true if the value is a table's name.
	NamesTable bool
	// ColumnOf is the name of the field that holds the table whose columns this one names.
	ColumnOf string
	// Value is what the form shows, Was what the contract has, and Saw what the edit started from.
	Value, Was, Saw string
	// Clash is true while someone else's change and the form's are both there to choose from.
	Clash bool
	// Faults are those that the value causes.
	Faults diag.List

	path yamledit.Path
}

// Changed reports whether the value differs from the contract's.
func (f *Field) Changed() bool { return f.Value != f.Was }

// Open makes the form of a channel as a revision has it.
func Open(head *tenant.Revision, channel string) (*Form, error) {
	contract, err := afs.Load(head.Tree)
	if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(contract.Channels, func(c *afs.Channel) bool { return c.ID == channel })
	if index < 0 {
		return nil, diag.Errorf(diag.InputMissing, "there is no channel %q", channel).WithHint("the Atelier lists the channels")
	}
	content, err := head.Tree.ReadFile(contract.Path)
	if err != nil {
		return nil, err
	}
	f := &Form{Kind: Channel, ID: channel, head: head, file: contract.Path}
	if f.doc, err = yamledit.Open(f.file, content); err != nil {
		return nil, err
	}
	c, at := contract.Channels[index], yamledit.Path{"channels", index}
	f.add("", at, channelGroups(c))
	for i, file := range c.Files {
		f.add(file.ID, at.To("files", i), fileGroups(file))
	}
	f.stamp()
	return f, nil
}

// stamp sets the form's version.
func (f *Form) stamp() {
	var stated []string
	for _, field := range f.Fields() {
		stated = append(stated, field.Name, field.Was)
	}
	f.Version = files.Key(stated...)[:16]
}

// add makes a section of groups whose paths start at a channel or a file.
func (f *Form) add(file string, at yamledit.Path, groups []*Group) {
	for _, group := range groups {
		group.Fields = slices.DeleteFunc(group.Fields, func(field *Field) bool { return !field.read(f.doc, file, at) })
	}
	groups = slices.DeleteFunc(groups, func(g *Group) bool { return len(g.Fields) == 0 })
	f.Sections = append(f.Sections, &Section{file, groups, at})
}

// read takes the field's value from the contract. It is false for one that a form cannot hold, such as a map.
func (f *Field) read(doc *yamledit.Document, file string, at yamledit.Path) bool {
	for i, step := range f.path {
		holder := yaml.MappingNode
		if _, isIndex := step.(int); isIndex {
			holder = yaml.SequenceNode
		}
		parent := doc.Get(at.To(f.path[:i]...))
		if parent != nil && parent.Kind != holder && parent.ShortTag() != "!!null" {
			return false
		}
	}
	var steps []string
	if file != "" {
		steps = []string{"files", file}
	}
	for _, step := range f.path {
		steps = append(steps, fmt.Sprint(step))
	}
	f.Name = cmp.Or(f.Name, strings.Join(steps, "."))
	f.path = at.To(f.path...)
	switch node := doc.Get(f.path); {
	case node == nil || node.Tag == "!!null":
	case node.Kind == yaml.ScalarNode:
		f.Was = f.tidy(node.Value)
	case node.Kind == yaml.SequenceNode && f.Shape == List:
		var items []string
		for _, item := range node.Content {
			if item.Kind != yaml.ScalarNode || strings.ContainsAny(item.Value, "\r\n") {
				return false
			}
			items = append(items, item.Value)
		}
		f.Was = f.tidy(strings.Join(items, "\n"))
	default:
		return false
	}
	f.Value = f.Was
	f.Saw = f.Was
	if f.Shape == Line && strings.Contains(f.Was, "\n") {
		f.Shape = Prose
	}
	if f.Choices != nil && !slices.Contains(f.Choices, f.Was) {
		f.Choices = append(slices.Clone(f.Choices), f.Was)
	}
	return true
}

// tidy removes what a browser or a typist adds by accident. A lone space or tab is a separator, and stays.
func (f *Field) tidy(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if f.Shape == List {
		var items []string
		for item := range strings.Lines(text) {
			item = strings.TrimSpace(item)
			if item != "" {
				items = append(items, item)
			}
		}
		return strings.Join(items, "\n")
	}
	if key := f.path[len(f.path)-1]; len(text) == 1 && (key == "delimiter" || key == "thousands_separator") {
		return text
	}
	return strings.TrimSpace(text)
}

var decimal = lazy.Regexp(`^-?(0|[1-9]\d*)(\.\d+)?$`)

// typed is the value for YAML. A number that is none stays text, for the contract's own check to refuse.
func (f *Field) typed() any {
	if n, err := strconv.Atoi(f.Value); f.Shape == Number && err == nil {
		return n
	}
	if f.Shape == Decimal && decimal().MatchString(f.Value) {
		return &yaml.Node{Kind: yaml.ScalarNode, Value: f.Value}
	}
	if f.Shape == Code {
		return f.Value + "\n"
	}
	if f.Shape == List {
		return yamledit.Flow{Value: strings.Split(f.Value, "\n")}
	}
	return f.Value
}

// Fields lists every field.
func (f *Form) Fields() (all []*Field) {
	for _, section := range f.Sections {
		for _, group := range section.Groups {
			all = append(all, group.Fields...)
		}
	}
	return all
}

// Changes lists the fields whose value differs from the contract's.
func (f *Form) Changes() []*Field {
	return changedOf(f.Fields())
}

// Fill takes the values that were sent, by field name, and holds a channel to the contract's schema.
// A field that was not sent keeps its value. version is that of the form in which they were typed.
func (f *Form) Fill(version string, sent url.Values) error {
	if err := f.merge(version, sent); err != nil {
		return err
	}
	switch f.Kind {
	case Signal:
		return f.writeSignal()
	case Thesis:
		return f.writeThesis()
	}
	if err := f.write(f.Changes()); err != nil {
		return err
	}
	_, err := afs.Parse(f.doc.Bytes(), f.head.Tree)
	return f.blame(err)
}

// write puts the fields' values into the document.
func (f *Form) write(fields []*Field) error {
	var faults diag.List
	for _, field := range fields {
		if field.Value == "" {
			field.Faults.Add(f.doc.Delete(field.path))
		} else {
			field.Faults.Add(f.doc.Set(field.path, field.typed()))
		}
		faults = append(faults, field.Faults...)
	}
	return faults.Err()
}
