package yamldoc

import (
	"bytes"
	"errors"
	"io"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// checkText finds the faults that the parser would misname.
func checkText(file string, content []byte) error {
	var faults diag.List
	number, inConflict := 0, false
	for line := range bytes.Lines(bytes.TrimPrefix(content, []byte("\ufeff"))) {
		number++
		opens, closes := bytes.HasPrefix(line, []byte("<<<<<<<")), bytes.HasPrefix(line, []byte(">>>>>>>"))
		switch {
		case !utf8.Valid(line):
			return invalid(file, number, "this line is not UTF-8").WithHint("save the file as UTF-8")
		case opens, !inConflict && (closes || bytes.HasPrefix(line, []byte("======="))):
			faults.Add(invalid(file, number, "a merge conflict is not resolved").
				WithHint("keep the lines that you want, usually those of both sides, and delete the lines <<<<<<<, ======= and >>>>>>>"))
			inConflict = !closes
		case closes:
			inConflict = false
		}
	}
	return faults.Err()
}

// documents returns the top value of the first document, and the next document that is not empty.
func documents(content []byte) (root, second *yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil, nil
		case err != nil:
			return nil, nil, err
		case root == nil || isAbsent(root):
			root = resolve(&document)
		case !isAbsent(resolve(&document)):
			return root, &document, nil
		}
	}
}

var parserMessage = lazy.Regexp(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// syntaxHints pairs a piece of the parser's message with its usual cause.
var syntaxHints = [][2]string{
	{"mapping values are not allowed", "put a value that holds `: ` in quotes, and line each key up with its neighbours"},
	{"escape", `a backslash in double quotes starts an escape; use single quotes`},
	{"hexdecimal", `a backslash in double quotes starts an escape; use single quotes`},
	{"cannot start any token", "put a value that starts with %, @ or ` in quotes"},
	{"unknown anchor", "put a value that starts with * in quotes"},
	{"alphabetic or numeric", "put a value that starts with * or & in quotes"},
	{"expected ','", "close each [ and {, and put a value that holds brackets in quotes"},
	{"end of stream", "close the quotes that open here"},
	{"expected ':'", "write `key: value`, with a space after the colon"},
	{"control characters", "delete the invisible character on this line"},
}

func syntaxFault(file string, content []byte, err error) *diag.Error {
	parts := parserMessage().FindStringSubmatch(err.Error())
	number, _ := strconv.Atoi(parts[1])
	problem := parts[2]
	if strings.Contains(problem, "exceeded max depth") {
		return tooDeep(file, max(number, 1))
	}
	number, line := faultyLine(content, err, max(number, 1))
	indent := line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
	if bytes.ContainsRune(indent, '\t') {
		return invalid(file, number, "this line is indented with a tab").WithHint("YAML indents with spaces only")
	}
	fault := invalid(file, number, "this is not valid YAML: %s", Clip(problem))
	for _, pair := range syntaxHints {
		if strings.Contains(problem, pair[0]) {
			return fault.WithHint("%s", pair[1])
		}
	}
	return fault.WithHint("line this key or item up with its neighbours, and check its quotes")
}

// faultyLine finds the shortest run of lines that fails as the whole file
// does. The parser itself names the start of the enclosing block, which can be
// hundreds of lines earlier; in a file too large to parse repeatedly, that must do.
func faultyLine(content []byte, fault error, reported int) (number int, line []byte) {
	const worthSearching = 1 << 20
	if len(content) > worthSearching {
		return reported, nil
	}
	lines := bytes.SplitAfter(content, []byte("\n"))
	i := sort.Search(len(lines)-1, func(i int) bool {
		_, _, err := documents(bytes.Join(lines[:i+1], nil))
		return err != nil && err.Error() == fault.Error()
	})
	return i + 1, lines[i]
}
