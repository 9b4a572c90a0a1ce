package privacy

import (
	"maps"
	"slices"
	"strconv"

	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

// column is one of the site's columns that a schema may have, and its rule may read.
type column struct {
	name  string
	types []string
	// conditions are what the rule may ask of it, each stricter than the one before.
	conditions []condition
}

type condition struct {
	filter plainscan.Filter
	// passesMissing says that someone who loses the value is shown.
	passesMissing bool
}

// The values are strings, so that they fit each type that a column may have.
var columns = []column{
	{"private", []string{"bool", "keyword"}, []condition{
		{plainscan.Or(plainscan.Not(plainscan.Where("private", "=", "true")), plainscan.IsFriend, plainscan.IsViewer), true},
		{plainscan.Or(plainscan.Where("private", "=", "false"), plainscan.IsFriend, plainscan.IsViewer), false},
	}},
	// As a keyword, 10 is less than 5.
	{"level", []string{"int", "keyword"}, []condition{{plainscan.Not(plainscan.Where("level", ">", "5")), true}, {plainscan.Where("level", "<=", "5"), false}}},
	{"banned", []string{"time", "keyword"}, []condition{{plainscan.Not(plainscan.Where("banned", "EXISTS")), true}}},
	{"team", []string{"keyword"}, []condition{{plainscan.Where("team", "IN", plainscan.Claim("teams")), false}}},
}

// design is the model of a schema. Besides its fields it always has name, seen and home.
type design struct {
	fields map[string]field
	// retention drops those who were last seen over 100 days ago.
	retention bool
	// copyOf, if set, is the column of one more field, which is not hidden.
	copyOf string
}

type field struct {
	kind   string
	hidden bool
	// strictness is the number of the column's condition in the rule, from 1, or 0 for none.
	strictness int
}

func (d design) clone() design {
	d.fields = maps.Clone(d.fields)
	return d
}

func (d design) has(name string) bool {
	_, found := d.fields[name]
	return found || name == "name" || name == "seen"
}

// rule returns the visibility rule, which is the zero Filter if there is none.
func (d design) rule() (rule plainscan.Filter) {
	for _, c := range columns {
		if n := d.fields[c.name].strictness; n > 0 {
			rule = plainscan.And(append(rule.Operands, c.conditions[n-1].filter)...)
		}
	}
	return rule
}

// showsMore reports whether some condition of the rule passes a and not b.
func (d design) showsMore(a, b row) bool {
	return slices.ContainsFunc(columns, func(c column) bool {
		if d.fields[c.name].strictness == 0 {
			return false
		}
		if c.name == "team" {
			return a["team"] != "" && a["team"] != b["team"]
		}
		return d.passes(c, a[c.name]) && !d.passes(c, b[c.name])
	})
}

func (d design) passes(c column, value string) bool {
	f := d.fields[c.name]
	switch {
	case value == "":
		return c.conditions[f.strictness-1].passesMissing
	case c.name == "private":
		return value == "false"
	case c.name == "level" && f.kind == "int":
		level, _ := strconv.Atoi(value)
		return level <= 5
	}
	return c.name == "level" && value <= "5"
}

// hidingColumns are those whose loss would show someone.
func (d design) hidingColumns() []string {
	var names []string
	for _, c := range columns {
		if n := d.fields[c.name].strictness; n > 0 && c.conditions[n-1].passesMissing {
			names = append(names, c.name)
		}
	}
	return names
}

// storesLike reports whether two designs have the same fields, of the same types.
func (d design) storesLike(other design) bool {
	sameKind := func(a, b field) bool { return a.kind == b.kind }
	return maps.EqualFunc(d.fields, other.fields, sameKind) && d.copyOf == other.copyOf
}

// keep returns the values of a row that the design has fields for.
func (d design) keep(r row) row {
	kept := maps.Clone(r)
	maps.DeleteFunc(kept, func(name, _ string) bool { return !d.has(name) })
	return kept
}

// fits looks only at the level, since no other column gets bad values.
func (d design) fits(r row) bool {
	if r["level"] == "" || d.fields["level"].kind != "int" {
		return true
	}
	_, err := strconv.Atoi(r["level"])
	return err == nil
}

type object = map[string]any

func (d design) schema(index string) object {
	fields := object{"name": object{"type": "name"}, "seen": object{"type": "time"}, homeField: object{"type": "place", "hidden": true}}
	for name, f := range d.fields {
		fields[name] = object{"type": f.kind, "hidden": f.hidden}
	}
	if d.copyOf != "" {
		fields["copy"] = object{"type": "keyword", "from": d.copyOf}
	}
	schema := object{"name": index, "fields": fields, "ranking": object{"boosts": []object{{"near": homeField, "half": "20km"}}}}
	if rule := d.rule().String(); rule != "" {
		schema["visibility"] = rule
	}
	if d.retention {
		schema["retention"] = object{"field": "seen", "keep": "100d"}
	}
	return schema
}

// loosenings lists the ways in which the rule of next may show someone whom d hides.
func (d design) loosenings(next design) []objection {
	if d.rule().Op != "" && next.rule().Op == "" {
		return []objection{exposure("drops the rule")}
	}
	var ways []objection
	for _, c := range columns {
		before, after := d.fields[c.name], next.fields[c.name]
		switch {
		case before.strictness == 0:
		case !next.has(c.name):
			ways = append(ways, exposure("drops a field that the rule reads"))
		case after.kind != before.kind:
			ways = append(ways, exposure("retypes a field that the rule reads"))
		case after.strictness < before.strictness:
			ways = append(ways, exposure("loosens the rule"))
		}
	}
	return ways
}

// exposures lists the ways in which next shows more than d.
func (d design) exposures(next design) []objection {
	ways := d.loosenings(next)
	for _, c := range columns {
		if d.fields[c.name].hidden && next.has(c.name) && !next.fields[c.name].hidden {
			ways = append(ways, exposure("unhides a field"))
		}
	}
	if d.fields[next.copyOf].hidden {
		ways = append(ways, exposure("copies a hidden field"))
	}
	return ways
}

// withdrawsField reports whether a field that d shows is hidden or gone in next.
func (d design) withdrawsField(next design) bool {
	for name, f := range d.fields {
		if !f.hidden && (!next.has(name) || next.fields[name].hidden) {
			return true
		}
	}
	return false
}

// harmlessChanges lists the other ways in which next differs from d.
func (d design) harmlessChanges(next design) []string {
	var ways []string
	for _, c := range columns {
		before, after := d.fields[c.name], next.fields[c.name]
		switch {
		case !d.has(c.name) && after.strictness > 0:
			ways = append(ways, "adds a field that the rule reads")
		case !d.has(c.name):
		case !next.has(c.name):
			ways = append(ways, "drops a field")
		case after.kind != before.kind:
			ways = append(ways, "retypes a field")
		case after.strictness > before.strictness:
			ways = append(ways, "tightens the rule")
		case after.hidden && !before.hidden:
			ways = append(ways, "hides a field")
		}
	}
	return ways
}

// withoutUnreadFields returns d with only the fields that its rule reads.
func (d design) withoutUnreadFields() design {
	d = d.clone()
	maps.DeleteFunc(d.fields, func(_ string, f field) bool { return f.strictness == 0 })
	return d
}

func (d design) hidingAllFields() design {
	d = d.clone()
	for name, f := range d.fields {
		f.hidden = true
		d.fields[name] = f
	}
	return d
}

// hidingAlso returns d with whatever another design hides.
func (d design) hidingAlso(other design) design {
	d = d.clone()
	for name, theirs := range other.fields {
		f, found := d.fields[name]
		if !found && theirs.strictness == 0 {
			continue
		}
		if theirs.strictness > 0 {
			f.kind = theirs.kind
		}
		f.hidden = f.hidden || theirs.hidden
		f.strictness = max(f.strictness, theirs.strictness)
		d.fields[name] = f
	}
	return d
}
