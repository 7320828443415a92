package desk

import (
	"cmp"
	"fmt"
	"html/template"
	"path"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/desk/upload"
	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// terminalAdvice matches a flag or a command.
var terminalAdvice = lazy.Regexp("(^|[ `(])--[a-z]|`git |`pin ")

// withoutTerminal leaves out the clauses of a message that only the user of a terminal could follow.
func withoutTerminal(message string) string {
	var kept []string
	for clause := range strings.SplitSeq(message, "; ") {
		if terminalAdvice().MatchString(clause) {
			clause, _, _ = strings.Cut(clause, ", or ")
		}
		if !terminalAdvice().MatchString(clause) {
			kept = append(kept, clause)
		}
	}
	return strings.Join(kept, "; ")
}

// adviceOn is a fault's next step, for someone who has only this page.
func adviceOn(fault *diag.Error) string {
	otherwise := "show this to whoever looks after the tenant"
	if len(fault.Question.Choices) > 0 {
		otherwise = "ask the supplier for a corrected file"
	}
	return cmp.Or(withoutTerminal(fault.Hint), otherwise)
}

// sentence starts a message with a capital, unless it starts with a name.
func sentence(message string) string {
	first, _, _ := strings.Cut(message, " ")
	if strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") != "" {
		return message
	}
	return capital(message)
}

// uploadFunctions are for the templates of an upload.
func uploadFunctions() template.FuncMap {
	return template.FuncMap{
		"withoutTerminal": withoutTerminal, "adviceOn": adviceOn, "sentence": sentence, "typeWord": typeWord,
		"base": path.Base, "isRight": slices.Contains[[]int], "signed": signed, "isResult": isResult,
		"mostUpload": func() int { return upload.MaxBytes },
		"mebibytes":  func(bytes int) string { return fmt.Sprint(bytes>>20, " MiB") },
	}
}

// isResult is true for the parts of a diff that people act on.
func isResult(title string) bool { return strings.HasPrefix(title, "gold") || title == findings.Table }

// signed groups the thousands of a number that may have a plus sign.
func signed(number string) string {
	if rest, isPlus := strings.CutPrefix(number, "+"); isPlus {
		return "+" + grouped(rest)
	}
	return grouped(number)
}

// typeWord names a column's type in plain words.
func typeWord(column duck.Column) string {
	switch {
	case column.IsNumber():
		return "number"
	case column.Type == "VARCHAR":
		return "text"
	case strings.HasPrefix(column.Type, "TIMESTAMP"):
		return "date and time"
	}
	return strings.ToLower(column.Type)
}
