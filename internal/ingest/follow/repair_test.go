package follow

import (
	"bytes"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/shardfmt"
)

func (w *world) buildFromFiles(part string) {
	defer w.lock()()
	w.head.Built++
	w.head.Logs = map[string]shardfmt.Log{"log": {Stale: []string{part}}}
	w.batches = nil
}

func TestAnIdleFollowerChecksABuildAgainstTheLastChanges(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		f := w.follower()
		f.Feeds = []string{"documents"}
		w.entries = []changelog.Entry{{Position: "1", Lines: bytes.Fields([]byte(`
			{"op":"put","doc":{"id":1}} {"op":"link","from":5,"to":1} {"op":"put","doc":{"id":2}} {"op":"delete","id":1}
			{"op":"unlink","from":3,"to":4} {"op":"link","from":4,"to":3}`))}}
		w.start(f)
		w.after(time.Minute, "1 5 2 1 3 4")

		w.buildFromFiles("edges")
		w.after(time.Minute, "")
		w.buildFromFiles("documents")
		w.after(time.Minute, "2 1 4|") // and then the end of the repair
		w.log(true, 1)
		w.after(time.Minute, "2 1 4||1")
	})
}
