package main

import (
	"slices"
	"testing"

	"github.com/tsute-search/tsute/internal/testkit/workbook"
)

func TestAWorkbookInEveryCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "club.xlsx", string(workbook.Book{Sheets: []workbook.Sheet{
		{Name: "Members", Rows: workbook.Rows("", ",Our club", ",id,name,height,age", ",1,Ann Lee,1.625,30", ",2,Bo Lee,1.8,#N/A", ",3,Cy Lee,1.75,41")},
		{Name: "Friends", Rows: workbook.Rows("a,b", "1,2", "1,3")},
		{Name: "Blocks", Rows: workbook.Rows("from,to", "3,1")},
	}}.Bytes(t)))
	_, errs := execute(t, exitFailure, "init", "--docs", "club.xlsx")
	wantText(t, errs, `"Members", "Friends", "Blocks"`, "club.xlsx#Members")

	guess, errs := execute(t, 0, "init", "--docs", "club.xlsx#Members")
	wantText(t, guess, "name: club\n", "height: {type: float}", "age: {type: int}")
	wantText(t, errs, `the column "age" will refuse 1 row`)
	putFile(t, "guess.yaml", guess)
	execute(t, 0, "export", "--docs", "club.xlsx#Members", "--edges", "club.xlsx#Friends", "--to", "copy")
	out, _ := execute(t, exitFailure, "build", "--check", "--schema", "guess.yaml", "--docs", "club.xlsx#Members")
	wantText(t, out, `first at club.xlsx#Members:5: "#N/A"`)
	putFile(t, "labels.yaml", "name: club\nfields: {age: {type: keyword}}")
	out, _ = execute(t, exitFailure, "build", "--check", "--schema", "labels.yaml", "--docs", "copy")
	wantText(t, out, "an error in the workbook")

	putFile(t, "schema.yaml", "name: club\nfields: {name: {type: name}, height: {type: float, format: decimal_comma}}")
	sheets := []string{"--docs", "club.xlsx#Members", "--edges", "club.xlsx#Friends"}
	for _, input := range [][]string{sheets, append(sheets, "--workers", "2"), {"--docs", "copy", "--edges", "copy"}} {
		store := t.TempDir()
		execute(t, 0, slices.Concat([]string{"build", "--store", store, "--schema", "schema.yaml"}, input)...)
		wantHits(t, store, 3, "lee", "--filter", "height < 2")
		wantHits(t, store, 2, "--viewer", "1", "--filter", "_friend = true")
		execute(t, 0, "build", "--store", store, "--schema", "schema.yaml", "--blocks", "club.xlsx#Blocks")
		wantHits(t, store, 0, "--viewer", "1", "cy")
	}
}
