package reportfile

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/text/language"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

const (
	mostBytes  = 1 << 20
	mostBlocks = 500
)

var (
	kinds       = []string{Table, Value, Bar, Line}
	frontMatter = lazy.Regexp(`(?s)\A---[ \t]*\n(.*?\n)??---[ \t]*\n`)
	inlineValue = lazy.Regexp(`(?is)\Asql\s+(?:\{([^}]*)\}\s*)?(.*)\z`)
	comment     = lazy.Regexp(`(?s)\A\s*<!--.*?-->`)
	// placeholders removes the characters that a document keeps for the places of its values.
	placeholders = strings.NewReplacer("\uE000", "", "\uE001", "")
)

type parser struct {
	report *Report
	// source is the body, which starts on the line after skipped others.
	source  []byte
	skipped int
	// taken is how much of the source is in the report's pieces.
	taken  int
	blocks int
	faults diag.List
}

// Parse reads a report. Beside faults, the report has the blocks that have none. It is nil if the file is no text.
func Parse(file string, content []byte) (*Report, error) {
	if len(content) > mostBytes {
		return nil, diag.Errorf(diag.LimitExceeded, "the report is longer than 1 MiB").At(file, 0).
			WithHint("data belongs in the DLZ, and long SQL in a model")
	}
	if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return nil, diag.Errorf(diag.ContractInvalid, "the report is not UTF-8 text").At(file, 0).
			WithHint("save it as UTF-8")
	}
	whole := strings.TrimPrefix(string(content), "\uFEFF")
	whole = placeholders.Replace(strings.ReplaceAll(whole, "\r\n", "\n")) + "\n"
	p := &parser{report: &Report{ID: strings.TrimSuffix(path.Base(file), ".md"), Path: file, Locale: "en"}}
	head := frontMatter().FindStringSubmatch(whole)
	if head != nil {
		p.readFrontMatter(head[1])
		p.skipped = strings.Count(head[0], "\n")
		whole = whole[len(head[0]):]
	}
	p.source = []byte(whole)
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(p.source)), p.visit) // visit returns no error
	p.cut(len(p.source), len(p.source))
	p.report.Title = cmp.Or(p.report.Title, label(p.report.ID))
	return p.report, p.faults.Err()
}

// readFrontMatter leaves other tools' keys alone, unless one looks like a misspelling of ours.
func (p *parser) readFrontMatter(yaml string) {
	root, err := yamldoc.Parse(p.report.Path, []byte("\n"+yaml)) // the first line is the file's ---
	if err != nil {
		p.faults.Add(err)
		return
	}
	for i := 0; i+1 < len(root.Content); i += 2 {
		key, value := root.Content[i], root.Content[i+1]
		meant := diag.Nearest(key.Value, []string{"title", "locale"})
		switch {
		case key.Value == "title":
			p.report.Title = strings.TrimSpace(value.Value)
		case key.Value == "locale":
			tag, err := language.Parse(value.Value)
			if err != nil {
				p.refuse(key.Line, "%q is no locale", yamldoc.Clip(value.Value)).WithHint("write one such as en-GB or de-CH")
				continue
			}
			p.report.Locale = tag.String()
		case meant != "":
			p.refuse(key.Line, "a report has no key %q", key.Value).WithHint("did you mean %s?", meant)
		}
	}
}

func (p *parser) visit(node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	if p.blocks > mostBlocks {
		p.faults.Add(diag.Errorf(diag.LimitExceeded, "the report has more than %d blocks and values", mostBlocks).
			At(p.report.Path, p.lineAt(p.taken)).WithHint("split it into several reports"))
		return ast.WalkStop, nil
	}
	switch node := node.(type) {
	case *ast.Heading:
		p.readTitle(node)
	case *ast.FencedCodeBlock:
		p.readFence(node)
	case *ast.CodeSpan:
		p.readSpan(node)
	case *ast.HTMLBlock:
		p.dropComment(node.Lines().At(0).Start)
	case *ast.RawHTML:
		p.dropComment(node.Segments.At(0).Start)
	}
	return ast.WalkContinue, nil
}

// dropComment keeps the author's <!-- remarks --> out of every kind of output.
func (p *parser) dropComment(start int) {
	found := comment().Find(p.source[start:])
	if found != nil && start >= p.taken {
		p.cut(start, start+len(found))
	}
}

// readTitle takes a heading of plain text that opens the report for its title.
func (p *parser) readTitle(heading *ast.Heading) {
	opens := heading.Parent().Kind() == ast.KindDocument && heading.PreviousSibling() == nil
	if heading.Level != 1 || !opens || !heading.HasChildren() {
		return
	}
	var written []byte
	for child := heading.FirstChild(); child != nil; child = child.NextSibling() {
		plain, ok := child.(*ast.Text)
		if !ok {
			return
		}
		written = append(written, plain.Value(p.source)...)
	}
	title := string(util.ResolveEntityNames(util.UnescapePunctuations(written)))
	if p.report.Title != "" && p.report.Title != title {
		return
	}
	p.report.Title = title
	p.taken = p.lineEnd(heading.Lines().At(heading.Lines().Len() - 1).Start)
	isUnderlined := !bytes.HasPrefix(bytes.TrimSpace(p.source), []byte("#"))
	if isUnderlined {
		p.taken = p.lineEnd(p.taken)
	}
}

