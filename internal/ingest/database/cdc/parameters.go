package cdc

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

// Each pattern matches a parameter, with its name as the only group, or else something in which a
// colon means nothing: a string, a quoted name, a comment or a cast.
var parameterPatterns = map[string]*regexp.Regexp{
	database.Postgres: regexp.MustCompile(`(?s)\b[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|\$\$.*?\$\$|--[^\n]*|/\*.*?\*/|::|:([\pL_][\pL\pN_]*|"[^"]+")`),
	database.MySQL:    regexp.MustCompile(`(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`" + `|(?:-- |#)[^\n]*|/\*.*?\*/|:([\pL_][\pL\pN_]*|` + "`[^`]+`)"),
	// A query of MongoDB is JSON, so there a parameter is a whole string, as in ":company.id".
	// A field's name may have hyphens, spaces and the like, which cannot be quoted there.
	database.MongoDB: regexp.MustCompile(`":([\pL_][^":\\]*)"|"(?:[^"\\]|\\.)*"`),
}

// replaceParameters returns a watch's query with each :name replaced.
func replaceParameters(protocol, query string, replace func(name string) string) string {
	var replaced strings.Builder
	done := 0
	for _, match := range parameterPatterns[protocol].FindAllStringSubmatchIndex(query, -1) {
		if isParameter := match[2] >= 0; isParameter {
			replaced.WriteString(query[done:match[0]])
			replaced.WriteString(replace(strings.Trim(query[match[2]:match[3]], "\"`")))
			done = match[1]
		}
	}
	return replaced.String() + query[done:]
}

// parameterNames returns the columns that a watch's query names, each once.
func parameterNames(protocol, query string) (names []string) {
	replaceParameters(protocol, query, func(name string) string {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
		return ""
	})
	return names
}
