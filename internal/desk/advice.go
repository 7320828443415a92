package desk

import (
	"cmp"
	"html/template"
	"strings"

	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// hasTerminal reports whether the visitor could run a command in the desk's clone.
func (v *visit) hasTerminal() bool { return v.who.Owner && v.follower == nil }

// forBrowser returns copies of faults that tell nobody to run a command.
func forBrowser(faults diag.List) diag.List {
	var reworded diag.List
	for _, fault := range faults {
		own := *fault
		own.Message = command().ReplaceAllString(own.Message, "")
		if own.Hint != "" {
			own.Hint = cmp.Or(withoutTerminal(own.Hint), "show this to whoever looks after the tenant")
		}
		reworded = append(reworded, &own)
	}
	return reworded
}

// adviceFunctions let a template suit its advice to the visitor.
func adviceFunctions(hasTerminal bool) template.FuncMap {
	advised := forBrowser
	if hasTerminal {
		advised = func(faults diag.List) diag.List { return faults }
	}
	return template.FuncMap{
		"hasTerminal":  func() bool { return hasTerminal },
		"onlyHeldBack": kls.OnlyHeldBack,
		"hasSuffix":    strings.HasSuffix,
		"advised":      advised,
		"notReleased":  func(tables []string) string { return kls.NotReleased(tables...) },
	}
}
