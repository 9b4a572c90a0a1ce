//go:build ignore

package mongodb

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// logReader reads a change stream. Nothing in that marks the end of a transaction, so the
// reader holds events until one has another cluster time, or the server has no more.
type logReader struct {
	*conn
	stream *mongo.ChangeStream
	tables []cdc.Table
	digest string
	// hasImages is set if every collection keeps its documents as they were before and after each change.
	hasImages bool
	// noRowsYet is set while a replay from the start has met no row. Until then a dropped
	// collection cannot have left anything in the index.
	noRowsYet bool

	pending cdc.Transaction
	// last is the latest event of pending, and ahead one that has been read but
	// belongs to the next entry.
	last, ahead *event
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

func (l *logReader) Next(ctx context.Context) (changelog.Entry, error) {
	for !l.pending.TooLarge() {
		event, err := l.receive(ctx)
		switch {
		case err != nil:
			return changelog.Entry{}, err
		case event == nil:
			entry := l.take(l.stream.ResumeToken())
			entry.CaughtUp = true
			return entry, nil
		case l.last != nil && l.last.ClusterTime != event.ClusterTime:
			l.ahead = event
			return l.take(l.last.Token), nil
		}
		if err := l.write(event); err != nil {
			return changelog.Entry{}, err
		}
		l.last = event
		if event.Transaction == nil {
			return l.take(event.Token), nil
		}
	}
	return l.pending.Take("", l.last.at()), nil
}

// take ends the pending transaction at a resume token.
func (l *logReader) take(token bson.Raw) changelog.Entry {
	entry := l.pending.Take(l.position(token), time.Time{})
	if last := l.last; last != nil {
		l.last = nil
		entry.At = last.at()
		entry.CaughtUp = last.ClusterTime.After(l.now) && cdc.IsRecent(entry.At)
	}
	return entry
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

func (l *logReader) write(e *event) error {
	switch e.Operation {
	case "insert", "update", "replace", "delete":
		l.noRowsYet = false
	case "invalidate":
		return cdc.UnloggedChangeError(l.db.Name(), "dropped")
	case "drop":
		if !l.noRowsYet {
			return cdc.UnloggedChangeError(e.In.Collection, "dropped")
		}
	case "rename":
		if slices.ContainsFunc(l.tables, func(t cdc.Table) bool { return t.Name == e.To.Collection }) {
			return cdc.UnloggedChangeError(e.To.Collection, "replaced")
		}
		return cdc.UnloggedChangeError(e.In.Collection, "renamed")
	}
	for _, t := range l.tables {
		if t.Name != e.In.Collection || e.Key.IsZero() {
			continue
		}
		if err := l.writeRow(t, e); err != nil {
			return err
		}
	}
	return nil
}

func (l *logReader) writeRow(t cdc.Table, e *event) error {
	old, hasOld := e.Key.DocumentOK()
	if needsImages(t) {
		old, hasOld = e.Before.DocumentOK()
	}
	// A lookup finds nothing if the document has since been deleted.
	current, hasCurrent := e.After.DocumentOK()
	if e.Operation == "insert" {
		old = nil
		hasOld = true
	}
	lacksCurrent := !hasCurrent && l.hasImages && e.Operation != "delete"
	if !hasOld || lacksCurrent {
		return changelog.Lostf("the images of a change to %s have expired, or changeStreamPreAndPostImages was off then", t.Name)
	}
	before, errBefore := rowOf(t, old, false)
	after, errAfter := rowOf(t, current, t.HoldsDocuments())
	if err := errors.Join(errBefore, errAfter); err != nil {
		return changelog.Fatal(err)
	}
	l.pending.Write(t, before, after)
	return nil
}

// rowOf encodes the keys of a document, any weight and, if whole is set, all of it.
func rowOf(t cdc.Table, document bson.Raw, whole bool) (r *cdc.Row, err error) {
	if document == nil {
		return nil, nil
	}
	r = new(cdc.Row)
	for i, key := range t.Keys {
		if r.Key[i], err = valueAt(document, key); err != nil {
			return nil, err
		}
	}
	if t.Weight != "" {
		if r.Weight, err = valueAt(document, t.Weight); err != nil {
			return nil, err
		}
	}
	if whole {
		r.Object, err = appendDocument(nil, document, false)
	}
	return r, err
}

// valueAt returns the JSON of what a dotted path leads to, which is null if it is absent.
func valueAt(document bson.Raw, path string) ([]byte, error) {
	value := bsoncore.Document(document).Lookup(strings.Split(path, ".")...)
	if isAbsent := value.Type == 0; isAbsent {
		value.Type = bsoncore.TypeNull
	}
	return appendValue(nil, value)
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
