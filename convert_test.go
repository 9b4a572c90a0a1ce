package tsute

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/server/api"
)

// filled returns a value in which no field is zero, and no two numbers or strings are equal.
func filled[T any]() *T {
	count := 0
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		count++
		switch v.Kind() {
		case reflect.Bool:
			v.SetBool(true)
		case reflect.String:
			v.SetString(string(rune('A' + count)))
		case reflect.Interface:
			v.Set(reflect.ValueOf([]string{"a"}))
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0))
		case reflect.Map:
			item := reflect.New(v.Type().Elem()).Elem()
			fill(item)
			v.Set(reflect.MakeMap(v.Type()))
			v.SetMapIndex(reflect.ValueOf("key"), item)
		case reflect.Struct:
			for i := range v.NumField() {
				if v.Field(i).CanSet() {
					fill(v.Field(i))
				}
			}
		default:
			v.Set(reflect.ValueOf(count).Convert(v.Type()))
		}
	}
	value := new(T)
	fill(reflect.ValueOf(value).Elem())
	return value
}

func TestPublicTypesMatchTheEngines(t *testing.T) {
	sparse := &search.Result{Missing: []string{}, Stats: map[string]search.Stats{}, Hits: []search.Hit{
		{}, {Highlights: map[string][]search.Span{}}, {Graph: &search.Connection{}}, {Graph: &search.Connection{People: []search.Person{}}},
	}}
	for _, pair := range [][2]any{
		{filled[Request](), filled[search.Request]()},
		{filled[Request](), filled[Request]().internal()},
		{Request{}, search.Request{}},
		{filled[Result](), filled[search.Result]()},
		{filled[Result](), newResult(filled[search.Result]())},
		{newResult(sparse), sparse},
		{filled[PathRequest](), filled[search.PathRequest]()},
		{filled[PathRequest](), filled[PathRequest]().internal()},
		{filled[Path](), filled[search.Path]()},
		{filled[Path](), newPath(filled[search.Path]())},
		{filled[Index](), filled[api.Index]()},
		{filled[Index](), newIndex(*filled[api.Index]())},
	} {
		public, _ := json.Marshal(pair[0])
		other, _ := json.Marshal(pair[1])
		if len(public) == 0 || string(public) != string(other) {
			t.Errorf("%T is\n%s\nbut %T is\n%s", pair[0], public, pair[1], other)
		}
	}
}
