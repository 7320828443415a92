package signaltype

import (
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/git-jin/git-jin/internal/model/dbt"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// Render returns the SQL under a key of a file's mapping.
type Render func(file string, mapping *yaml.Node, key string) (dbt.Query, error)

// word is one value of a key, with its line in the file.
type word struct {
	text string
	line int
}

// compiler is the state of one Compile.
type compiler struct {
	file string
	// line is that of the key type. It stands for all SQL that no other key accounts for.
	line       int
	values     map[string][]word
	conditions map[string]dbt.Query
	faults     diag.List
	sql        []word
}

// Compile turns a mapping with the key type into a query, each of whose lines leads back to the key that gave it.
// The caller reads the keys that are named in others.
func Compile(file string, root *yaml.Node, others []string, render Render) (dbt.Query, error) {
	key, name := yamldoc.Entry(root, "type")
	c := &compiler{file: file, line: key.Line, values: map[string][]word{}, conditions: map[string]dbt.Query{}}
	t := Named(name.Value)
	if t == nil {
		var names []string
		for _, known := range Types {
			names = append(names, known.Name)
		}
		c.fault(c.line, "there is no signal type %q", yamldoc.Clip(name.Value)).
			WithHint("%s", diag.Suggest(name.Value, names, "choose one of "+strings.Join(names, ", ")))
		return dbt.Query{}, c.faults.Err()
	}
	c.refuseUnknownKeys(t, root, others)
	misspelt := len(c.faults) > 0
	for _, k := range t.Keys {
		stated := c.read(k, root, render)
		if k.Required && !stated && !misspelt {
			c.fault(c.line, "a signal of the type %s needs %s", t.Name, k.Name).WithHint("add `%s:` with %s", k.Name, k.Help)
		}
	}
	if len(c.faults) == 0 {
		c.needs("per", "period")
		if t.check != nil {
			t.check(c)
		}
	}
	if len(c.faults) > 0 {
		return dbt.Query{}, c.faults.Err()
	}
	t.write(c)
	return c.query(), nil
}

func (c *compiler) fault(line int, format string, args ...any) *diag.Error {
	fault := diag.Errorf(diag.ContractInvalid, format, args...).At(c.file, line)
	c.faults = append(c.faults, fault)
	return fault
}

func (c *compiler) refuseUnknownKeys(t *Type, root *yaml.Node, others []string) {
	var own []string
	for _, k := range t.Keys {
		own = append(own, k.Name)
	}
	known := slices.Concat(own, others)
	for pair := range slices.Chunk(root.Content, 2) {
		key := pair[0]
		if !slices.Contains(known, key.Value) {
			c.fault(key.Line, "a signal of the type %s has no key %q", t.Name, yamldoc.Clip(key.Value)).
				WithHint("%s", diag.Suggest(key.Value, known, "its keys are "+strings.Join(own, ", ")))
		}
	}
}

// read keeps a key's value or its default, and reports whether the file gives it one.
func (c *compiler) read(k Key, root *yaml.Node, render Render) bool {
	key, node := yamldoc.Entry(root, k.Name)
	if node == nil || len(node.Content) == 0 && isBlank(node) {
		if k.Default != "" {
			c.values[k.Name] = []word{{k.Default, c.line}}
		}
		return false
	}
	items := []*yaml.Node{node}
	if k.Kind == Columns && node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	for _, item := range items {
		w := word{item.Value, max(item.Line, key.Line)}
		if item.Alias != nil {
			item = item.Alias
			w.text = item.Value
		}
		switch {
		case item.Kind != yaml.ScalarNode || isBlank(item):
			c.fault(w.line, "%s takes %s", k.Name, shapes[k.Kind]).WithHint("give %s", k.Help)
		case slices.ContainsFunc(c.values[k.Name], func(earlier word) bool { return earlier.text == w.text }):
			c.fault(w.line, "%s names %q twice", k.Name, yamldoc.Clip(w.text)).WithHint("remove one")
		case k.Kind == Condition:
			query, err := render(c.file, root, k.Name)
			c.faults.Add(err)
			c.conditions[k.Name] = query
		default:
			c.values[k.Name] = append(c.values[k.Name], c.checked(k, w))
		}
	}
	return true
}

func isBlank(node *yaml.Node) bool {
	return node.Tag == "!!null" || strings.TrimSpace(node.Value) == ""
}

var shapes = map[Kind]string{
	Table: "one table's name", Column: "one column's name", Columns: "a name or a list of names", Number: "a number",
	Count: "a whole number", Choice: "one word", Condition: "one condition in SQL",
}

var (
	number = lazy.Regexp(`^-?(\d{1,15}(\.\d{1,9})?|\.\d{1,9})$`)
	count  = lazy.Regexp(`^[1-9]\d{0,8}$`)
)

// checked holds a value to its key's kind. Numbers reach the SQL unquoted, so nothing else may pass for one.
func (c *compiler) checked(k Key, w word) word {
	if strings.HasSuffix(k.Name, "_percent") {
		w.text = strings.TrimSpace(strings.TrimSuffix(w.text, "%"))
	}
	shown := yamldoc.Clip(w.text)
	switch {
	case k.Kind == Number && !number().MatchString(w.text):
		c.fault(w.line, "%s takes a number, not %q", k.Name, shown).WithHint("write it as in 1500 or 0.25")
	case k.Kind == Number && !k.signed && strings.HasPrefix(w.text, "-"):
		c.fault(w.line, "%s cannot be negative", k.Name).WithHint("leave out the minus sign")
	case k.Kind == Count && !count().MatchString(w.text):
		c.fault(w.line, "%s takes a whole number from 1, not %q", k.Name, shown).WithHint("give %s", k.Help)
	case k.Kind == Choice && !slices.Contains(k.Choices, w.text):
		c.fault(w.line, "%s cannot be %q", k.Name, shown).WithHint("choose one of %s", strings.Join(k.Choices, ", "))
	case k.Kind == Table && slices.Contains(strings.Split(w.text, "."), ""):
		c.fault(w.line, "%q is not a table's name", shown).WithHint("name a model, or a source table as channel.table")
	}
	return w
}

func (c *compiler) has(key string) bool { return len(c.values[key]) > 0 }

// all returns the values of the first of the keys that has any.
func (c *compiler) all(keys ...string) []word {
	for _, key := range keys {
		if c.has(key) {
			return c.values[key]
		}
	}
	return nil
}

// one is the first of all, or else an empty word on the line of the type.
func (c *compiler) one(keys ...string) word {
	words := c.all(keys...)
	if len(words) == 0 {
		return word{line: c.line}
	}
	return words[0]
}

func (c *compiler) needs(key, other string) {
	if c.has(key) && !c.has(other) {
		c.fault(c.one(key).line, "%s has no meaning without %s", key, other).WithHint("add `%s:`, or remove %s", other, key)
	}
}

func (c *compiler) either(key, other string) {
	if !c.has(key) && !c.has(other) {
		c.fault(c.line, "the signal has no limit").WithHint("add `%s:`, `%s:` or both", key, other)
	}
}

// pair checks that the partner has a column for each of the key's.
func (c *compiler) pair(key string) {
	theirs := c.all("partner_"+key, key)
	if len(theirs) != len(c.all(key)) {
		c.fault(theirs[0].line, "partner_%s has %s, and %s has %d", key, diag.Count(len(theirs), "column"), key,
			len(c.all(key))).WithHint("name one for each, in the same order")
	}
}

func checkLimits(c *compiler) {
	c.either("above", "below")
	above, noAbove := strconv.ParseFloat(c.one("above").text, 64)
	below, noBelow := strconv.ParseFloat(c.one("below").text, 64)
	if noAbove == nil && noBelow == nil && below > above {
		c.fault(c.one("below").line, "below is larger than above, so every ratio would be a finding").WithHint("swap them")
	}
}

func checkSteps(c *compiler) {
	c.needs("event", "time")
	c.needs("time", "event")
	if len(c.all("steps")) < 2 {
		c.fault(c.one("steps").line, "a sequence needs two steps or more").WithHint("list them: [ordered, delivered]")
	}
}
