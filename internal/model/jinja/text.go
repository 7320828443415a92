package jinja

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// text is Python's str(v).
func (r *run) text(v Value) string {
	switch v := r.defined(v).(type) {
	case string:
		return v
	case Undefined:
		return ""
	case *Object:
		if v.Text != "" {
			return v.Text
		}
	}
	return r.repr(v)
}

// repr is Python's repr(v).
func (r *run) repr(v Value) string { return (&printer{run: r}).print(v) }

// json is Python's json.dumps(v).
func (r *run) json(v Value, sorted bool) string {
	return (&printer{run: r, asJSON: true, sorted: sorted}).print(v)
}

type printer struct {
	*run
	strings.Builder
	asJSON, sorted bool
}

func (p *printer) print(v Value) string {
	p.value(v, 0)
	p.spend(p.Len(), 1)
	return p.String()
}

func (p *printer) either(python, json string) string {
	if p.asJSON {
		return json
	}
	return python
}

func (p *printer) value(v Value, depth int) {
	p.descend(depth)
	if p.Len() > diag.MaxText {
		p.spend(p.Len(), 1)
	}
	switch v := p.defined(v).(type) {
	case nil:
		p.WriteString(p.either("None", "null"))
	case bool:
		word := strconv.FormatBool(v)
		p.WriteString(p.either(strings.ToUpper(word[:1])+word[1:], word))
	case int:
		p.WriteString(strconv.Itoa(v))
	case float64:
		p.WriteString(floatText(v))
	case string:
		p.quoted(v)
	case *List:
		p.sequence(v, depth)
	case *Dict:
		p.mapping(v, depth)
	case *Object:
		if v.Items == nil {
			panic(p.fault("cannot print %s", v.Name))
		}
		p.sequence(v.Items, depth)
	default:
		panic(p.fault("cannot print %s", kindOf(v)))
	}
}

func (p *printer) sequence(list *List, depth int) {
	brackets := "[]"
	if list.kind > tupleList {
		panic(p.fault("cannot print %s", kindOf(list)))
	} else if list.kind == tupleList {
		brackets = p.either("()", "[]")
	}
	p.WriteByte(brackets[0])
	for i, item := range list.Items {
		if i > 0 {
			p.WriteString(", ")
		}
		p.value(item, depth+1)
	}
	if brackets == "()" && len(list.Items) == 1 {
		p.WriteByte(',')
	}
	p.WriteByte(brackets[1])
}

func (p *printer) mapping(d *Dict, depth int) {
	keys := d.keys
	if p.sorted {
		keys = slices.SortedFunc(slices.Values(keys), func(a, b Value) int { return p.order(a, b, 0) })
	}
	p.WriteByte('{')
	for i, key := range keys {
		if i > 0 {
			p.WriteString(", ")
		}
		value, _ := d.Get(key)
		if _, isText := key.(string); p.asJSON && !isText {
			key = p.json(key, false)
		}
		p.value(key, depth+1)
		p.WriteString(": ")
		p.value(value, depth+1)
	}
	p.WriteByte('}')
}

func (p *printer) quoted(text string) {
	quote := '\''
	if p.asJSON || strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	p.WriteRune(quote)
	for _, c := range text {
		switch short := strings.IndexRune(p.either("\n\r\t", "\n\r\t\b\f"), c); {
		case c == quote || c == '\\':
			p.WriteString(`\` + string(c))
		case short >= 0:
			p.WriteString(`\` + "nrtbf"[short:short+1])
		case p.asJSON && (c < ' ' || c > '~'):
			for _, unit := range utf16.AppendRune(nil, c) {
				fmt.Fprintf(p, `\u%04x`, unit)
			}
		case unicode.IsPrint(c):
			p.WriteRune(c)
		case c <= unicode.MaxLatin1:
			fmt.Fprintf(p, `\x%02x`, c)
		default:
			p.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		}
	}
	p.WriteRune(quote)
}

func floatText(f float64) string {
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e16) || math.IsNaN(f) {
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(f, 'e', -1, 64), "+"))
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

var (
	percentField = lazy.Regexp(`%(?:\((\w+)\))?([-+0]*\d{0,4}(?:\.\d{1,3})?)(.?)`)
	braceField   = lazy.Regexp(`\{\{|\}\}|\{(\w*)(?::([<>]?)(0?\d{0,4}(?:\.\d{1,3})?)([sdf]?))?\}|[{}]`)
)

// percent is Python's format % values.
func (r *run) percent(format string, values Value) string {
	args := []Value{values}
	if list, ok := values.(*List); ok && list.kind == tupleList {
		args = list.Items
	}
	text := percentField().ReplaceAllStringFunc(format, func(field string) string {
		m := percentField().FindStringSubmatch(field)
		switch {
		case field == "%%":
			return "%"
		case m[1] != "":
			return r.field(r.item(r.dict(values), m[1]), m[2], m[3])
		case len(args) == 0:
			panic(r.fault("the format has more fields than values"))
		}
		v := args[0]
		args = args[1:]
		return r.field(v, m[2], m[3])
	})
	if _, named := values.(*Dict); len(args) > 0 && !named {
		panic(r.fault("the format has fewer fields than values"))
	}
	return text
}

// field formats one value as printf does.
func (r *run) field(v Value, flags, verb string) (text string) {
	switch verb {
	case "s":
		text = fmt.Sprintf("%"+strings.TrimLeft(flags, "0")+"s", r.text(v))
	case "d", "i":
		text = fmt.Sprintf("%"+flags+"d", r.truncated(r.number(v)))
	case "f":
		f, _ := asFloat(r.number(v))
		text = fmt.Sprintf("%"+flags+"f", f)
	default:
		panic(r.fault("the format %%%s%s is not supported", flags, verb).WithHint("use %%s, %%d or %%f; a percent sign is written %%%%"))
	}
	r.spend(len(text), 1)
	return text
}

// braces is Python's format.format(…).
func braces(c *Call) Value {
	args, next := &List{Items: c.Args[1:]}, 0
	return braceField().ReplaceAllStringFunc(c.str(c.Args[0]), func(field string) string {
		if field == "{{" || field == "}}" {
			return field[:1]
		} else if len(field) == 1 {
			panic(c.fault("this kind of field is not supported by format()").WithHint("use {}, {0}, {name}, {:02d} or {:.2f}; a brace is written twice"))
		}
		m := braceField().FindStringSubmatch(field)
		var v Value
		if i, err := strconv.Atoi(m[1]); err == nil {
			v = c.item(args, i)
		} else if m[1] != "" {
			v = c.item(c.Named, m[1])
		} else {
			v = c.item(args, next)
			next++
		}
		return c.braceField(v, m[2], m[3], m[4])
	})
}

func (r *run) braceField(v Value, align, flags, verb string) string {
	_, isText := v.(string)
	_, isWhole := v.(int)
	switch {
	case align+flags+verb == "":
		verb = "s"
	case isText && verb != "d" && verb != "f" && !strings.HasPrefix(flags, "0"):
		verb = "s"
		if align != ">" {
			flags = "-" + flags
		}
	case align == "" && isWhole && verb != "s" && verb != "f" && !strings.Contains(flags, "."):
		verb = "d"
	case align != "" || verb != "f":
		panic(r.fault("the format {:%s%s%s} is not supported for %s", align, flags, verb, kindOf(v)))
	}
	return r.field(v, flags, verb)
}
