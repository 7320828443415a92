package plan

import (
	"slices"
	"strings"
	"unicode"

	"github.com/git-jin/git-jin/internal/sys/diag"
)

// WithBroken is the plan with the nodes that are at fault, and those that read them.
// It is for choosing, and cannot run.
func (p *Plan) WithBroken() *Plan {
	return &Plan{Project: p.Project, tables: p.tables, Nodes: slices.Concat(p.Nodes, p.broken)}
}

// Spares reports whether the faults from reading a plan leave a selection whole: each belongs to a node, and
// the selection neither has such a node nor could have it.
func (p *Plan) Spares(expressions []string, faults error) bool {
	selected, err := p.WithBroken().Select(expressions)
	if err != nil {
		return false
	}
	// What a node at fault reads, and which tags it has, may not be known.
	terms := strings.FieldsFunc(strings.Join(expressions, " "), isSeparator)
	open := slices.ContainsFunc(terms, func(term string) bool {
		parts := selector().FindStringSubmatch(term)
		return parts[1] == "@" || parts[3] != "" || strings.HasPrefix(parts[2], "tag:")
	})
	for _, n := range p.broken {
		unknown := n.unread && (open || n.Kind == Test)
		if unknown || slices.Contains(selected.Nodes, n) {
			return false
		}
	}
	return p.Confines(faults)
}

func isSeparator(r rune) bool { return r == ',' || unicode.IsSpace(r) }

// Confines reports whether each fault is that of a node, so that the nodes which the plan has are right.
func (p *Plan) Confines(faults error) bool {
	for _, fault := range diag.All(faults) {
		if !slices.ContainsFunc(p.broken, func(n *Node) bool { return n.hasFault(fault) }) {
			return false
		}
	}
	return true
}

func (n *Node) hasFault(fault *diag.Error) bool {
	own := n.faults
	if n.Model != nil {
		own = slices.Concat(own, diag.All(n.Model.Fault))
		if slices.ContainsFunc(n.Parts, func(p Part) bool { return p.File == fault.File }) {
			return true
		}
	}
	return slices.ContainsFunc(own, func(known *diag.Error) bool { return known.Error() == fault.Error() })
}
