package promises

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// schemaWith returns what the parser makes of a small schema with one more line.
func schemaWith(line string) (*schema.Schema, error) {
	const base = "name: a\nid: id\nfields:\n  t: {type: text}\n  at: {type: time}\n"
	return schema.Parse("schema.yaml", []byte(base+line))
}

// The parser is asked about every word of the manual's code, in every place.
func TestSurfaceOfSchemas(t *testing.T) {
	candidates := matches(`\b([a-z]\w*)`, strings.Join(manualWords(), " "))
	var lines []string
	for place, line := range map[string]string{
		"":                   "%s:",
		"fields.*.":          "  f: {%s: }",
		"graph.":             "graph: {%s: }",
		"partition.":         "partition: {%s: }",
		"retention.":         "retention: {%s: }",
		"ranking.":           "ranking: {%s: }",
		"ranking.weights.":   "ranking: {weights: {%s: }}",
		"ranking.signals[].": "ranking: {signals: [{%s: }]}",
		"ranking.boosts[].":  "ranking: {boosts: [{%s: }]}",
	} {
		for _, word := range candidates {
			if _, err := schemaWith(fmt.Sprintf(line, word)); !strings.Contains(fmt.Sprint(err), "unknown key") {
				lines = append(lines, place+word)
			}
		}
	}
	for fact, line := range map[string]string{
		"fields.*.type: can be %s":               "  f: {type: %s}",
		"fields.*.format: can be %s for an int":  "  f: {type: int, format: %s}",
		"fields.*.format: can be %s for a float": "  f: {type: float, format: %s}",
		"fields.*.format: can be %s for a time":  "  f: {type: time, format: %s}",
		"partition.every: can be %s":             "partition: {by: at, every: %s}",
	} {
		for _, word := range candidates {
			if _, err := schemaWith(fmt.Sprintf(line, word)); err == nil && word != "null" {
				lines = append(lines, fmt.Sprintf(fact, word))
			}
		}
	}
	s := sure(schemaWith("  k: {type: keyword, many: true}\nranking: {signals: [{field: at, half_life: 1d}]}"))
	for key, value := range map[string]any{
		"fields.*.weight": s.Fields[0].Weight, "fields.*.separator": s.Fields[2].Separator,
		"graph.directed": s.Graph.Directed, "graph.alpha": s.Graph.Alpha, "graph.keep": s.Graph.Keep, "graph.max_fanout": s.Graph.MaxFanout,
		"ranking.weights.static": s.Ranking.Weights.Static, "ranking.weights.graph": s.Ranking.Weights.Graph,
		"ranking.weights.text": s.Ranking.Weights.Text, "ranking.weights.exact": s.Ranking.Weights.Exact,
		"ranking.signals[].weight": s.Ranking.Signals[0].Weight,
	} {
		lines = append(lines, fmt.Sprintf("%s: defaults to %s", key, sure(json.Marshal(value))))
	}
	Keep(t, "schema", lines)
}
