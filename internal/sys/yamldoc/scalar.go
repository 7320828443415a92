package yamldoc

import (
	"reflect"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/git-jin/git-jin/internal/sys/lazy"
)

func (d *decoder) scalar(node *yaml.Node, into reflect.Value, name string) bool {
	// A tag such as !include would be dropped, and the rest read as text.
	if node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!") {
		d.faults.Add(invalid(d.file, node.Line, "the tag %s means nothing here", Clip(node.Tag)).WithHint("put a value that starts with ! in quotes"))
		return false
	}
	switch {
	case into.Kind() == reflect.String:
		if node.Kind != yaml.ScalarNode {
			return d.wrongKind(node, name, "text", "write one value, in quotes if it holds `: ` or starts with [ or {")
		}
		into.SetString(node.Value)
	case into.Kind() == reflect.Bool:
		truth, ok := truths[strings.ToLower(node.Value)]
		if !ok {
			return d.wrongKind(node, name, "true or false", "write true or false")
		}
		into.SetBool(truth)
	case into.CanInt():
		n, err := strconv.ParseInt(node.Value, 10, into.Type().Bits())
		if err != nil {
			return d.wrongKind(node, name, "a whole number", "write digits only, such as 12")
		}
		into.SetInt(n)
	default:
		if node.Decode(into.Addr().Interface()) != nil {
			return d.wrongKind(node, name, "a number", "write digits, such as 12")
		}
	}
	return true
}

var truths = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func (d *decoder) untyped(node *yaml.Node, into reflect.Value, name string) {
	var value reflect.Value
	switch {
	case node.Kind == yaml.MappingNode:
		value = reflect.New(reflect.TypeFor[map[string]any]()).Elem()
	case node.Kind == yaml.SequenceNode:
		value = reflect.New(reflect.TypeFor[[]any]()).Elem()
	case node.Tag == "!!null":
		return
	default:
		value = reflect.New(scalarType(node)).Elem()
	}
	d.value(node, value, name)
	into.Set(value)
}

var plainFraction = lazy.Regexp(`^[-+]?(0|[1-9]\d*)?\.\d+([eE][-+]?\d+)?$`)

// scalarType keeps as text what YAML would change: 007 is no octal number, and
// a long id is no rounded float.
func scalarType(node *yaml.Node) reflect.Type {
	switch node.Tag {
	case "!!bool":
		return reflect.TypeFor[bool]()
	case "!!int":
		if n, err := strconv.Atoi(node.Value); err == nil && strconv.Itoa(n) == strings.TrimPrefix(node.Value, "+") {
			return reflect.TypeFor[int]()
		}
	case "!!float":
		if plainFraction().MatchString(node.Value) {
			return reflect.TypeFor[float64]()
		}
	}
	return reflect.TypeFor[string]()
}

func describe(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.MappingNode:
		return "keys with values"
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case node.Value == "":
		return "empty"
	}
	return strconv.Quote(Clip(node.Value))
}
