// Merger is the Lambda function behind API Gateway. It serves the HTTP API, and
// calls the searcher functions for the shards.
package main

import (
	"github.com/tsute-search/tsute/functions/internal/gateway"
	"github.com/tsute-search/tsute/functions/internal/mergerfunc"
)

func main() {
	gateway.Main(mergerfunc.New)
}
