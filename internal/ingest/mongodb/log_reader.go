package mongodb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// logReader reads a change stream. Nothing in that marks the end of a transaction, so the
// reader holds events until one has another cluster time, or the server has no more.
type logReader struct {
	*conn
	stream  *mongo.ChangeStream
	plan    *plan
	catalog *catalog
	digest  string
	// noRowsYet is set while a replay from the start has met no row. Until then a dropped
	// collection cannot have left anything in the index.
	noRowsYet bool
	// checked has the fields that checkWatchedFields need not look for again.
	checked map[watchedField]bool

	rows []cdc.Row
	// last is the latest event of the transaction in rows, and ahead one that has been read but
	// belongs to the next.
	last, ahead *event

	// viewed is the time of the last view, or at first that of opening. No view is earlier.
	viewed bson.Timestamp
	// foundID is set once a view has met a document that has the schema's id field.
	foundID bool
	// unlogged has the error with which Next told that a collection or a view has gone.
	unlogged atomic.Pointer[error]
}

type event struct {
	Token     bson.Raw  `bson:"_id"`
	Operation string    `bson:"operationType"`
	In        namespace `bson:"ns"`
	// To is the new name in a rename.
	To namespace `bson:"to"`
	// ClusterTime is the same throughout a transaction.
	ClusterTime bson.Timestamp `bson:"clusterTime"`
	WallTime    time.Time      `bson:"wallTime"`
	Transaction *int64         `bson:"txnNumber"`
	// A version that the server does not have is null.
	Key    bson.RawValue `bson:"documentKey"`
	Before bson.RawValue `bson:"fullDocumentBeforeChange"`
	After  bson.RawValue `bson:"fullDocument"`
}

type namespace struct {
	Collection string `bson:"coll"`
}

func (e *event) at() time.Time {
	if e.WallTime.IsZero() {
		return time.Unix(int64(e.ClusterTime.T), 0)
	}
	return e.WallTime
}

func offsetOf(t bson.Timestamp) uint64 { return uint64(t.T)<<32 | uint64(t.I) }

func tokenData(token bson.Raw) string {
	data, _ := token.Lookup("_data").StringValueOK()
	return data
}

// tokenOffset returns how far the server has read its oplog, which only a resume token tells
// when there are no events. A token begins with the mark of a timestamp, and then that timestamp.
func tokenOffset(token bson.Raw) (offset uint64, err error) {
	if _, err := fmt.Sscanf(tokenData(token), "82%16x", &offset); err != nil {
		return 0, changelog.Fatalf("the resume token %s is not in MongoDB's form; a server that only imitates MongoDB, "+
			"such as Amazon DocumentDB, cannot be followed", token)
	}
	return offset, nil
}

func (l *logReader) Next(ctx context.Context) (cdc.Transaction, error) {
	for len(l.rows) < cdc.MaxRows {
		e, err := l.receive(ctx)
		switch {
		case err != nil:
			return cdc.Transaction{}, err
		case e == nil:
			return l.finishIdle()
		case l.last != nil && l.last.ClusterTime != e.ClusterTime:
			l.ahead = e
			return l.finish(), nil
		}
		if err := l.add(ctx, e); err != nil {
			return cdc.Transaction{}, err
		}
		l.last = e
		if e.Transaction == nil && l.stream.RemainingBatchLength() == 0 {
			return l.finish(), nil
		}
	}
	return l.takeRows(), nil
}

// takeRows returns the rows so far as a part of a transaction.
func (l *logReader) takeRows() cdc.Transaction {
	t := cdc.Transaction{Rows: l.rows}
	l.rows = nil
	if l.last != nil {
		t.Commit = l.last.ClusterTime
		t.At = l.last.at()
	}
	return t
}

// finish ends a transaction at its last event.
func (l *logReader) finish() cdc.Transaction {
	t := l.takeRows()
	t.Position = l.position(l.last.Token)
	t.Offset = offsetOf(l.last.ClusterTime)
	t.CaughtUp = t.Offset >= offsetOf(l.now) && cdc.IsRecent(t.At)
	l.last = nil
	return t
}

