package reportfile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

const mostDecimals = 12

// option is NAME=VALUE, or NAME.COLUMN=VALUE for one column.
type option struct {
	name, column, value string
}

var optionPattern = lazy.Regexp(
	`\A([a-z]+)(?:\.(?:"([^"]+)"|([^\s="]+)))?(?:=(?:"([^"]*)"|'([^']*)'|([^\s"']\S*)))?(?:\s+|\z)`)

// readOptions reads the options that every block has, and returns the values of those named in more.
func (b *Block) readOptions(text string, more ...string) (map[string]string, error) {
	known := append([]string{"caption", "key", "decimals", "unit", "percent"}, more...)
	others := map[string]string{}
	for text = strings.TrimSpace(text); text != ""; {
		match := optionPattern().FindStringSubmatch(text)
		if match == nil {
			return nil, b.invalid("cannot read the options at %q", yamldoc.Clip(text)).
				WithHint(`write each as NAME=VALUE, and quote a value with spaces: caption="Cost by ward"`)
		}
		text = text[len(match[0]):]
		o := option{name: match[1], column: match[2] + match[3], value: match[4] + match[5] + match[6]}
		if err := b.checkOption(o, known); err != nil {
			return nil, err
		}
		switch {
		case o.name == "caption":
			b.Caption = o.value
		case slices.Contains(more, o.name):
			others[o.name] = o.value
		default:
			b.formats = append(b.formats, o)
		}
	}
	return others, nil
}

func (b *Block) checkOption(o option, known []string) error {
	switch {
	case !slices.Contains(known, o.name):
		choices := "the options are " + strings.Join(known, ", ") + "; quote a value with spaces"
		return b.invalid("the block has no option %q", o.name).WithHint("%s", diag.Suggest(o.name, known, choices))
	case o.column != "" && o.name != "decimals" && o.name != "unit":
		return b.invalid("only decimals and unit can be set for one column").WithHint("write %s=VALUE", o.name)
	case o.value == "" && o.name != "percent" && o.column == "":
		return b.invalid("the option %s has no value", o.name).WithHint("write %s=VALUE, with no space around =", o.name)
	case o.name == "decimals":
		decimals, err := strconv.Atoi(o.value)
		if err != nil || decimals < 0 || decimals > mostDecimals {
			return b.invalid("decimals is %q", o.value).WithHint("write a number from 0 to %d", mostDecimals)
		}
	}
	return nil
}
