// Builder is the Lambda function that writes. It takes changes from API Gateway,
// compacts indexes, and does the work of jobs for Step Functions.
package main

import (
	"github.com/tsute-search/tsute/functions/internal/buildfunc"
	"github.com/tsute-search/tsute/functions/internal/gateway"
)

func main() {
	gateway.Main(buildfunc.New)
}
