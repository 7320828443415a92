package afs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// series checks a file with members. No rule depends on the members' order,
// which a merge of two branches decides.
func (k *checker) series(c *Channel, f *File) {
	s, owner := f.Source, named("series", f.ID)
	if k.has(&f.Load, f.Line, owner, "load", "write `load: all` if each member adds a period, or `load: latest` if each replaces the one before") {
		k.passes(&f.Load, f.Line, rule.OneOf("load", f.Load, LoadAll, LoadLatest))
	}
	if (s.Seam == "" || s.Path != "") && k.has(&s.Path, s.Line, owner, "path", "name the folder of the DLZ that holds its members") && s.Path != "." && s.Path != "./" {
		k.passes(&s.Path, s.Line, rule.Path("path", cmp.Or(strings.TrimSuffix(s.Path, "/"), s.Path)))
	}
	k.forbid("belongs on each member of a series", "move it to the member that it describes",
		key{"delivery", &s.Delivery}, key{"sha256", &s.SHA256}, key{"size_bytes", &s.SizeBytes})
	if len(s.Members) == 0 && rule.IsFetched(s.Type) {
		k.governance(s.Type, &s.Governance, s.Line, owner, "")
	}
	byName := map[string]*Member{}
	names := firstLines{}
	for _, m := range s.Members {
		if k.has(&m.Name, m.Line, "this member", "name", pinHint) && k.passes(&m.Name, m.Line, rule.Path("name", m.Name)) &&
			k.unique(names, "the member name", m.Name, &m.Name, m.Line, "list each file once; a corrected file needs a name of its own") {
			byName[m.Name] = m
		}
		k.member(c, f, m)
	}
	for _, name := range s.Ignore {
		if k.passes(&s.Ignore, s.Line, rule.Path("ignore", name)) && byName[name] != nil {
			k.fault(&s.Ignore, s.Line, "%s is both a member and ignored", name).WithHint("take it out of `ignore`")
		}
	}
	k.replacements(s.Members, byName)
	k.ties(s.Members)
	k.periods(f)
}

func (k *checker) member(c *Channel, f *File, m *Member) {
	s, owner := f.Source, named("member", m.Name)
	k.pinned(&m.Delivery, &m.SHA256, m.Line, owner, pinHint)
	k.notNegative("size_bytes", &m.SizeBytes, m.SizeBytes)
	if f.Load == LoadAll && s.Seam == "" {
		k.has(&m.Period, m.Line, owner, "period", "say what it covers, such as `period: 2026-01`, so that no period can count twice")
	}
	m.Period = cmp.Or(strings.TrimSpace(m.Period), m.Delivery)
	if m.SourceSystem != "" {
		k.passes(&m.SourceSystem, m.Line, rule.SourceName("source_system", m.SourceSystem))
	}
	m.SourceSystem = cmp.Or(m.SourceSystem, c.SourceSystem)
	if rule.IsFetched(s.Type) {
		m.Endpoint, m.System, m.Query = cmp.Or(m.Endpoint, s.Endpoint), cmp.Or(m.System, s.System), cmp.Or(m.Query, s.Query)
		k.governance(s.Type, &m.Governance, m.Line, owner, ", on the source")
	} else {
		k.governance(s.Type, &m.Governance, m.Line, owner, ", on each member of a series")
	}
	k.reading(&m.Reading, m.Line)
	k.inherit(&m.Reading, &f.Reading)
	k.memberColumns(f, m)
}

// replacements checks that every chain of replaced_by ends at a member that is not replaced.
func (k *checker) replacements(members []*Member, byName map[string]*Member) {
	reachedFrom := map[*Member]*Member{}
	for _, start := range members {
		if start.ReplacedBy != "" && byName[start.ReplacedBy] == nil {
			fault := k.fault(&start.ReplacedBy, start.Line, "replaced_by names %q, which is no member of this series", yamldoc.Clip(start.ReplacedBy))
			fault.WithHint("write the name of the member that replaces this one")
			if nearest := nearestMember(start, members); nearest != "" {
				fault.WithHint("did you mean %q?", nearest)
			}
		}
		m := start
		for m != nil && reachedFrom[m] == nil {
			reachedFrom[m], m = start, byName[m.ReplacedBy]
		}
		if m != nil && reachedFrom[m] == start {
			k.fault(&m.ReplacedBy, m.Line, "replaced_by leads from %s back to itself, so nothing is loaded in its place", m.Name).
				WithHint("remove replaced_by from the member that should be loaded")
		}
	}
}

