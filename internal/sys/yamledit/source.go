package yamledit

import (
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// source finds nodes in their text. The parser tells only where each one starts.
type source struct {
	text string
	root *yaml.Node
	// lines holds the offset of each line, as the parser counts them.
	lines   []int
	newline string
}

const blanks = " \t\r\n\u0085\u2028\u2029"

var (
	lineBreak  = lazy.Regexp("\r\n|[\r\n\u0085\u2028\u2029]")
	properties = lazy.Regexp(`^(?:\s*[&!][^\s,\[\]{}]*)+`)
	quoted     = lazy.Regexp(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`)
)

func newSource(text string, root *yaml.Node) *source {
	s := &source{text: text, root: root, lines: []int{0}, newline: "\n"}
	for _, span := range lineBreak().FindAllStringIndex(text, -1) {
		s.lines = append(s.lines, span[1])
	}
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		s.newline = "\r\n"
	}
	return s
}

// start is where a node begins, with its anchor and tag.
func (s *source) start(n *yaml.Node) int {
	if n.Line < 1 || n.Line > len(s.lines) {
		return len(s.text)
	}
	at := s.lines[n.Line-1]
	for range n.Column - 1 {
		_, width := utf8.DecodeRuneInString(s.text[at:])
		at += width
	}
	return at
}

func (s *source) afterProperties(n *yaml.Node) int {
	at := s.start(n)
	if n.Anchor == "" && n.Style&yaml.TaggedStyle == 0 {
		return at
	}
	return at + len(properties().FindString(s.text[at:]))
}

// body is where a node begins, without its anchor and tag.
func (s *source) body(n *yaml.Node) int { return s.skip(s.afterProperties(n), "") }

// skip passes space, comments and the given characters.
func (s *source) skip(at int, also string) int {
	for {
		at = len(s.text) - len(strings.TrimLeft(s.text[at:], blanks+also))
		if !s.has(at, "#") {
			return at
		}
		at = s.lineEnd(at)
	}
}

func (s *source) has(at int, prefix string) bool { return strings.HasPrefix(s.text[at:], prefix) }

// after is the next offset, but never past the end.
func (s *source) after(at int) int { return min(at+1, len(s.text)) }

// end is just past a node's last character.
func (s *source) end(n *yaml.Node) int {
	switch {
	case n.Kind == yaml.AliasNode:
		return s.start(n) + len("*") + len(n.Value)
	case n.Kind == yaml.ScalarNode:
		return s.scalarEnd(n)
	case len(n.Content) == 0:
		return s.after(s.skip(s.after(s.body(n)), ""))
	}
	last := s.end(n.Content[len(n.Content)-1])
	// The pair in [a: b] is a flow map with no braces.
	if !isFlow(n) || s.start(n) == s.start(n.Content[0]) {
		return last
	}
	return s.after(s.skip(last, ",:"))
}

func (s *source) scalarEnd(n *yaml.Node) int {
	switch {
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return s.body(n) + len(quoted().FindString(s.text[s.body(n):]))
	case !isLiteral(n) && n.Value == "":
		return s.afterProperties(n)
	case !isLiteral(n):
		return s.pastText(s.body(n), n.Value)
	}
	at := s.lineEnd(s.pastText(s.lineEnd(s.body(n)), n.Value))
	content := strings.TrimRight(n.Value, blanks)
	emptyLines := strings.Count(n.Value[len(content):], "\n")
	if content != "" {
		emptyLines--
	}
	for range emptyLines {
		at = s.lineEnd(s.nextLine(at))
	}
	return at
}

func isLiteral(n *yaml.Node) bool { return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

// pastText passes an unquoted value, which differs from its spelling only in space.
func (s *source) pastText(at int, value string) int {
	for _, r := range value {
		if !strings.ContainsRune(blanks, r) {
			at = min(len(s.text), len(s.text)-len(strings.TrimLeft(s.text[at:], blanks))+utf8.RuneLen(r))
		}
	}
	return at
}

// entryStart is where a collection's i-th entry begins: at its key, its dash or its value.
func (s *source) entryStart(n *yaml.Node, i int) int {
	switch {
	case n.Kind == yaml.MappingNode || isFlow(n):
		return s.start(n.Content[i*stride(n)])
	case i == 0:
		return s.body(n)
	}
	return s.skip(s.end(n.Content[i-1]), "")
}

func (s *source) lineStart(at int) int { return strings.LastIndexAny(s.text[:at], "\r\n") + 1 }

// lineEnd is where the line's break begins.
func (s *source) lineEnd(at int) int {
	if n := strings.IndexAny(s.text[at:], "\r\n"); n >= 0 {
		return at + n
	}
	return len(s.text)
}

func (s *source) nextLine(at int) int {
	at = s.lineEnd(at)
	if s.has(at, "\r\n") {
		at++
	}
	return s.after(at)
}

func (s *source) column(at int) int { return at - s.lineStart(at) }

func (s *source) startsLine(at int) bool { return strings.TrimSpace(s.text[s.lineStart(at):at]) == "" }

// style takes the indentation from the document's first nested map and first nested list.
func (s *source) style() style {
	steps := map[yaml.Kind]int{}
	var visit func(n *yaml.Node)
	visit = func(n *yaml.Node) {
		for i, child := range n.Content {
			if _, known := steps[child.Kind]; !known && n.Kind == yaml.MappingNode && i%2 == 1 && isBlock(child) {
				steps[child.Kind] = s.column(s.entryStart(child, 0)) - s.column(s.start(n.Content[i-1]))
			}
			visit(child)
		}
	}
	visit(s.root)
	found := style{mapStep: max(2, steps[yaml.MappingNode])}
	found.listStep = found.mapStep
	if step, known := steps[yaml.SequenceNode]; known {
		found.listStep = max(0, step)
	}
	return found
}
