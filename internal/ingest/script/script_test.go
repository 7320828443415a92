package script

import (
	"slices"
	"strings"
	"testing"
)

func TestTailKeepsTheEndOfALongStream(t *testing.T) {
	var end tail
	for _, text := range []string{strings.Repeat("é", 1<<20), "\r\nFile /run/scripts/a.py\r", "\nboom"} {
		_, _ = end.Write([]byte(text))
	}
	lines := end.lines("/run/")
	if len(end.kept) > tailBytes || len(lines) != 3 || !slices.Equal(lines[1:], Ending{"File scripts/a.py", "boom"}) {
		t.Errorf("kept %d bytes, ending in %q", len(end.kept), lines[1:])
	}
}
