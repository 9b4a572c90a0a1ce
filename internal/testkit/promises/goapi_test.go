package promises

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/tsute-search/tsute"

// publicPackages are those whose go doc is for users. A type that several of
// them offer is listed under the first.
var publicPackages = []string{module, module + "/builder", module + "/wasm", module + "/web"}

func TestSurfaceOfGo(t *testing.T) {
	from := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		compiled := runGo(t, "list", "-export", "-f", "{{.Export}}", path)
		return os.Open(strings.TrimSpace(compiled))
	})
	var objects []types.Object
	for _, path := range publicPackages {
		objects = append(objects, exported(sure(from.Import(path)))...)
	}
	api := goAPI{t: t, names: map[string]string{}}
	for _, object := range objects {
		if _, isType := object.(*types.TypeName); isType {
			api.name(object)
		}
	}
	for _, object := range objects {
		api.describe(object.Pkg().Name()+"."+object.Name(), object)
	}
	for _, line := range api.lines {
		if strings.Contains(line, hidden) {
			t.Errorf("callers reach a type that they cannot name; hide it or give it an alias: %s", line)
		}
	}
	Keep(t, "go", api.lines)
}

func runGo(t *testing.T, args ...string) string {
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Stderr = os.Stderr
	return string(sure(cmd.Output()))
}

func exported(pkg *types.Package) (objects []types.Object) {
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			objects = append(objects, pkg.Scope().Lookup(name))
		}
	}
	return objects
}

// goAPI calls each type by its first public name, so that what lies behind an
// alias can move without changing a line.
type goAPI struct {
	t     *testing.T
	names map[string]string
	lines []string
}

const hidden = "<hidden>"

var ourType = regexp.MustCompile(regexp.QuoteMeta(module) + `[\w/]*\.\w+`)

func (a *goAPI) name(object types.Object) {
	if behind := types.Unalias(object.Type()).String(); a.names[behind] == "" {
		a.names[behind] = object.Pkg().Name() + "." + object.Name()
	}
}

func (a *goAPI) add(format string, args ...any) {
	a.lines = append(a.lines, fmt.Sprintf(format, args...))
}

func (a *goAPI) describe(name string, object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		a.add("%s: const %s = %s", name, a.spell(object.Type()), object.Val().ExactString())
	case *types.Var:
		a.add("%s: var %s", name, a.spell(object.Type()))
	case *types.Func:
		a.add("%s: %s", name, a.spell(object.Type()))
	case *types.TypeName:
		if first := a.spell(object.Type()); first != name {
			a.add("%s: is %s", name, first)
		} else {
			a.describeType(name, object)
		}
	}
}

// describeType lists the fields and methods that go doc names for a type, and the
// fields that mirror the JSON of the HTTP API.
func (a *goAPI) describeType(name string, object *types.TypeName) {
	shown := words(runGo(a.t, "doc", object.Pkg().Path(), object.Name()))
	t := types.Unalias(object.Type())
	methods := types.NewMethodSet(types.NewPointer(t))
	switch under := t.Underlying().(type) {
	case *types.Struct:
		a.add("%s: struct", name)
		for i := range under.NumFields() {
			field := under.Field(i)
			key := reflect.StructTag(under.Tag(i)).Get("json")
			inJSON := key != "" && key != "-"
			if field.Exported() && (inJSON || slices.Contains(shown, field.Name())) {
				a.add("%s.%s: %s", name, field.Name(), a.spell(field.Type()))
			}
		}
	case *types.Interface:
		// Programs may implement it, so every method counts.
		var all []string
		for method := range under.Methods() {
			all = append(all, method.Name()+" "+a.spell(method.Type()))
		}
		a.add("%s: interface %s", name, Closed(all))
	case *types.Signature:
		// These are options, which programs only pass on.
		a.add("%s: func", name)
	default:
		a.add("%s: %s", name, a.spell(under))
	}
	for method := range methods.Methods() {
		if method.Obj().Exported() && slices.Contains(shown, method.Obj().Name()) {
			a.add("%s.%s: %s", name, method.Obj().Name(), a.spell(method.Type()))
		}
	}
}

// spell leaves out the names of parameters, which no caller depends on.
func (a *goAPI) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Signature:
		params := a.spellAll(t.Params())
		if last := len(params) - 1; t.Variadic() {
			params[last] = "..." + strings.TrimPrefix(params[last], "[]")
		}
		text := "func(" + strings.Join(params, ", ") + ")"
		results := strings.Join(a.spellAll(t.Results()), ", ")
		if t.Results().Len() > 1 {
			results = "(" + results + ")"
		}
		return strings.TrimSpace(text + " " + results)
	case *types.Pointer:
		return "*" + a.spell(t.Elem())
	case *types.Slice:
		return "[]" + a.spell(t.Elem())
	case *types.Map:
		return "map[" + a.spell(t.Key()) + "]" + a.spell(t.Elem())
	default:
		return ourType.ReplaceAllStringFunc(strings.ReplaceAll(t.String(), "interface{}", "any"), func(behind string) string {
			if name, ok := a.names[behind]; ok {
				return name
			}
			return hidden
		})
	}
}

func (a *goAPI) spellAll(tuple *types.Tuple) (spelt []string) {
	for v := range tuple.Variables() {
		spelt = append(spelt, a.spell(v.Type()))
	}
	return spelt
}
