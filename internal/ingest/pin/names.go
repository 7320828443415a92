package pin

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/git-jin/git-jin/internal/sys/lazy"
)

var (
	respelt = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "ß", "ss", "ø", "oe", "æ", "ae", "œ", "oe", "ł", "l", "đ", "d")
	notInID = lazy.Regexp(`[^a-z0-9]+`)
)

// words reduces a file's name, less its extension, to lower-case letters and digits joined by _.
func words(name string) string {
	if extension(name) == ".gz" {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	lower := respelt.Replace(strings.ToLower(norm.NFC.String(strings.TrimSuffix(name, path.Ext(name)))))
	bare := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(lower))
	return strings.Trim(notInID().ReplaceAllString(bare, "_"), "_")
}

// fileID makes a valid id of a file's name. That of a series leaves out the date.
func fileID(name, channel string, isSeries bool) string {
	const longest = 60
	id := words(name)
	if isSeries {
		id = stem(name)
	}
	// An id starts with a letter, so a leading number goes last.
	if rest := strings.TrimLeft(id, "0123456789_"); rest != id {
		id = cmp.Or(rest, channel) + "_" + strings.TrimRight(id[:len(id)-len(rest)], "_")
	}
	return cmp.Or(strings.TrimRight(id[:min(len(id), longest)], "_"), channel)
}

// undatedWords are the words of a file's name, less its dates, months and copy number.
func undatedWords(name string) []string {
	_, rest := cutPeriods(words(copyNumber().ReplaceAllString(name, "")))
	return slices.DeleteFunc(strings.Split(rest, "_"), func(word string) bool { return word == "" || monthNumber(word) > 0 })
}

var monthNames = []string{
	"jan january januar janvier", "feb february februar fevrier", "mar march maerz mrz mars", "apr april avril",
	"may mai", "jun june juni juin", "jul july juli juillet", "aug august aout", "sep sept september septembre",
	"oct october okt oktober octobre", "nov november novembre",
	"dec december dez dezember decembre", //nolint:misspell // French
}

func monthNumber(word string) int {
	return 1 + slices.IndexFunc(monthNames, func(names string) bool { return slices.Contains(strings.Fields(names), word) })
}

// periodPatterns are the spellings of a date in a name's words, the finest first.
var periodPatterns = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	parts := strings.NewReplacer("Y", `(?P<y>(?:19|20)\d\d)`, "M", `(?P<m>0[1-9]|1[0-2])`,
		"D", `(?P<d>0[1-9]|[12]\d|3[01])`, "O", `(?P<m>[1-9]|0[1-9]|1[0-2])`,
		"N", `(?P<n>`+strings.Join(strings.Fields(strings.Join(monthNames, " ")), "|")+`)`,
		"Q", `q(?P<q>[1-4])`, "W", `k?w(?P<w>[0-4]\d|5[0-3])`)
	for _, spelling := range []string{
		`Y_M_D`, `YMD(?:\d{4}|\d{6})?`, `D_M_Y`, `M_D_Y`,
		`Y_?Q`, `Q_?Y`, `Y_?W`, `W_?Y`, `Y_?N`, `N_?Y`, `Y_O`, `YM`, `M_Y`, `Y`,
	} {
		before, after := `\D`, `\D`
		if strings.ContainsAny(spelling[:1], "NQW") {
			before = "_"
		}
		if strings.HasSuffix(spelling, "N") {
			after = "_"
		}
		patterns = append(patterns, regexp.MustCompile(`(?:^|`+before+`)(`+parts.Replace(spelling)+`)(?:$|`+after+`)`))
	}
	return patterns
})

// cutPeriods returns every reading of every date in a name's words, and the words without them.
func cutPeriods(text string) (periods []string, rest string) {
	for _, pattern := range periodPatterns() {
		for at := pattern.FindStringSubmatchIndex(text); at != nil; at = pattern.FindStringSubmatchIndex(text) {
			part := func(name string) string { return string(pattern.ExpandString(nil, "${"+name+"}", text, at)) }
			year, month, day := part("y"), fmt.Sprintf("%02s", part("m")), part("d")
			switch {
			case day != "" && !strings.HasPrefix(text[at[2]:], year) && day <= "12":
				periods = append(periods, year+"-"+month+"-"+day, year+"-"+day+"-"+month)
			case day != "":
				periods = append(periods, year+"-"+month+"-"+day)
			case part("q") != "":
				periods = append(periods, year+"-Q"+part("q"))
			case part("w") != "":
				periods = append(periods, year+"-W"+part("w"))
			case part("n") != "":
				periods = append(periods, fmt.Sprintf("%s-%02d", year, monthNumber(part("n"))))
			case part("m") != "":
				periods = append(periods, year+"-"+month)
			default:
				periods = append(periods, year)
			}
			text = text[:at[2]] + "_" + text[at[3]:]
		}
	}
	slices.Sort(periods)
	return slices.Compact(periods), text
}

// copyNumber is what a browser adds to the name of a second download.
var copyNumber = lazy.Regexp(`\(\d{1,3}\)`)

// periodIn is the date in a file's name, or "" if it has none, several, or one that reads two ways.
func periodIn(name string) string {
	if periods, _ := cutPeriods(words(copyNumber().ReplaceAllString(name, ""))); len(periods) == 1 {
		return periods[0]
	}
	return ""
}

// monthBefore reads a name such as jan.csv as the last such month before a period such as 2026-02, or is "".
func monthBefore(name, period string) string {
	next, err := time.Parse("2006-01", period)
	for word := range strings.SplitSeq(words(name), "_") {
		if month := monthNumber(word); month > 0 && err == nil && month != int(next.Month()) {
			return next.AddDate(0, -(int(next.Month())-month+12)%12, 0).Format("2006-01")
		}
	}
	return ""
}

// safeName is a file's name without the characters that a contract's path cannot hold.
func safeName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '\\' || r == '*' || r == unicode.ReplacementChar {
			return '_'
		}
		return r
	}, norm.NFC.String(name))
}
