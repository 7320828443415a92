package jinja

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dlclark/regexp2"

	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// The values of Python's flags, which templates add up.
const (
	ignoreCase = 2
	multiline  = 8
	dotAll     = 16
	verbose    = 64
)

// regex is a compiled pattern. Go's own engine will not do, since packages use lookarounds.
type regex struct {
	// source has no named groups, which regexp2 would number after all the others.
	source  string
	options regexp2.RegexOptions
	names   *Dict
}

// regexMethod is a method of a pattern, and a function of the module with the pattern first and flags last.
type regexMethod struct {
	parameters string
	do         func(*Call, regex) Value
}

var regexMethods = map[string]regexMethod{
	"search":    {"string", firstMatch("", "")},
	"match":     {"string", firstMatch(`\A`, "")},
	"fullmatch": {"string", firstMatch(`\A`, `\z`)},
	"findall":   {"string", findAll},
	"split":     {"string maxsplit?", splitAtMatches},
	"sub":       {"repl string count?", substitute},
	"finditer": {"string", func(c *Call, x regex) Value {
		var items []Value
		for _, m := range c.matches(x, c.str(c.Args[0]), 0) {
			items = append(items, m.object())
		}
		return c.list(lazyList, items)
	}},
}

// ReModule is Python's re.
func ReModule() Value {
	fields := map[string]Value{
		"I": ignoreCase, "IGNORECASE": ignoreCase, "M": multiline, "MULTILINE": multiline,
		"S": dotAll, "DOTALL": dotAll, "X": verbose, "VERBOSE": verbose,
		"compile": function("compile", "pattern flags?", func(c *Call) Value {
			x := c.regex(c.Args[0], c.Or(1, 0))
			c.compile(x)
			object := module("a pattern", map[string]Value{"pattern": c.Args[0]})
			object.native = x
			for name, method := range regexMethods {
				object.Fields[name] = function(name, method.parameters, func(c *Call) Value { return method.do(c, x) })
			}
			return object
		}),
		"escape": function("escape", "pattern", func(c *Call) Value {
			c.spend(len(c.str(c.Args[0])), 2)
			return specialInPattern().ReplaceAllString(c.str(c.Args[0]), `\$0`)
		}),
	}
	for name, method := range regexMethods {
		fields[name] = function(name, "pattern "+method.parameters+" flags?", func(c *Call) Value {
			last := len(c.Args) - 1
			x := c.regex(c.Args[0], c.Or(last, 0))
			c.Args = c.Args[1:last]
			return method.do(c, x)
		})
	}
	return module("modules.re", fields)
}

var (
	specialInPattern = lazy.Regexp(`[()\[\]{}?*+\-|^$\\.&~#\s\v]`)
	patternPart      = lazy.Regexp(`(?s)\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?P<\w+>|\(\?P=\w+\)|\(\??|\{,\d+\}`)
	classPart        = lazy.Regexp(`(?s)\\.|\[`)
	replacementPart  = lazy.Regexp(`(?s)\\(?:g<\w+>|[1-9]\d?|.?)`)
)

// regex respells one of Python's patterns for regexp2.
func (r *run) regex(pattern, flags Value) regex {
	x, compiled := nativeOf(pattern).(regex)
	if compiled {
		return x
	}
	rest := r.integer(flags)
	for flag, option := range map[int]regexp2.RegexOptions{
		ignoreCase: regexp2.IgnoreCase, multiline: regexp2.Multiline,
		dotAll: regexp2.Singleline, verbose: regexp2.IgnorePatternWhitespace,
	} {
		if rest&flag != 0 {
			x.options |= option
			rest &^= flag
		}
	}
	if rest != 0 {
		panic(r.fault("the flags of a pattern are re.I, re.M, re.S and re.X"))
	}
	r.spend(len(r.str(pattern)), 256)
	groups := 0
	x.names = &Dict{}
	x.source = patternPart().ReplaceAllStringFunc(r.str(pattern), func(part string) string {
		switch {
		case part == "(":
			groups++
		case strings.HasPrefix(part, "(?P<"):
			groups++
			x.names.Set(part[4:len(part)-1], groups)
			return "("
		case strings.HasPrefix(part, "(?P="):
			return `\k<` + r.text(r.required(r.item(x.names, part[4:len(part)-1]))) + ">"
		case part == `\Z`:
			return `\z`
		case part == `\_`:
			return "_"
		case part[0] == '{':
			return "{0" + part[1:]
		case part[0] == '[':
			return "[" + classPart().ReplaceAllStringFunc(part[1:], inClass)
		}
		return part
	})
	return x
}

func inClass(part string) string {
	switch part {
	case "[":
		return `\[`
	case `\_`:
		return "_"
	}
	return part
}

func (r *run) compile(x regex) *regexp2.Regexp {
	compiled, err := regexp2.Compile(x.source, x.options)
	if err != nil {
		panic(r.fault("the pattern is not valid: %.200s", strings.TrimPrefix(err.Error(), "error parsing regexp: ")))
	}
	return compiled
}

// match has the text of each group, or nil for one that took no part. Its positions count characters.
type match struct {
	groups     []Value
	names      *Dict
	start, end int
}

