package plan

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// Upstream is the plan of some nodes and all that they read.
func (p *Plan) Upstream(nodes ...*Node) *Plan {
	kept := map[*Node]bool{}
	for _, n := range nodes {
		kept[n] = true
	}
	for _, n := range slices.Backward(p.Nodes) {
		for _, input := range n.Inputs {
			kept[input] = kept[input] || kept[n]
		}
	}
	upstream := slices.DeleteFunc(slices.Clone(p.Nodes), func(n *Node) bool { return !kept[n] })
	return &Plan{Project: p.Project, tables: p.tables, Nodes: upstream}
}

// selector is dbt's: a name, with + before it for what it reads and after it for what reads it.
var selector = lazy.Regexp(`^(\d*\+|@)?(.+?)(\+\d*)?$`)

// Chosen lists the nodes that the selectors name. As in dbt, spaces join selectors and commas intersect them.
func (p *Plan) Chosen(expressions []string) ([]*Node, error) {
	var chosen []*Node
	for _, expression := range strings.Fields(strings.Join(expressions, " ")) {
		var common []*Node
		for i, term := range strings.Split(expression, ",") {
			nodes, err := p.choose(term)
			if err != nil {
				return nil, err
			}
			if i > 0 {
				nodes = slices.DeleteFunc(nodes, func(n *Node) bool { return !slices.Contains(common, n) })
			}
			common = nodes
		}
		chosen = append(chosen, common...)
	}
	if len(chosen) == 0 {
		return nil, diag.Errorf(diag.Usage, "--select chooses nothing").WithHint("a comma means \"and also\"; separate several models by spaces")
	}
	return chosen, nil
}

// Select is the plan of the chosen nodes, all that they read, and the tests that read only those.
func (p *Plan) Select(expressions []string) (*Plan, error) {
	chosen, err := p.Chosen(expressions)
	if err != nil {
		return nil, err
	}
	tables := p.Upstream(chosen...).Nodes
	leftOut := func(input *Node) bool { return !slices.Contains(tables, input) }
	for _, n := range p.Nodes {
		if n.Kind == Test && len(n.Inputs) > 0 && !slices.ContainsFunc(n.Inputs, leftOut) {
			chosen = append(chosen, n)
		}
	}
	return p.Upstream(chosen...), nil
}

func (p *Plan) choose(term string) ([]*Node, error) {
	parts := selector().FindStringSubmatch(term)
	if parts == nil {
		return nil, diag.Errorf(diag.Usage, "--select has an empty name").WithHint("write it as in --select +gold_costs")
	}
	before, name, after := parts[1], parts[2], parts[3]
	var named []*Node
	var names []string
	for _, n := range p.Nodes {
		names = append(names, n.Name.String())
		if n.matches(name) {
			named = append(named, n)
		}
	}
	if len(named) == 0 {
		return nil, diag.Errorf(diag.Usage, "%q names no model, folder, tag or source table", name).
			WithHint("%s", diag.Suggest(name, names, "`git jin graph` shows them all"))
	}
	if before == "@" {
		return p.Upstream(p.readers(named, len(p.Nodes))...).Nodes, nil
	}
	return append(p.readers(named, p.reach(after)), inputsOf(named, p.reach(before))...), nil
}

// reach is how many steps a selector's + goes: as many as its number says, or else all.
func (p *Plan) reach(plus string) int {
	if plus == "+" {
		return len(p.Nodes)
	}
	steps, _ := strconv.Atoi(strings.Trim(plus, "+")) // without a + there are none
	return steps
}

// readers lists the nodes, and the tables that read them through at most so many steps.
func (p *Plan) readers(nodes []*Node, steps int) []*Node {
	distance := map[*Node]int{}
	for _, n := range nodes {
		distance[n] = 0
	}
	var found []*Node
	for _, n := range p.Nodes {
		nearest, named := distance[n]
		if !named {
			nearest = steps + 1
		}
		for _, input := range n.Inputs {
			if d, ok := distance[input]; ok && n.Kind != Test {
				nearest = min(nearest, d+1)
			}
		}
		if nearest <= steps {
			distance[n] = nearest
			found = append(found, n)
		}
	}
	return found
}

// inputsOf lists what the nodes read through at most so many steps.
func inputsOf(nodes []*Node, steps int) []*Node {
	seen := map[*Node]bool{}
	var found []*Node
	for ; steps > 0 && len(nodes) > 0; steps-- {
		known := len(found)
		for _, n := range nodes {
			for _, input := range n.Inputs {
				if !seen[input] {
					seen[input] = true
					found = append(found, input)
				}
			}
		}
		nodes = found[known:]
	}
	return found
}

func (n *Node) matches(pattern string) bool {
	like := func(name string) bool {
		ok, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name))
		return ok
	}
	if tag, ok := strings.CutPrefix(pattern, "tag:"); ok {
		return n.Model != nil && slices.Contains(n.Model.Tags, tag)
	}
	pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "source:"), "path:")
	if n.Source != nil {
		return like(n.Name.String()) || like(n.Name.Schema) || like(n.Source.File)
	}
	return like(n.Name.String()) || n.Model != nil && (like(n.Model.ID) || n.InFolder(pattern))
}

// InFolder reports whether the node is a model under a folder, given with or without "models/".
func (n *Node) InFolder(folder string) bool {
	folder = "models/" + strings.TrimPrefix(path.Clean(folder)+"/", "models/")
	return n.Model != nil && slices.ContainsFunc(n.Parts, func(p Part) bool { return strings.HasPrefix(p.File+"/", folder) })
}
