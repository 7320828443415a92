package page

import (
	"html/template"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/git-jin/git-jin/internal/share/report"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

var (
	// Tags are matched too, so that a placeholder within one is passed over.
	tagOrPlaceholder = lazy.Regexp(`<[^>]*>|` + report.PlaceholderStart + `\d+` + report.PlaceholderEnd)
	followable       = lazy.Regexp(`(?i)^(https?://|mailto:|#)`)
)

// markdown has no parsers for raw HTML, which therefore stays text.
var markdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)),
	goldmark.WithExtensions(
		extension.Strikethrough,
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
	),
)

func without(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return p.Value == unwanted })
}

// proseOf renders the author's Markdown, and only then puts the values in, so that no value is read as markup.
func proseOf(written string, values []*block) (template.HTML, error) {
	source := []byte(written)
	tree := markdown.Parser().Parse(text.NewReader(source))
	unlink(tree, source)
	var rendered strings.Builder
	err := markdown.Renderer().Render(&rendered, source, tree)
	filled := tagOrPlaceholder().ReplaceAllStringFunc(rendered.String(), func(found string) string {
		index, notNumber := strconv.Atoi(strings.Trim(found, report.PlaceholderStart+report.PlaceholderEnd))
		if notNumber != nil || index >= len(values) || err != nil {
			return found
		}
		var value strings.Builder
		err = templates().ExecuteTemplate(&value, "inline", values[index])
		return value.String()
	})
	return template.HTML(filled), err //nolint:gosec // goldmark and the template have escaped all text
}

// unlink leaves only the words of an image, and of a link that leads neither to the web nor to mail.
func unlink(parent ast.Node, source []byte) {
	for node := parent.FirstChild(); node != nil; {
		next := node.NextSibling()
		unlink(node, source)
		keep := true
		switch link := node.(type) {
		case *ast.Image:
			keep = false
		case *ast.Link:
			keep = followable().Match(link.Destination)
		case *ast.AutoLink:
			keep = link.AutoLinkType == ast.AutoLinkEmail || followable().Match(link.URL(source))
			if !keep {
				node.AppendChild(node, ast.NewString(link.Label(source)))
			}
		}
		if !keep {
			for node.HasChildren() {
				parent.InsertBefore(parent, node, node.FirstChild())
			}
			parent.RemoveChild(parent, node)
		}
		node = next
	}
}
