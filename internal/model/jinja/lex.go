package jinja

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

type tokenKind int

const (
	endOfText tokenKind = iota
	textToken
	openPrint
	openTag
	closeToken
	nameToken
	numberToken
	stringToken
	symbolToken
)

type token struct {
	kind tokenKind
	text string
	line int
}

// maxTokens bounds the memory that a parsed template takes.
const maxTokens = 1_000_000

var (
	rawStart = lazy.Regexp(`^\s*raw\s*(-?)%\}`)
	rawEnd   = lazy.Regexp(`\{%([-+]?)\s*endraw\s*([-+]?)%\}`)
	number   = lazy.Regexp(`^(0[xX][0-9a-fA-F]+|\d+(_\d+)*(\.\d+(_\d+)*)?([eE][-+]?\d+)?)`)
)

type lexer struct {
	place
	rest   string
	tokens []token
}

func lex(start place, text string) []token {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	l := &lexer{place: start, rest: strings.TrimSuffix(text, "\n")}
	for l.rest != "" {
		at := nextOpening(l.rest)
		l.text(at, at+2 < len(l.rest) && l.rest[at+2] == '-')
		if l.rest != "" {
			l.tag()
		}
	}
	l.emit(endOfText, "")
	return l.tokens
}

func nextOpening(text string) int {
	for i := 0; i+1 < len(text); i++ {
		if text[i] == '{' && (text[i+1] == '{' || text[i+1] == '%' || text[i+1] == '#') {
			return i
		}
	}
	return len(text)
}

func (l *lexer) emit(kind tokenKind, text string) {
	if len(l.tokens) == maxTokens {
		panic(diag.Errorf(diag.LimitExceeded, "the template has more than %s words of Jinja", diag.Number(maxTokens)).
			At(l.file, l.line).WithHint("pin long lists of values as a file"))
	}
	l.tokens = append(l.tokens, token{kind, text, l.line})
}

func (l *lexer) skip(n int) {
	l.line += strings.Count(l.rest[:n], "\n")
	l.rest = l.rest[n:]
}

func (l *lexer) skipSpace() {
	l.skip(len(l.rest) - len(strings.TrimLeftFunc(l.rest, unicode.IsSpace)))
}

// text takes the next n bytes as they are.
func (l *lexer) text(n int, trimEnd bool) {
	text := l.rest[:n]
	if trimEnd {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	if text != "" {
		l.emit(textToken, text)
	}
	l.skip(n)
}

// finish skips to the end of a tag, and with trim the space after it.
func (l *lexer) finish(n int, trim bool) {
	l.skip(n)
	if trim {
		l.skipSpace()
	}
}

func (l *lexer) tag() {
	start, opening := l.place, l.rest[:2]
	l.skip(2)
	if strings.HasPrefix(l.rest, "-") || strings.HasPrefix(l.rest, "+") {
		l.skip(1)
	}
	switch opening {
	case "{#":
		end := strings.Index(l.rest, "#}")
		if end < 0 {
			panic(start.malformed("this {# has no #}"))
		}
		l.finish(end+2, end > 0 && l.rest[end-1] == '-')
	case "{{":
		l.emit(openPrint, opening)
		l.words(start, opening, "}}")
	default:
		if !l.raw(start) {
			l.emit(openTag, opening)
			l.words(start, opening, "%}")
		}
	}
}

func (l *lexer) raw(start place) bool {
	opening := rawStart().FindStringSubmatch(l.rest)
	if opening == nil {
		return false
	}
	l.finish(len(opening[0]), opening[1] == "-")
	end := rawEnd().FindStringSubmatchIndex(l.rest)
	if end == nil {
		panic(start.malformed("this {%% raw %%} has no {%% endraw %%}"))
	}
	trimAfter := l.rest[end[4]:end[5]] == "-"
	l.text(end[0], l.rest[end[2]:end[3]] == "-")
	l.finish(end[1]-end[0], trimAfter)
	return true
}

// words reads the inside of a tag.
func (l *lexer) words(start place, opening, closing string) {
	braces := 0
	for {
		l.skipSpace()
		if l.rest == "" {
			panic(start.malformed("this %s has no %s", opening, closing))
		}
		sign := 0
		if l.rest[0] == '-' || l.rest[0] == '+' && closing == "%}" {
			sign = 1
		}
		if braces <= 0 && strings.HasPrefix(l.rest[sign:], closing) {
			l.emit(closeToken, closing)
			l.finish(sign+2, l.rest[0] == '-')
			return
		}
		switch l.rest[0] {
		case '{':
			braces++
		case '}':
			braces--
		}
		l.word()
	}
}

func (l *lexer) word() {
	first, n := utf8.DecodeRuneInString(l.rest)
	kind := symbolToken
	switch {
	case first == '\'' || first == '"':
		l.quoted()
		return
	case first >= '0' && first <= '9':
		kind, n = numberToken, len(number().FindString(l.rest))
		if l.tokens[len(l.tokens)-1].text == "." { // pairs.0.1 is two indexes
			n = len(l.rest) - len(strings.TrimLeft(l.rest, "0123456789"))
		}
	case inName(first):
		kind, n = nameToken, len(l.rest)-len(strings.TrimLeftFunc(l.rest, inName))
	case len(l.rest) > 1:
		switch l.rest[:2] {
		case "**", "//", "==", "!=", "<=", ">=":
			n = 2
		}
	}
	l.emit(kind, l.rest[:n])
	l.skip(n)
}

func inName(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func (l *lexer) quoted() {
	for i := 1; i < len(l.rest); i++ {
		switch l.rest[i] {
		case '\\':
			i++
		case l.rest[0]:
			l.emit(stringToken, l.unescape(l.rest[1:i]))
			l.skip(i + 1)
			return
		}
	}
	panic(l.malformed("this string has no closing %c", l.rest[0]))
}

// unescape reads Python's escapes. As there, an unknown one such as \d keeps its backslash.
func (l *lexer) unescape(text string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		b.WriteString(before)
		if !found {
			return b.String()
		}
		octal := min(3, len(after)-len(strings.TrimLeft(after, "01234567")))
		switch {
		case after[0] == '\n':
			text = after[1:]
		case after[0] == '\'' || after[0] == '"':
			b.WriteByte(after[0])
			text = after[1:]
		case octal > 0:
			code, _ := strconv.ParseInt(after[:octal], 8, 32)
			b.WriteRune(rune(code))
			text = after[octal:]
		case strings.IndexByte(`abfnrtv\xuUN`, after[0]) >= 0:
			r, _, tail, err := strconv.UnquoteChar(text[len(before):], 0)
			if err != nil {
				panic(l.malformed(`the escape \%c in this string cannot be read; a backslash is written \\`, after[0]))
			}
			b.WriteRune(r)
			text = tail
		default:
			b.WriteByte('\\')
			text = after
		}
	}
}