func (p *parser) readFence(fence *ast.FencedCodeBlock) {
	if fence.Info == nil {
		return
	}
	opening := fence.Info.Segment.Start
	first, rest := firstWord(string(fence.Info.Value(p.source)))
	_, isReady := ready[first]
	if !isReady && (first != "sql" || rest == "") {
		return
	}
	block := &Block{File: p.report.Path, Line: p.lineAt(opening)}
	if fence.Parent().Kind() != ast.KindDocument {
		p.faults.Add(block.invalid("a block cannot stand in a list or a quotation").WithHint("start it at the left margin"))
		return
	}
	closing := p.lineEnd(opening)
	if fence.Lines().Len() > 0 {
		closing = fence.Lines().At(fence.Lines().Len() - 1).Stop
	}
	if len(bytes.TrimSpace(p.source[closing:])) == 0 {
		p.faults.Add(block.invalid("the block is never closed").WithHint("end it with a line of ```"))
		return
	}
	p.cut(bytes.LastIndexByte(p.source[:opening], '\n')+1, p.lineEnd(closing))
	body := strings.TrimRight(string(fence.Lines().Value(p.source)), " \t\n")
	if isReady {
		p.add(block, block.makeReady(first, rest, body))
		return
	}
	block.Kind, rest = firstWord(rest)
	block.SQL = body
	block.sqlLine = block.Line + 1
	if !slices.Contains(kinds, block.Kind) {
		p.faults.Add(block.invalid("there is no block `sql %s`", yamldoc.Clip(block.Kind)).
			WithHint("%s", diag.Suggest(block.Kind, kinds, "write table, value, bar or line; plain `sql` shows the code")))
		return
	}
	_, err := block.readOptions(rest)
	p.add(block, err)
}

func (p *parser) readSpan(span *ast.CodeSpan) {
	var code []byte
	start, end := -1, 0
	for child := span.FirstChild(); child != nil; child = child.NextSibling() {
		segment := child.(*ast.Text).Segment
		code = append(code, segment.Value(p.source)...)
		end = segment.Stop
		if start < 0 {
			start = segment.Start
		}
	}
	match := inlineValue().FindStringSubmatch(strings.TrimSpace(string(code)))
	if match == nil || slices.Contains(kinds, match[2]) || start < p.taken {
		return
	}
	end += bytes.IndexByte(p.source[end:], '`')
	ticks := len(p.source[end:]) - len(bytes.TrimLeft(p.source[end:], "`"))
	line := p.lineAt(start)
	p.cut(bytes.LastIndexByte(p.source[:start], '`')+1-ticks, end+ticks)
	block := &Block{Kind: Value, Inline: true, SQL: match[2], File: p.report.Path, Line: line, sqlLine: line}
	_, err := block.readOptions(match[1])
	p.add(block, err)
}

func (p *parser) add(block *Block, err error) {
	p.blocks++
	if err == nil && strings.TrimSpace(block.SQL) == "" {
		err = block.invalid("the block has no SQL").WithHint("write one SELECT in it")
	}
	if err != nil {
		p.faults.Add(err)
		return
	}
	p.report.Pieces = append(p.report.Pieces, Piece{Block: block})
}

// cut adds the Markdown up to start as a piece, and goes on at end.
func (p *parser) cut(start, end int) {
	if start > p.taken {
		p.report.Pieces = append(p.report.Pieces, Piece{Markdown: string(p.source[p.taken:start])})
	}
	p.taken = end
}

func (p *parser) lineAt(offset int) int {
	return p.skipped + 1 + bytes.Count(p.source[:offset], []byte("\n"))
}

// lineEnd is where the line after that of offset starts. The source ends with a line end.
func (p *parser) lineEnd(offset int) int {
	return offset + bytes.IndexByte(p.source[offset:], '\n') + 1
}

func (p *parser) refuse(line int, format string, args ...any) *diag.Error {
	fault := diag.Errorf(diag.ContractInvalid, format, args...).At(p.report.Path, line)
	p.faults = append(p.faults, fault)
	return fault
}

// firstWord returns the first word in lower case, and the text after it.
func firstWord(words string) (first, rest string) {
	first, rest, _ = strings.Cut(strings.TrimSpace(strings.ReplaceAll(words, "\t", " ")), " ")
	return strings.ToLower(first), strings.TrimSpace(rest)
}
