package deps

import (
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// dbtVersion is the release of dbt that a package's require-dbt-version is held against.
const dbtVersion = "1.11.7"

// bound is one condition on a version, such as ">=1.0.0". The version is spelled as semver wants it.
type bound struct{ operator, version string }

// dbt lets a prerelease go without its hyphen, as in 1.0.0b1.
var boundPattern = lazy.Regexp(`^(>=|<=|>|<|=)?\s*(\d+\.\d+\.\d+)(?:-?([\w.-]+))?(?:\+[\w.-]*)?$`)

func parseBound(text string) (bound, bool) {
	parts := boundPattern().FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return bound{}, false
	}
	b := bound{operator: parts[1], version: "v" + parts[2]}
	if parts[3] != "" {
		b.version += "-" + parts[3]
	}
	return b, semver.IsValid(b.version)
}

func (b bound) allows(version string) bool {
	order := semver.Compare(version, b.version)
	switch b.operator {
	case ">=":
		return order >= 0
	case ">":
		return order > 0
	case "<=":
		return order <= 0
	case "<":
		// As in dbt, "<2.0.0" keeps out the prereleases of 2.0.0 too.
		return order < 0 && !strings.HasPrefix(version, b.version+"-")
	}
	return order == 0
}

// comparableVersion spells a version for semver. It is empty for a text that is no version.
func comparableVersion(version string) string {
	b, ok := parseBound(version)
	if !ok || b.operator != "" {
		return ""
	}
	return b.version
}

func isPrerelease(text string) bool {
	b, _ := parseBound(text)
	return semver.Prerelease(b.version) != ""
}

// satisfies reports whether a version meets all conditions.
func satisfies(version string, conditions []string) bool {
	return !slices.ContainsFunc(conditions, func(text string) bool {
		b, ok := parseBound(text)
		return !ok || !b.allows(comparableVersion(version))
	})
}

func newestFirst(a, b string) int {
	order := semver.Compare(comparableVersion(b), comparableVersion(a))
	if order == 0 {
		return strings.Compare(b, a)
	}
	return order
}
