package findings

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// longestReason keeps a batch of decisions, each of which repeats the reason, within what a file may hold.
const longestReason = 4000

// Request asks to give some findings a status.
type Request struct {
	IDs            []string
	Status, Reason string
	// AllPeriods makes a dismissal cover each finding's entity in every period, and makes a reopening end that.
	AllPeriods bool
	// Later is as in Filter.
	Later []Decision
}

func (r Request) check() error {
	switch {
	case !slices.Contains([]string{Open, Accepted, Dismissed}, r.Status):
		return diag.Errorf(diag.Usage, "%q is not the status of a decision", r.Status).
			WithHint("use open, accepted or dismissed")
	case len(r.IDs) == 0:
		return diag.Errorf(diag.Usage, "no finding is chosen").WithHint("choose at least one")
	case r.AllPeriods && r.Status == Accepted:
		return diag.Errorf(diag.Usage, "only a dismissal can cover all periods").WithHint("accept each finding")
	case r.Status == Dismissed && strings.TrimSpace(r.Reason) == "":
		return diag.Errorf(diag.Usage, "a dismissal needs a reason").WithHint("say why this is no fault")
	case !utf8.ValidString(r.Reason) || strings.ContainsRune(r.Reason, 0):
		return diag.Errorf(diag.Usage, "the reason is not text in UTF-8").
			WithHint("convert it, for example with `iconv -f windows-1252 -t utf-8`")
	case utf8.RuneCountInString(r.Reason) > longestReason:
		return diag.Errorf(diag.LimitExceeded, "the reason is longer than %d characters", longestReason).
			WithHint("shorten it, and keep the rest in a note on the finding")
	}
	return nil
}

// Decide works out the decisions that a request comes to in a KLS, without their stamps. It stores nothing.
// One unknown id refuses them all. A finding that is no longer raised is known if it has a decision.
func Decide(ctx context.Context, q duck.Querier, r Request) ([]Decision, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	t, err := tablesOf(ctx, q, r.Later)
	if err != nil {
		return nil, err
	}
	decisions, err := t.subjects(ctx, q, r.IDs)
	if err == nil && r.AllPeriods {
		decisions, err = t.withOverruled(ctx, q, decisions, r.Status)
	}
	for i := range decisions {
		d := &decisions[i]
		d.Status = r.Status
		d.Reason = strings.TrimSpace(r.Reason)
		if r.AllPeriods && r.Status == Dismissed {
			d.Scope = AllPeriods
		}
	}
	return decisions, err
}

// Known refuses an id that is neither raised in a KLS nor decided.
func Known(ctx context.Context, q duck.Querier, id string, later []Decision) error {
	t, err := tablesOf(ctx, q, later)
	if err == nil {
		_, err = t.subjects(ctx, q, []string{id})
	}
	return err
}

const subjectColumns = "finding_id, signal_id, severity, entity_type, entity_id, time_bucket, amount"

// readSubjects reads subjectColumns into decisions that say nothing yet.
func readSubjects(ctx context.Context, q duck.Querier, query string) (subjects []Decision, err error) {
	err = duck.Each(ctx, q, query+" ORDER BY finding_id", func(c []sql.NullString) error {
		subjects = append(subjects, Decision{
			FindingID: c[0].String, Signal: c[1].String, Severity: c[2].String, EntityType: c[3].String,
			EntityID: c[4].String, TimeBucket: c[5].String, Amount: c[6].String,
		})
		return nil
	})
	return subjects, err
}

func (t tables) subjects(ctx context.Context, q duck.Querier, ids []string) ([]Decision, error) {
	wellFormed := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !findingID().MatchString(id) })
	subjects, err := readSubjects(ctx, q, "WITH raised AS ("+
		"SELECT finding_id, signal_id, arg_min(severity, "+gravity+"), entity_type, entity_id, time_bucket, "+totalAmount+
		" FROM "+Table+" WHERE "+among(wellFormed)+" GROUP BY ALL) FROM raised UNION ALL SELECT "+subjectColumns+
		" FROM "+t.decisions+" AS d ANTI JOIN raised USING (finding_id) WHERE "+among(wellFormed))
	if err != nil {
		return nil, err
	}
	known := idsOf(subjects)
	unknown := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return known[id] })
	if len(unknown) > 0 {
		return nil, diag.Errorf(diag.InputMissing, "there is no finding %s", ui.Some(unknown, 5)).
			WithHint("`git jin findings` lists the ids; a new finding counts once `git jin make` has built it")
	}
	return subjects, nil
}

// withOverruled adds the findings whose own decisions would stand against one for all periods of their entity.
func (t tables) withOverruled(ctx context.Context, q duck.Querier, chosen []Decision, status string) ([]Decision, error) {
	rows, err := duck.SelectRows(chosen)
	if err != nil {
		return nil, err
	}
	overruled := "scope IS NOT NULL"
	if status == Dismissed {
		overruled += " OR status = 'open'"
	}
	others, err := readSubjects(ctx, q, "SELECT "+subjectColumns+" FROM "+t.decisions+" AS d SEMI JOIN ("+rows+
		") AS chosen USING (signal_id, entity_id) WHERE "+overruled)
	isChosen := idsOf(chosen)
	return append(chosen, slices.DeleteFunc(others, func(d Decision) bool { return isChosen[d.FindingID] })...), err
}

func idsOf(decisions []Decision) map[string]bool {
	ids := map[string]bool{}
	for _, d := range decisions {
		ids[d.FindingID] = true
	}
	return ids
}
