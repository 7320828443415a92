package notes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/team/notes"
)

// typing is what fifty people leave who each save a cell of their own some times, a word longer each time.
func typing(saves int) (edits []sis.Edit) {
	for person := range 50 {
		before := notebook.Item{Key: fmt.Sprint("c", person)}
		for words := range saves {
			after := notebook.NewItem(before.Key)
			after.Text = strings.Repeat("word ", words+1)
			edits = append(edits, notebook.Changes(notebook.NotePath(fmt.Sprint("n", person%10)), before, after)...)
			before = after
		}
	}
	return edits
}

func BenchmarkSave(b *testing.B) {
	for _, how := range []string{inFiles, inOneDatabase} {
		for _, saves := range []int{0, 200} {
			b.Run(fmt.Sprint(how, "/", 50*saves, " waiting"), func(b *testing.B) {
				ada, _ := team(b)
				keepSIS(b, how, ada)
				ada.check(notes.WithSIS(b.Context(), ada.tenant, func(store *sis.Store) error {
					return store.Apply(b.Context(), sis.Batch{Edits: typing(saves)})
				}))
				ada.view()
				for n := 0; b.Loop(); n++ {
					ada.set("q", text(fmt.Sprint(n)))
				}
			})
		}
	}
}
