package mongodb

import (
	"slices"
	"strconv"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// narrow returns the query for those of its results that have one of some ids at a path. The
// ids must come from spellings.
//
// A $match at the end is right for any pipeline, and the server often moves it to the front by
// itself. It does not move one past $toString, nor in every version past $group. So a second
// $match goes as early as the id can be traced, where it can use an index.
func (q query) narrow(path string, ids bson.A) query {
	among := doc("$in", ids)
	narrowed := q.where(doc(path, among))
	if place, origin := q.trace(path); place < len(q.stages) {
		narrowed.stages = slices.Insert(narrowed.stages, place, match(doc(origin, among)))
	}
	return narrowed
}

// trace follows a path of the results back through the stages. It returns the earliest
// stage whose input has the value, and its path there.
func (q query) trace(path string) (place int, origin string) {
	for place = len(q.stages); place > 0; place-- {
		s := q.stages[place-1]
		// A $match with $text must stay first.
		if place == 1 && s.name == "$match" {
			break
		}
		earlier := s.origin(path)
		if earlier == "" {
			break
		}
		path = earlier
	}
	return place, path
}

// origin returns the path in a stage's input from which a path of its output comes. It returns ""
// unless the output for one value depends only on the input that has that value.
func (s stage) origin(path string) string {
	unless := func(written ...any) string {
		for _, value := range written {
			if field, ok := value.(string); ok && overlaps(field, path) {
				return ""
			}
		}
		return path
	}
	switch s.name {
	case "$match", "$sort", "$unset":
		return path
	case "$lookup", "$graphLookup":
		return unless(s.member("as"))
	case "$unwind":
		// The id may be in the array itself, since a $match looks at each element.
		return unless(s.member("includeArrayIndex"))
	case "$project", "$addFields", "$set":
		fields, _ := s.spec.(bson.D)
		for _, field := range fields {
			isKept := field.Value == true || field.Value == int32(1)
			if overlaps(field.Key, path) && (s.name != "$project" || !isKept) {
				return originIn(fields, path)
			}
		}
		return path
	case "$group":
		return originIn(doc("_id", s.member("_id")), path)
	}
	return ""
}

// originIn returns the path that an expression copies to a path of its result, or "".
func originIn(expression any, path string) string {
	switch e := expression.(type) {
	case string:
		if field, isField := strings.CutPrefix(e, "$"); isField && !strings.HasPrefix(field, "$") {
			return strings.TrimSuffix(field+"."+path, ".")
		}
	case bson.D:
		for _, member := range e {
			if member.Key == "$toString" && path == "" {
				return originIn(member.Value, "")
			}
			if isWithin(path, member.Key) {
				return originIn(member.Value, strings.TrimPrefix(path[len(member.Key):], "."))
			}
		}
	}
	return ""
}

// isWithin reports whether a dotted path is another, or leads into it.
func isWithin(path, outer string) bool { return strings.HasPrefix(path+".", outer+".") }

func overlaps(a, b string) bool { return isWithin(a, b) || isWithin(b, a) }

// only returns the stage that keeps just some paths.
func only(paths ...string) stage {
	kept := bson.M{"_id": 0}
	for _, path := range projectable(paths) {
		if isWithin(path, "_id") {
			delete(kept, "_id")
		}
		kept[path] = 1
	}
	return stage{"$project", kept}
}

// projectable returns paths that cover some others, and that one $project can have. That
// takes no path inside another, and no index into an array.
func projectable(paths []string) (outermost []string) {
	var cut []string
	for _, path := range paths {
		steps := strings.Split(path, ".")
		if i := slices.IndexFunc(steps[1:], isIndex); i >= 0 {
			steps = steps[:i+1]
		}
		cut = append(cut, strings.Join(steps, "."))
	}
	slices.Sort(cut)
	for _, path := range cut {
		if !slices.ContainsFunc(outermost, func(outer string) bool { return isWithin(path, outer) }) {
			outermost = append(outermost, path)
		}
	}
	return outermost
}

func isIndex(step string) bool {
	_, err := strconv.Atoi(step)
	return err == nil
}
