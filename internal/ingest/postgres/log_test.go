package postgres

import (
	"io"
	"math"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

func TestASnapshotSeesAcrossAWraparound(t *testing.T) {
	snapshot := transactions{XMax: 10, Running: []uint32{math.MaxUint32 - 1, 5}}
	for xid, want := range map[uint32]bool{math.MaxUint32 - 2: true, math.MaxUint32 - 1: false, 4: true, 5: false, 9: true, 10: false, 11: false} {
		if got := snapshot.sees(xid); got != want {
			t.Errorf("%d: got %v", xid, got)
		}
	}
	if (transactions{XMax: math.MaxUint32}).sees(3) {
		t.Error("a transaction from after the wraparound is seen before it")
	}
}

func TestAnOffsetWithinARecordIsReached(t *testing.T) {
	client, server := net.Pipe()
	defer client.Close()
	go io.Copy(io.Discard, server) //nolint:errcheck // it ends when the pipe is closed
	const page = 3 * walPage
	for awaited, want := range map[uint64][]uint64{page: {0, 0, page}, page + 8: {0, 0, 0}} {
		l := &logReader{stream: &logConn{conn: client}}
		l.await(awaited)
		for i, at := range []uint64{page - 900, page - 100, page - 100} {
			if err := l.noteStall(at); err != nil || l.offset != want[i] {
				t.Errorf("awaiting %d, keepalive %d gave the offset %d and %v", awaited, i, l.offset, err)
			}
		}
	}
}

func TestAPoolerIsNamed(t *testing.T) {
	for _, answer := range []*pgconn.PgError{
		{Code: "08P01", Message: "unsupported startup parameter: replication"},
		{Code: "42601", Message: `syntax error at or near "IDENTIFY_SYSTEM"`},
	} {
		if err := new(logServer).explainNoReplication(answer); !changelog.IsFatal(err) || !strings.Contains(err.Error(), "pooler") {
			t.Errorf("%v gave %v", answer, err)
		}
	}
}
