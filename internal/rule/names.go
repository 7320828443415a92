// Package rule holds the contract's rules for single values, which the verbs
// that write a contract need as much as the code that reads one.
//
// A check returns nil, or a CONTRACT_INVALID fault with a hint and no place.
package rule

import (
	"slices"
	"strings"
	"unicode"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// IDPattern is the spelling of every id.
const IDPattern = `^[a-z][a-z0-9_]*$`

// longestID leaves room in a file name, of which an id is often a part.
const longestID = 128

var (
	idPattern   = lazy.Regexp(IDPattern)
	notInID     = lazy.Regexp(`[^a-z0-9]+`)
	qualityWord = lazy.Regexp(`^(synthetic|seed)_|_(raw|v\d+)$`)
)

// ID checks an id. what names it in the message: "file id", "tenant".
func ID(what, id string) error {
	switch {
	case len(id) > longestID:
		return invalid("%s %q is longer than %d characters", what, yamldoc.Clip(id), longestID).WithHint("choose a shorter one")
	case !idPattern().MatchString(id):
		return invalid("%s %q must be lower-case letters, digits and _, and start with a letter", what, id).WithHint("try %q", AsID(id))
	case strings.Contains(id, "__"):
		return invalid("%s %q holds __, which is reserved for the tables of sheets", what, id).WithHint("try %q", AsID(id))
	}
	return nil
}

// AsID is the nearest spelling of a text that is an id.
func AsID(id string) string {
	id = strings.Trim(notInID().ReplaceAllString(strings.ToLower(id), "_"), "_")
	if !idPattern().MatchString(id) {
		return strings.TrimSuffix("data_"+id, "_")
	}
	return id
}

// ChannelID checks a channel's id, which becomes a schema of the tenant's KLS.
func ChannelID(tenant, id string) error {
	if err := ID("channel id", id); err != nil {
		return err
	}
	reserved := []string{"main", "memory", "system", "temp", "information_schema", "pg_catalog", tenant + "_kls"}
	switch {
	case slices.Contains(reserved, id):
		return invalid("channel id %q is reserved: DuckDB has that name in the KLS", id).WithHint("name the channel for what it brings, such as billing")
	case id == "synthetic" || qualityWord().MatchString(id):
		return invalid("channel id %q speaks of the data's quality or version", id).
			WithHint("name the channel for what it brings, without synthetic_, seed_, _raw or _v2; `origin` says whether data is synthetic")
	}
	return nil
}

// SourceName checks the value of key, which is source_id or source_system.
func SourceName(key, name string) error {
	if name == "synthetic" {
		return invalid("synthetic is a value of origin, never a %s", key).WithHint("write `origin: synthetic`, and name the system that the data imitates")
	}
	return ID(key, name)
}

// Path checks a path that must name one thing inside a folder. what names it in the message.
func Path(what, path string) error {
	parts := strings.Split(path, "/")
	fault := func(problem, hint string) error {
		return invalid("%s %q %s", what, yamldoc.Clip(path), problem).WithHint("%s", hint)
	}
	switch {
	case strings.Contains(path, `\`):
		return fault("holds a backslash", "separate folders with /")
	case strings.HasPrefix(path, "/") || slices.Contains(parts, ".."):
		return fault("leaves its folder", "write a relative path without `..`; `git jin pin` copies a file from elsewhere into the DLZ")
	case strings.Contains(path, "*"):
		return fault("is a pattern, and paths are exact", "name one file; files that keep arriving are the members of a series")
	case strings.ContainsFunc(path, unicode.IsControl):
		return fault("holds a control character", "rename the file")
	case slices.Contains(parts, "") || slices.Contains(parts, "."):
		return fault("is not the plain path of a file", "leave out `./`, doubled slashes and a slash at the end")
	case slices.ContainsFunc(parts, func(part string) bool { return strings.EqualFold(part, ".git") }):
		return fault("lies in git's own folder", "name a committed file")
	}
	return nil
}

// OneOf checks that the value of key is among the choices.
func OneOf(key, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	fault := invalid("%s must be %s, not %q", key, Join(choices, "or"), yamldoc.Clip(value))
	if nearest := diag.Nearest(value, choices); nearest != "" {
		return fault.WithHint("did you mean %q?", nearest)
	}
	return fault.WithHint("write one of these, such as `%s: %s`", key, choices[0])
}

// Join spells a list of words: "a, b and c".
func Join(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}

func invalid(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.ContractInvalid, format, args...)
}

// PackLock is the file in which a tenant records its pack.
const PackLock = "pack.lock"
