package promises

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

func TestSurfaceOfTerraform(t *testing.T) {
	var lines, required []string
	for _, path := range sure(filepath.Glob(root + "terraform/*.tf")) {
		file := parsed(hclsyntax.ParseConfig(sure(os.ReadFile(path)), path, hcl.InitialPos))
		for _, block := range file.Body.(*hclsyntax.Body).Blocks {
			if block.Type == "output" {
				lines = append(lines, "output."+block.Labels[0])
			}
			if block.Type != "variable" {
				continue
			}
			name := "var." + block.Labels[0]
			attributes := block.Body.Attributes
			kind, defaults, problems := typeexpr.TypeConstraintWithDefaults(attributes["type"].Expr)
			lines = append(lines, variableLines(name, parsed(kind, problems), defaults)...)
			if value, ok := attributes["default"]; ok {
				lines = append(lines, defaultLine(name, parsed(value.Expr.Value(nil))))
			} else {
				required = append(required, block.Labels[0])
			}
		}
	}
	lines = append(lines, "module: requires "+Closed(required))
	Keep(t, "terraform", documented(lines))
}

func parsed[T any](value T, problems hcl.Diagnostics) T {
	if problems.HasErrors() {
		panic(problems)
	}
	return value
}

func defaultLine(name string, value cty.Value) string {
	if value.IsNull() {
		return name + ": defaults to null"
	}
	return fmt.Sprintf("%s: defaults to %s", name, sure(ctyjson.Marshal(value, value.Type())))
}

// variableLines gives each attribute of an object its own, so that optional ones can be added.
func variableLines(name string, kind cty.Type, defaults *typeexpr.Defaults) (lines []string) {
	if defaults == nil {
		defaults = new(typeexpr.Defaults)
	}
	switch {
	case kind.IsCollectionType() && kind.ElementType().IsObjectType():
		return append(variableLines(name+".*", kind.ElementType(), defaults.Children[""]), name+": "+kind.FriendlyName())
	case !kind.IsObjectType():
		return []string{name + ": " + typeexpr.TypeString(kind)}
	}
	var required []string
	for key, attribute := range kind.AttributeTypes() {
		lines = append(lines, variableLines(name+"."+key, attribute, defaults.Children[key])...)
		if value, ok := defaults.DefaultValues[key]; ok {
			lines = append(lines, defaultLine(name+"."+key, value))
		}
		if !kind.AttributeOptional(key) {
			required = append(required, key)
		}
	}
	return append(lines, name+": object, which requires "+Closed(required))
}
