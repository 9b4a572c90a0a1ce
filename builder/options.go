package builder

// Options say what to build. Store, Schema and one of Docs, Edges and Blocks are needed.
type Options struct {
	// Store is where the index goes: a folder, or s3://bucket/prefix.
	Store string
	// Schema is the path of the schema file, which names the index.
	Schema string
	// Docs are the locations of documents: files, patterns, folders, s3:// or
	// database URLs, or "-" for standard input. With none, the index keeps its
	// documents.
	Docs []string
	// Edges are the locations of friendships. With none, the index keeps its graph.
	Edges []string
	// Blocks are the locations of who blocks whom. With none, the index keeps its own.
	Blocks []string
	// DocsQuery, EdgesQuery and BlocksQuery say what to read from a database. Those for
	// the same URL see the same snapshot.
	DocsQuery, EdgesQuery, BlocksQuery string
	// Source is the path of a source file, which says what to read from the one database in Docs:
	// documents, edges or blocks. It takes the place of Edges, Blocks, the queries and the columns.
	Source string
	// RowsPerSecond, if set, limits how fast a database is read.
	RowsPerSecond float64
	// Encoding names the encoding of text files. The default is UTF-8.
	Encoding string
	// Columns names the columns of CSV or TSV documents that have no header.
	Columns []string
	// EdgeColumns names an edge's two columns. The default is the first two, not counting EdgeWeight.
	EdgeColumns []string
	// EdgeWeight names the column of an edge's weight: a whole number, where missing or 0
	// counts as 1, and more than 65,535 as that. Of repeated edges the heaviest counts.
	EdgeWeight string
	// BlockColumns names a block's two columns. The default is from and to.
	BlockColumns []string
	// Shards is how many ways the documents are split. It defaults to as many as the
	// index has or, for a new one, to one for each million documents.
	Shards int
	// MemoryBytes limits how much work is done at once. The default is 2 GiB.
	// It does not change the result.
	MemoryBytes int64
	// MaxRejects is how many rows that do not fit are set aside instead of failing the build.
	MaxRejects int
	// Rejects is the path of the file that those rows are written to.
	Rejects string
	// AllowEmpty lets input without rows replace documents or edges that had some.
	// Otherwise it is taken for an export that failed.
	AllowEmpty bool
	// AllowShrink lets the documents, edges or blocks lose over half of their number,
	// and 1,000 or more. Otherwise the input is taken for one that was cut short.
	// AllowEmpty allows that too.
	AllowShrink bool
	// AllowExposure lets the build drop or loosen the visibility rule, unhide a field,
	// lack a column that the rule hides people by, or leave an export's blocks behind.
	AllowExposure bool
	// DiscardChanges takes an export, or files for a followed index, as they are.
	// Otherwise they get the changes that the index has taken since, or the build is refused.
	DiscardChanges bool
	// Notice is told of what is not wrong but may be unintended.
	Notice func(string)
	// Progress is called often, by one goroutine at a time.
	Progress func(Progress)
}
