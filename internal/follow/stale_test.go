package follow

import (
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/shardfmt"
	"github.com/tsute-search/tsute/internal/source"
)

func (w *world) buildFromFiles(kind source.Kind) {
	defer w.lock()()
	w.head.Logs = map[string]shardfmt.Log{"log": {Stale: []string{kind.String()}}}
	w.batches = nil
}

func TestAnIdleFollowerRereadsOnlyWhatStillHolds(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		f := w.follower()
		f.Feeds, f.batchBytes = []source.Kind{source.Documents}, 1
		w.log(true, 1)
		w.log(true, 2)
		w.entries = append(w.entries, Entry{Lines: [][]byte{[]byte(`{"op":"delete","id":1}`)}, Position: "3"})
		w.start(f)
		w.after(time.Minute, "1|2|1")

		w.buildFromFiles(source.Edges)
		w.after(time.Minute, "")
		w.buildFromFiles(source.Documents)
		w.after(time.Minute, "||2|1") // the rewind, a skipped put, the put of 2 and the delete of 1
		w.log(true, 1)
		w.after(time.Minute, "||2|1|1")
	})
}
