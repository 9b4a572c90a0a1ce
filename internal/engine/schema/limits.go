package schema

// The limits on a schema and on the documents that it describes.
const (
	MaxFields         = 1000
	MaxSearchedFields = 64
	MaxSynonymChars   = 64

	MaxDocumentBytes = 1 << 20
	MaxKeywordBytes  = 1 << 10
	MaxIDBytes       = 256
	// A row that is over MaxDocumentBytes but within MaxRowBytes can be rejected on
	// its own. A longer one fails the whole read, since it is not buffered to its end.
	MaxRowBytes = 8 * MaxDocumentBytes
)

const (
	// Synonyms travel to every searcher with every search.
	maxSynonyms     = 10_000
	maxSynonymGroup = 50
	// maxJoinedColumns is the length that a field's from may have.
	maxJoinedColumns = 32
	// maxWeight keeps every score finite.
	maxWeight = 1e6
	// maxCuts is the number of entries that a graph's keep may have.
	maxCuts = 2
)
