package yamledit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// Map is a map whose keys keep their order.
//
// A value, here and in every edit, is a string, bool, int, int64, nil, Map, Flow, []any,
// []string, map[string]string, or a *yaml.Node without aliases.
type Map []Entry

// Entry is one key of a Map.
type Entry struct {
	Key   string
	Value any
}

// With is the map with one more key.
func (m Map) With(key string, value any) Map { return append(slices.Clip(m), Entry{key, value}) }

// WithAny is With, but leaves out a value that is "", 0, false, nil or an empty collection.
func (m Map) WithAny(key string, value any) Map {
	if n, err := toNode(value); err == nil && len(n.Content) == 0 && (n.Value == "" || n.Tag != "!!str" && slices.Contains([]string{"0", "false", "null"}, n.Value)) {
		return m
	}
	return m.With(key, value)
}

// Flow writes a map or a list on one line.
type Flow struct{ Value any }

func toNode(value any) (*yaml.Node, error) {
	switch v := value.(type) {
	case nil:
		return null(), nil
	case string:
		return scalar("!!str", v), nil
	case bool:
		return scalar("!!bool", strconv.FormatBool(v)), nil
	case int, int64:
		return scalar("!!int", fmt.Sprint(v)), nil
	case *yaml.Node:
		copied := *v
		return &copied, nil
	case Flow:
		n, err := toNode(v.Value)
		if err == nil {
			n.Style = yaml.FlowStyle
		}
		return n, err
	case []any:
		return collection(yaml.SequenceNode, v)
	case []string:
		return collection(yaml.SequenceNode, v)
	case Map:
		var parts []any
		for _, entry := range v {
			parts = append(parts, entry.Key, entry.Value)
		}
		return collection(yaml.MappingNode, parts)
	case map[string]string:
		var parts []string
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, key, v[key])
		}
		return collection(yaml.MappingNode, parts)
	}
	return nil, fmt.Errorf("a %T has no YAML spelling", value)
}

func collection[T any](kind yaml.Kind, parts []T) (*yaml.Node, error) {
	n := &yaml.Node{Kind: kind}
	for _, part := range parts {
		child, err := toNode(part)
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, child)
	}
	return n, nil
}

// style is how new text is laid out.
type style struct {
	// mapStep and listStep are how far a nested map and a nested list stand to the right of their key.
	mapStep, listStep int
	// literals allows | blocks.
	literals bool
}

func lineAt(indent int) string { return "\n" + strings.Repeat(" ", indent) }

// entries spells a block collection, all but the indentation of its first line.
func (s style) entries(n *yaml.Node, indent int) string {
	lines := make([]string, size(n))
	for i := range lines {
		mark := "-"
		if n.Kind == yaml.MappingNode {
			mark = s.inline(n.Content[2*i], false) + ":"
		}
		lines[i] = mark + s.value(valueAt(n, i), indent, n.Kind)
	}
	return strings.Join(lines, lineAt(indent))
}

// value spells what follows the colon or the dash of an entry at indent.
func (s style) value(n *yaml.Node, indent int, parent yaml.Kind) string {
	switch {
	case isBlock(n) && parent == yaml.SequenceNode:
		return " " + s.entries(n, indent+len("- "))
	case isBlock(n) && n.Kind == yaml.SequenceNode:
		return lineAt(indent+s.listStep) + s.entries(n, indent+s.listStep)
	case isBlock(n):
		return lineAt(indent+s.mapStep) + s.entries(n, indent+s.mapStep)
	case s.literals && suitsLiteral(n.Value):
		return literal(n.Value, indent+s.mapStep)
	}
	return " " + s.inline(n, false)
}

// suitsLiteral leaves to quotes any space that an editor would trim or a reader overlook.
func suitsLiteral(text string) bool {
	body := strings.TrimSuffix(text, "\n")
	return strings.Contains(body, "\n") && body == strings.TrimSpace(body) && !strings.Contains(body, " \n") &&
		!strings.ContainsFunc(body, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) })
}

func literal(text string, indent int) string {
	body, endsLine := strings.CutSuffix(text, "\n")
	var b strings.Builder
	b.WriteString(" |")
	if !endsLine {
		b.WriteString("-")
	}
	for line := range strings.SplitSeq(body, "\n") {
		b.WriteString(strings.TrimRight(lineAt(indent)+line, " "))
	}
	return b.String()
}

func (s style) inline(n *yaml.Node, inFlow bool) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "{" + s.flowEntries(n) + "}"
	case n.Kind == yaml.SequenceNode:
		return "[" + s.flowEntries(n) + "]"
	case isNull(n):
		return "null"
	case n.ShortTag() != "!!str" || suitsPlain(n.Value, inFlow):
		return n.Value
	}
	return strconv.Quote(n.Value) // Go's escapes are all YAML's too
}

func (s style) flowEntries(n *yaml.Node) string {
	parts := make([]string, size(n))
	for i := range parts {
		parts[i] = s.inline(valueAt(n, i), true)
		if n.Kind == yaml.MappingNode {
			parts[i] = s.inline(n.Content[2*i], true) + ": " + parts[i]
		}
	}
	return strings.Join(parts, ", ")
}

// notPlain matches what is syntax, and what some parser reads as a boolean or a number.
var notPlain = lazy.Regexp(`^[^\pL\pN_/(]|: | #|[ :]$|^(?i:y|n|yes|no|on|off|[0-9][0-9_:.eE+-]*)$`)

func suitsPlain(text string, inFlow bool) bool {
	return !notPlain().MatchString(text) && (!inFlow || !strings.ContainsAny(text, ",[]{}:?")) &&
		!strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) &&
		(&yaml.Node{Kind: yaml.ScalarNode, Value: text}).ShortTag() == "!!str"
}

// Spell writes a value on one line, for a message.
func Spell(value any) string {
	node, err := toNode(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return style{}.inline(node, false)
}
