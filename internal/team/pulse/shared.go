package pulse

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"

	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/tenant"
)

// conditions has the message of each notice that a clone's last pulse found, by its key.
//
// A shared SIS has the notices of all its clones, so that what someone has seen on one desk is seen on the other.
// But a missing build, say, is one clone's matter. Each clone therefore shows and resolves only what it has found.
type conditions map[string]string

func conditionsPath(t *tenant.Tenant) string { return t.StatePath("notices.json") }

func lastConditions(t *tenant.Tenant) (last conditions) {
	content, _ := os.ReadFile(conditionsPath(t))
	_ = json.Unmarshal(content, &last) // the next pulse writes a missing or damaged file anew
	return last
}

// rememberConditions replaces the last conditions with those found now.
func (r *reading) rememberConditions(last conditions) error {
	found := conditions{}
	for _, n := range r.found {
		found[n.Key] = n.Message
	}
	if maps.Equal(found, last) {
		return nil
	}
	return files.WriteJSON(conditionsPath(r.t), found)
}

// noticesOf reads the notices that concern this clone, in its own words.
func noticesOf(ctx context.Context, t *tenant.Tenant, store *sis.Store) ([]sis.Notice, error) {
	notices, err := store.Notices(ctx)
	if err != nil || !store.Shared() {
		return notices, err
	}
	c, echoes := lastConditions(t), wantsEchoes(ctx, t)
	own := slices.DeleteFunc(notices, func(n sis.Notice) bool { return c[n.Key] == "" && (n.Class != Echo || !echoes) })
	for i, n := range own {
		if n.Class != Echo {
			own[i].Message = c[n.Key]
		}
	}
	return own, nil
}
