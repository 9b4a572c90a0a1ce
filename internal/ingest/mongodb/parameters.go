package mongodb

import (
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// arguments are one row's values for the parameters of a watch's query. They are put in so that
// the server takes each as data, which needs one form in a filter and another in an expression.
type arguments struct {
	names  []string
	values []cdc.Value
}

// bindRows returns queries that together give the results of a watch's query for some rows.
func bindRows(q query, names []string, rows [][]cdc.Value) []query {
	if canShare(q, names) {
		filters := make(bson.A, len(rows))
		for i, row := range rows {
			filters[i] = arguments{names, row}.inFilter(q.stages[0].spec)
		}
		return []query{query{collection: q.collection}.then(match(doc("$or", filters))).then(q.stages[1:]...)}
	}
	queries := make([]query, len(rows))
	for i, row := range rows {
		queries[i].collection = q.collection
		for _, s := range q.stages {
			queries[i].stages = append(queries[i].stages, arguments{names, row}.inStage(s))
		}
	}
	return queries
}

// separateStages treat each document by itself, whatever others come with it.
var separateStages = []string{
	"$match", "$project", "$addFields", "$set", "$unset", "$unwind", "$lookup", "$graphLookup", "$replaceRoot", "$replaceWith", "$sort",
}

// canShare reports whether one query can serve many rows, by joining their first stages with $or.
func canShare(q query, names []string) bool {
	if len(q.stages) == 0 || q.stages[0].name != "$match" || q.stages[0].member("$text") != nil {
		return false
	}
	isShared := true
	nulls := arguments{names, make([]cdc.Value, len(names))}
	for _, s := range q.stages[1:] {
		isShared = isShared && slices.Contains(separateStages, s.name)
		nulls.replace(s.spec, func(bson.RawValue) any {
			isShared = false
			return nil
		})
	}
	return isShared
}

// parameterFields returns the fields that a query's first filter compares with a parameter.
func parameterFields(q query, names []string) (paths []string) {
	if len(q.stages) == 0 {
		return nil
	}
	nulls := arguments{names, make([]cdc.Value, len(names))}
	filter, _ := q.stages[0].spec.(bson.D)
	for _, member := range filter {
		if _, isParameter := nulls.find(member.Value); isParameter {
			paths = append(paths, member.Key)
		}
	}
	return paths
}

// find returns the argument for a value that is a parameter.
func (a arguments) find(value any) (bson.RawValue, bool) {
	text, _ := value.(string)
	name, hasColon := strings.CutPrefix(text, ":")
	if i := slices.Index(a.names, name); hasColon && i >= 0 {
		return valueOf(a.values[i]), true
	}
	return bson.RawValue{}, false
}

// replace returns a copy of a value, with each parameter in it replaced by a form of its argument.
func (a arguments) replace(value any, form func(bson.RawValue) any) any {
	if argument, ok := a.find(value); ok {
		return form(argument)
	}
	if _, isArray := value.(bson.A); isArray {
		return mapElements(value, func(element any) any { return a.replace(element, form) })
	}
	return mapMembers(value, func(_ string, member any) any { return a.replace(member, form) })
}

func asItIs(v bson.RawValue) any { return v }

// asLiteral is the form for an expression. Where the server takes none, it refuses the query.
func asLiteral(v bson.RawValue) any { return doc("$literal", v) }

// asOperand is the form for an operator that would give some values a meaning of their own.
func asOperand(v bson.RawValue) any {
	if isPlain(v) {
		return v
	}
	// No stored value is likely to equal this, so the row matches nothing.
	return bson.MaxKey{}
}

func (a arguments) inStage(s stage) stage {
	inPipeline := func(pipeline any) any {
		return mapElements(pipeline, func(item any) any {
			return mapMembers(item, func(name string, spec any) any { return a.inStage(stage{name, spec}).spec })
		})
	}
	switch s.name {
	case "$match":
		s.spec = a.inFilter(s.spec)
	case "$lookup", "$unionWith", "$graphLookup", "$facet":
		s.spec = mapMembers(s.spec, func(key string, value any) any {
			switch {
			case key == "pipeline" || s.name == "$facet":
				return inPipeline(value)
			case key == "restrictSearchWithMatch":
				return a.inFilter(value)
			}
			return a.replace(value, asLiteral)
		})
	default:
		s.spec = a.replace(s.spec, asLiteral)
	}
	return s
}

// inFilter binds a filter, or the operators that a filter has for one field.
func (a arguments) inFilter(filter any) any {
	return mapMembers(filter, func(key string, value any) any {
		argument, isParameter := a.find(value)
		switch key {
		case "$and", "$or", "$nor":
			return mapElements(value, a.inFilter)
		case "$not", "$elemMatch":
			if isParameter {
				return doc("$eq", argument)
			}
			return a.inFilter(value)
		case "$eq":
			return a.replace(value, asItIs)
		case "$ne", "$gt", "$gte", "$lt", "$lte":
			return a.replace(value, asOperand)
		case "$in", "$nin", "$all":
			if isParameter {
				// The log gives the elements of an array one at a time.
				value = bson.A{value}
			}
			return a.replace(value, asOperand)
		}
		switch {
		case strings.HasPrefix(key, "$"):
			return a.replace(value, asLiteral)
		case isParameter:
			return doc("$eq", argument)
		case isOperator(value):
			return a.inFilter(value)
		}
		return a.replace(value, asItIs)
	})
}

// mapMembers returns a copy of an object with its values changed, and anything else as it is.
func mapMembers(value any, change func(key string, value any) any) any {
	members, isObject := value.(bson.D)
	if !isObject {
		return value
	}
	changed := make(bson.D, len(members))
	for i, member := range members {
		changed[i] = bson.E{Key: member.Key, Value: change(member.Key, member.Value)}
	}
	return changed
}

// mapElements is like mapMembers, for an array.
func mapElements(value any, change func(any) any) any {
	elements, isArray := value.(bson.A)
	if !isArray {
		return value
	}
	changed := make(bson.A, len(elements))
	for i, element := range elements {
		changed[i] = change(element)
	}
	return changed
}