// ties finds members that would share a folder of source/. Different files may share a delivery id.
func (k *checker) ties(members []*Member) {
	first := map[string]*Member{}
	for _, m := range members {
		other := first[m.Delivery]
		if other == nil {
			first[m.Delivery] = m
		} else if m.Delivery != "" && m.Name != other.Name {
			k.fault(&m.Delivery, m.Line, "%s and %s (line %d) share the delivery id %s", m.Name, other.Name, other.Line, m.Delivery).
				WithHint("two branches pinned on the same day; run `git jin pin --renumber`")
		}
	}
}

func (k *checker) periods(f *File) {
	live := slices.DeleteFunc(slices.Clone(f.Source.Members), func(m *Member) bool {
		return m.ReplacedBy != "" || m.Period == "" || k.places.Faulty(&m.ReplacedBy)
	})
	first := map[string]*Member{}
	for _, m := range live {
		period := comparablePeriod(m.Period)
		other := first[period]
		if other == nil {
			first[period] = m
		} else if isTie := m.Delivery == other.Delivery && !k.places.Stated(&m.Period); !isTie && m.Name != other.Name {
			k.fault(&m.Period, m.Line, "%s and %s (line %d) both cover the period %s", m.Name, other.Name, other.Line, yamldoc.Clip(m.Period)).
				WithHint("if one corrects the other, give the older one `replaced_by`; if not, correct the period")
		}
	}
	if f.Load != LoadLatest || len(live) == 0 || len(first) < len(live) {
		return
	}
	byText := slices.MaxFunc(live, func(a, b *Member) int { return strings.Compare(a.Period, b.Period) })
	byMeaning := slices.MaxFunc(live, func(a, b *Member) int {
		return strings.Compare(comparablePeriod(a.Period), comparablePeriod(b.Period))
	})
	if byText != byMeaning {
		k.fault(&byMeaning.Period, byMeaning.Line, "periods sort as text, so `load: latest` would take %s over %s", byText.Period, byMeaning.Period).
			WithHint("give every member a period, all spelt alike, such as 2026-02 and 2026-10")
	}
	if !k.places.Stated(&byText.Period) {
		k.lateCorrection(byText, f.Source.Members)
	}
}

// lateCorrection refuses a member that is the last only by its delivery id,
// and corrects one that a newer member had already followed.
func (k *checker) lateCorrection(last *Member, members []*Member) {
	replaces, runnerUp := map[string][]*Member{}, &Member{}
	for _, m := range members {
		if m.ReplacedBy != "" {
			replaces[m.ReplacedBy] = append(replaces[m.ReplacedBy], m)
		} else if m != last && m.Period > runnerUp.Period {
			runnerUp = m
		}
	}
	first := last
	for queue := []*Member{last}; len(queue) > 0; queue = queue[1:] {
		m := queue[0]
		queue, replaces[m.Name] = append(queue, replaces[m.Name]...), nil
		if m.Period < first.Period {
			first = m
		}
	}
	if first.Period < runnerUp.Period {
		k.fault(&last.Period, last.Line, "%s corrects %s, but with no period it would be loaded in place of the newer %s", last.Name, first.Name, runnerUp.Name).
			WithHint("write `period: %q` to keep its place, or `period: %q` if it is the newest", first.Period, last.Period)
	}
}

var periodPart = lazy.Regexp(`\d+|\pL+`)

// comparablePeriod is the same for 2026-01, 2026-1, 2026_01 and 202601.
func comparablePeriod(period string) string {
	parts := periodPart().FindAllString(strings.ToLower(period), -1)
	for i, part := range parts {
		if len(part) == 1 && part <= "9" {
			parts[i] = "0" + part
		}
	}
	return cmp.Or(strings.Join(parts, ""), period)
}

func nearestMember(m *Member, members []*Member) string {
	var names []string
	for _, other := range members {
		if other != m {
			names = append(names, other.Name)
		}
	}
	return diag.Nearest(m.ReplacedBy, names)
}
