package pin

import (
	"path"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/upstream"
)

// tileNumber is the period of a snapshot's tile: the start of its name, which sorts as the tiles do.
func tileNumber(name string) string {
	number, _, _ := strings.Cut(path.Base(name), "-")
	return number
}

// replaceTiles makes the tiles of a snapshot an entry's only members, in one edit. A tile that stays keeps its member.
func (s *seamPinning) replaceTiles(c *afs.Channel, f *afs.File, tiles []upstream.Offer) error {
	list, pins := s.filePath(c, f).To("source", "members"), c.Pins(f)
	place, succeeded := map[string]int{}, make([]bool, len(pins))
	for i, p := range pins {
		place[tileNumber(p.Path)] = i
	}
	var members []any
	before := len(s.result.Pins)
	for _, tile := range tiles {
		i, known := place[tileNumber(tile.Path)]
		action := Added
		if known {
			action, succeeded[i] = Replaced, true
		}
		if known && pins[i].Path == tile.Path && pins[i].SHA256 == tile.SHA256 {
			members = append(members, s.doc.Get(list.To(i)))
			continue
		}
		member, err := s.member(f.ID, f.Source.Path, tile, action)
		if err != nil {
			return err
		}
		members = append(members, flow(stated(member)))
	}
	for i, p := range pins {
		if !succeeded[i] {
			s.result.Pins = append(s.result.Pins, newPinned(recordOf(Removed, p)))
		}
	}
	if len(s.result.Pins) == before {
		return nil
	}
	return s.doc.Set(list, members)
}