// matches finds the first limit matches, or all if limit is 0.
func (r *run) matches(x regex, text string, limit int) (all []match) {
	compiled := r.compile(x)
	compiled.MatchTimeout = max(time.Until(r.deadline), time.Millisecond)
	found, err := compiled.FindStringMatch(text)
	for err == nil && found != nil && limit >= 0 {
		r.tick()
		m := match{names: x.names, start: found.Index, end: found.Index + found.Length}
		for _, group := range found.Groups() {
			r.spend(group.Length+itemSize, 1)
			var v Value
			if len(group.Captures) > 0 {
				v = group.String()
			}
			m.groups = append(m.groups, v)
		}
		all = append(all, m)
		if len(all) == limit {
			break
		}
		found, err = compiled.FindNextMatch(found)
	}
	if err != nil {
		panic(r.exceeded("%w", ErrTimeout).WithHint("simplify the pattern: a repetition inside another can take very long"))
	}
	return all
}

func firstMatch(before, after string) func(*Call, regex) Value {
	return func(c *Call, x regex) Value {
		c.compile(x) // so that a fault shows the pattern as it was written
		if x.options&regexp2.IgnorePatternWhitespace != 0 {
			x.source += "\n" // ends a comment
		}
		x.source = before + "(?:" + x.source + ")" + after
		found := c.matches(x, c.str(c.Args[0]), 1)
		if len(found) == 0 {
			return nil
		}
		return found[0].object()
	}
}

func (r *run) group(m match, key Value) Value {
	number, named := m.names.Get(r.key(key))
	if !named {
		number = key
	}
	i, ok := asInt(number)
	if !ok || i < 0 || i >= len(m.groups) {
		panic(r.fault("the pattern has no group %.80s", r.repr(key)))
	}
	return m.groups[i]
}

// captured gives the groups after the whole match, with fallback for those that took no part.
func (m match) captured(fallback Value) []Value {
	groups := slices.Clone(m.groups[1:])
	for i, v := range groups {
		if v == nil {
			groups[i] = fallback
		}
	}
	return groups
}

func (m match) object() *Object {
	object := module("a match", map[string]Value{
		"start":  function("start", "", func(*Call) Value { return m.start }),
		"end":    function("end", "", func(*Call) Value { return m.end }),
		"span":   function("span", "", func(*Call) Value { return Tuple(m.start, m.end) }),
		"groups": function("groups", "default?", func(c *Call) Value { return Tuple(m.captured(c.Or(0, nil))...) }),
		"group": function("group", "group? *", func(c *Call) Value {
			if len(c.Args) == 1 {
				return c.group(m, c.Or(0, 0))
			}
			var groups []Value
			for _, key := range c.Args {
				groups = append(groups, c.group(m, key))
			}
			return Tuple(groups...)
		}),
		"groupdict": function("groupdict", "", func(c *Call) Value {
			d := &Dict{}
			for name := range m.names.All() {
				c.put(d, name, c.group(m, name))
			}
			return d
		}),
	})
	object.Items = Tuple(m.groups...)
	return object
}

func findAll(c *Call, x regex) Value {
	var items []Value
	for _, m := range c.matches(x, c.str(c.Args[0]), 0) {
		switch len(m.groups) {
		case 1:
			items = append(items, m.groups[0])
		case 2:
			items = append(items, m.captured("")[0])
		default:
			items = append(items, Tuple(m.captured("")...))
		}
	}
	return c.list(plainList, items)
}

func splitAtMatches(c *Call, x regex) Value {
	text, from := []rune(c.str(c.Args[0])), 0
	var items []Value
	for _, m := range c.matches(x, string(text), c.integer(c.Or(1, 0))) {
		items = append(items, string(text[from:m.start]))
		items = append(items, m.captured(nil)...)
		from = m.end
	}
	return c.list(plainList, append(items, string(text[from:])))
}

func substitute(c *Call, x regex) Value {
	text, from := []rune(c.str(c.Args[1])), 0
	var parts []string
	for _, m := range c.matches(x, string(text), c.integer(c.Or(2, 0))) {
		parts = append(parts, string(text[from:m.start]), c.replacement(c.Args[0], m))
		from = m.end
	}
	return c.join(append(parts, string(text[from:])), "")
}

// replacement fills in a text's references to groups, or calls a macro with the match.
func (r *run) replacement(with Value, m match) string {
	template, ok := with.(string)
	if !ok {
		return r.str(r.call(with, &Call{run: r, Args: []Value{m.object()}, Named: &Dict{}}))
	}
	r.spend(len(template), 1)
	return replacementPart().ReplaceAllStringFunc(template, func(part string) string {
		name, bracketed := strings.CutPrefix(part[1:], "g<")
		var key Value = strings.TrimSuffix(name, ">")
		number, err := strconv.Atoi(r.str(key))
		if err == nil {
			key = number
		}
		if bracketed || number > 0 {
			text, _ := r.group(m, key).(string)
			r.spend(len(text), 1)
			return text
		}
		if name == "" || isLower(name) || isUpper(name) || name == `\` || name == "0" {
			escaped, _, _, err := strconv.UnquoteChar(part, 0)
			if err != nil {
				panic(r.fault("the replacement has the unknown escape %s", part))
			}
			return string(escaped)
		}
		return part
	})
}
