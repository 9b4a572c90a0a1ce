package search

// Applied is the answer to a batch of changes, once that is durable.
type Applied struct {
	// Index is the index or the alias that the batch was sent to.
	Index string `json:"index"`
	// Generation holds the batch, as do all after it. It suits MinGeneration.
	// For an alias it is INDEX:NUMBER for each index, with commas between.
	Generation string `json:"generation"`
	// Changes counts those of the batch, whether or not they had an effect.
	Changes int `json:"changes"`
	// Unchanged says that the index was already as the batch would leave it.
	Unchanged bool `json:"unchanged"`
}