// finishIdle ends a transaction, if there is one, where the server has no more events.
func (l *logReader) finishIdle() (t cdc.Transaction, err error) {
	t = l.takeRows()
	t.Position = l.position(l.stream.ResumeToken())
	t.Offset, err = tokenOffset(l.stream.ResumeToken())
	// A secondary that lags also says that it has no more.
	t.CaughtUp = t.Offset >= offsetOf(l.now)
	l.last = nil
	return t, err
}

// receive returns nil if the server has nothing more just now.
func (l *logReader) receive(ctx context.Context) (*event, error) {
	if event := l.ahead; event != nil {
		l.ahead = nil
		return event, nil
	}
	// The limit is a timer, since the driver would send a deadline to the server in place of awaitTime.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(cdc.SilenceLimit, cancel).Stop()
	if l.stream.TryNext(ctx) {
		e := new(event)
		return e, l.stream.Decode(e)
	}
	if l.stream.Err() == nil && l.stream.ID() == 0 {
		return nil, errors.New("the server ended the stream")
	}
	return nil, l.stream.Err()
}

func (l *logReader) add(ctx context.Context, e *event) error {
	if !e.Key.IsZero() {
		l.noRowsYet = false
		return l.addRows(ctx, e)
	}
	err := l.checkCommand(e)
	if err != nil {
		l.unlogged.Store(&err)
	}
	return err
}

// checkCommand takes an event that is about no single document.
func (l *logReader) checkCommand(e *event) error {
	name := e.In.Collection
	_, isView := l.catalog.views[name]
	switch {
	case e.Operation == "invalidate":
		return cdc.UnloggedChangeError(l.db.Name(), "dropped")
	case e.Operation == "rename" && slices.Contains(l.plan.watched(), e.To.Collection):
		return cdc.UnloggedChangeError(e.To.Collection, "replaced")
	case e.Operation == "rename":
		return cdc.UnloggedChangeError(name, "renamed")
	case l.noRowsYet:
		return nil
	case e.Operation == "drop":
		return cdc.UnloggedChangeError(name, "dropped")
	case isView:
		return cdc.UnloggedChangeError(name, "redefined")
	}
	return nil
}

func (l *logReader) addRows(ctx context.Context, e *event) error {
	for i, w := range l.plan.Watches {
		if w.Table != e.In.Collection {
			continue
		}
		for _, version := range e.versions(w) {
			document, ok := version.DocumentOK()
			if !ok {
				return cdc.UnloggedChangeError(w.Table, "changed while changeStreamPreAndPostImages was off, or its images have expired")
			}
			if err := l.checkWatchedFields(ctx, w, document); err != nil {
				return err
			}
			for _, values := range watchedValues(w, document) {
				l.rows = append(l.rows, cdc.Row{Watch: i, Values: values})
			}
		}
	}
	return nil
}

// versions returns the versions of a changed document that have a watch's fields.
func (e *event) versions(w cdc.Watch) []bson.RawValue {
	switch {
	case !needsImages(w):
		return []bson.RawValue{e.Key}
	case e.Operation == "insert":
		return []bson.RawValue{e.After}
	case e.Operation == "delete":
		return []bson.RawValue{e.Before}
	}
	return []bson.RawValue{e.Before, e.After}
}

// watchedValues returns the rows that a watch sees in a document. There are several if a field holds an array.
func watchedValues(w cdc.Watch, document bson.Raw) [][]cdc.Value {
	if w.Part != cdc.Documents {
		return [][]cdc.Value{{idAt(document, w.Columns[0]), idAt(document, w.Columns[1])}}
	}
	lists := make([][]cdc.Value, len(w.Columns))
	for i, path := range w.Columns {
		lists[i] = keysAt(document, path)
	}
	return combinations(lists)
}

// Acknowledge has nothing to do, as the oplog is kept by size and age alone.
func (*logReader) Acknowledge(context.Context, string) error { return nil }

func (l *logReader) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), database.CloseTimeout)
	defer cancel()
	if l.stream != nil {
		_ = l.stream.Close(ctx) // the server drops a cursor that is left
	}
	return l.conn.Close()
}
