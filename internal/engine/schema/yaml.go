package schema

import (
	"math"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/tsute-search/tsute/internal/base/yamlfile"
)

// loader walks the YAML of one schema file.
type loader struct{ *yamlfile.Loader }

type node = yamlfile.Node

// value reads n as an input cell would be read. It returns "" if n is not
// given or does not fit.
func (l *loader) value(n node, t Type) Value {
	text := l.Text(n, "")
	if text == "" {
		return ""
	}
	v, err := t.Parse(text)
	if err != nil {
		l.Fail(n, "%q is %v", text, err)
	}
	return v
}

func (l *loader) flag(n node) (b bool) {
	if l.Is(n, yaml.ScalarNode, "true or false") && n.YAML.Decode(&b) != nil {
		l.Fail(n, "must be true or false, not %q", n.YAML.Value)
	}
	return b
}

// number reads a number from 0 to most.
func (l *loader) number(n node, fallback, most float64) float64 {
	v := l.value(n, Float)
	switch {
	case v == "":
		return fallback
	case v.Float() < 0:
		l.Fail(n, "must not be negative")
	case v.Float() > most:
		l.Fail(n, "must be at most %.0f", most)
	}
	return v.Float()
}

func (l *loader) count(n node, fallback uint32) uint32 {
	if l.value(n, Int) == "" {
		return fallback
	}
	// YAML reads [1,000] as two numbers.
	if text := n.YAML.Value; len(text) > 1 && text[0] == '0' {
		l.Fail(n, "%q starts with a zero; write numbers without separators", text)
	}
	return uint32(l.number(n, 0, math.MaxUint32))
}

const day = 24 * time.Hour

var longUnits = map[string]time.Duration{"d": day, "w": 7 * day, "y": 365 * day}

// ParseDuration is time.ParseDuration with days, weeks and years as well.
func ParseDuration(text string) (time.Duration, error) {
	for suffix, unit := range longUnits {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			if v, err := parseFloat(number); err == nil && math.Abs(v.Float()*float64(unit)) < math.MaxInt64 {
				return time.Duration(v.Float() * float64(unit)), nil
			}
		}
	}
	return time.ParseDuration(text)
}

func (l *loader) duration(n node) time.Duration {
	text := l.Text(n, "")
	d, err := ParseDuration(text)
	if err != nil || d <= 0 {
		l.Fail(n, "%q is not a duration such as 12h, 30d, 2w or 1y, above zero and at most 292y", text)
	}
	return d
}
