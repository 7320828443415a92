package migrate

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// text is a YAML file as a tree, with what it takes to write it back as it was saved.
type text struct {
	document     yaml.Node
	bom, newline string
	// comments holds each comment line that the new file must have.
	comments []string
}

func openText(content []byte) (*text, error) {
	t := &text{newline: "\n"}
	source, hasBOM := strings.CutPrefix(string(content), "\ufeff")
	if hasBOM {
		t.bom = "\ufeff"
	}
	if strings.Contains(source, "\r\n") {
		t.newline = "\r\n"
	}
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(source, "\r\n", "\n")), &t.document); err != nil {
		return nil, diag.Errorf(diag.ContractInvalid, "%w", err).WithHint("mend the YAML, and run it again")
	}
	t.comments = commentLines(&t.document)
	walk(&t.document, writeOut)
	return t, nil
}

func (t *text) root() *yaml.Node { return t.document.Content[0] }

// writeOut replaces an alias or a merge key by what it stands for, since its anchor may move or go.
func writeOut(node *yaml.Node) {
	if node.Kind == yaml.AliasNode {
		head, line := node.HeadComment, node.LineComment
		*node = *clone(node.Alias)
		node.HeadComment, node.LineComment = head, line
	}
	node.Anchor = ""
	key, inherited := take(node, "<<")
	if key == nil {
		return
	}
	walk(inherited, writeOut)
	for _, parent := range items(inherited) {
		if parent.Kind == yaml.MappingNode {
			for pair := range slices.Chunk(parent.Content, 2) {
				setDefault(node, pair[0].Value, pair[1])
			}
		}
	}
}

func commentLines(tree *yaml.Node) []string {
	var lines []string
	walk(tree, func(node *yaml.Node) {
		for line := range strings.Lines(joined(comments(node)...)) {
			line = strings.TrimSpace(line)
			if line != "" {
				lines = append(lines, line)
			}
		}
	})
	return lines
}

// forget lets the comments inside a dropped part go with it.
func (t *text) forget(part *yaml.Node) {
	for _, line := range commentLines(part) {
		if at := slices.Index(t.comments, line); at >= 0 {
			t.comments = slices.Delete(t.comments, at, at+1)
		}
	}
}

// channelStart matches the first line of a channel, with the comments above it.
var channelStart = lazy.Regexp(`(?m)\n*^((?:  #.*\n)*  - )`)

// render spells the tree. It fails rather than return text that means something else.
func (t *text) render() (string, error) {
	walk(&t.document, func(node *yaml.Node) {
		// The encoder adds line breaks to a folded block.
		if node.Style&yaml.FoldedStyle != 0 {
			node.Style = 0
		}
	})
	out, err := encode(&t.document)
	if err != nil {
		return "", err
	}
	if top, channels, found := strings.Cut(out, "\nchannels:"); found {
		out = top + "\nchannels:" + strings.Replace(channelStart().ReplaceAllString(channels, "\n\n$1"), "\n\n", "\n", 1)
	}
	for _, line := range t.comments {
		if !strings.Contains(out, line) {
			out += line + "\n"
		}
	}
	var again yaml.Node
	if yaml.Unmarshal([]byte(out), &again) != nil || !same(&again, &t.document) {
		return "", diag.Errorf(diag.ContractInvalid, "this file cannot be rewritten without changing a value").
			WithHint("move comments out of [ ] and { }, put long texts in quotes, and run it again")
	}
	return t.bom + strings.ReplaceAll(out, "\n", t.newline), nil
}

func same(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && (a.Value == b.Value || isEmpty(a) && isEmpty(b)) && slices.EqualFunc(a.Content, b.Content, same)
}

func encode(node *yaml.Node) (string, error) {
	var b strings.Builder
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	if err := encoder.Encode(node); err != nil {
		return "", err
	}
	err := encoder.Close()
	return b.String(), err
}
