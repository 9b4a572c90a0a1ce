package tail

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/follow"
)

// mongoLog reads a change stream, in which nothing marks the end of a transaction.
type mongoLog struct {
	db     *mongo.Database
	stream *mongo.ChangeStream
	tables []table
	digest string
	// endAtOpen is the cluster time of the survey.
	endAtOpen bson.Timestamp
	// hasImages is set if every collection keeps the versions around each change.
	hasImages bool
	// untouched is set until a replay from the start has met a row.
	untouched bool

	pending transaction
	// last is the latest event of pending, and ahead one that has been read but
	// belongs to the next entry.
	last, ahead *mongoEvent
}

type mongoEvent struct {
	Token     bson.Raw       `bson:"_id"`
	Operation string         `bson:"operationType"`
	In        mongoNamespace `bson:"ns"`
	// To is the new name in a rename.
	To mongoNamespace `bson:"to"`
	// ClusterTime is the same throughout a transaction.
	ClusterTime bson.Timestamp `bson:"clusterTime"`
	WallTime    time.Time      `bson:"wallTime"`
	Transaction *int64         `bson:"txnNumber"`
	// A version that the server does not have is null.
	Key    bson.RawValue `bson:"documentKey"`
	Before bson.RawValue `bson:"fullDocumentBeforeChange"`
	After  bson.RawValue `bson:"fullDocument"`
}

type mongoNamespace struct {
	Collection string `bson:"coll"`
}

func (e *mongoEvent) at() time.Time {
	if e.WallTime.IsZero() {
		return time.Unix(int64(e.ClusterTime.T), 0)
	}
	return e.WallTime
}

func (l *mongoLog) Next(ctx context.Context) (follow.Entry, error) {
	for !l.pending.tooLarge() {
		event, err := l.receive(ctx)
		switch {
		case err != nil:
			return follow.Entry{}, err
		case event == nil:
			entry := l.take(l.stream.ResumeToken())
			entry.CaughtUp = true
			return entry, nil
		case l.last != nil && l.last.ClusterTime != event.ClusterTime:
			l.ahead = event
			return l.take(l.last.Token), nil
		}
		if err := l.write(event); err != nil {
			return follow.Entry{}, err
		}
		if l.last = event; event.Transaction == nil {
			return l.take(event.Token), nil
		}
	}
	return l.pending.take("", l.last.at()), nil
}

func (l *mongoLog) take(token bson.Raw) follow.Entry {
	entry := l.pending.take(l.position(token), time.Time{})
	if last := l.last; last != nil {
		entry.At, l.last = last.at(), nil
		entry.CaughtUp = last.ClusterTime.After(l.endAtOpen) && isRecent(entry.At)
	}
	return entry
}

// receive returns nil if the server has nothing more just now.
func (l *mongoLog) receive(ctx context.Context) (*mongoEvent, error) {
	if event := l.ahead; event != nil {
		l.ahead = nil
		return event, nil
	}
	// The driver would send a deadline to the server, in place of mongoWait.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(silenceLimit, cancel).Stop()
	if l.stream.TryNext(ctx) {
		event := new(mongoEvent)
		return event, l.stream.Decode(event)
	}
	if l.stream.Err() == nil && l.stream.ID() == 0 {
		return nil, errors.New("the server ended the stream")
	}
	return nil, l.stream.Err()
}

func (l *mongoLog) write(e *mongoEvent) error {
	switch e.Operation {
	case "insert", "update", "replace", "delete":
		l.untouched = false
	case "invalidate":
		return errWholesale(l.db.Name(), "dropped")
	case "drop":
		if !l.untouched {
			return errWholesale(e.In.Collection, "dropped")
		}
	case "rename":
		if slices.ContainsFunc(l.tables, func(t table) bool { return t.name == e.To.Collection }) {
			return errWholesale(e.To.Collection, "replaced")
		}
		return errWholesale(e.In.Collection, "renamed")
	}
	for _, t := range l.tables {
		if t.name != e.In.Collection || e.Key.IsZero() {
			continue
		}
		if err := l.writeRow(t, e); err != nil {
			return err
		}
	}
	return nil
}

func (l *mongoLog) writeRow(t table, e *mongoEvent) error {
	old, hasOld := e.Key.DocumentOK()
	if needsImages(t) {
		old, hasOld = e.Before.DocumentOK()
	}
	// A lookup finds nothing if the document has since been deleted.
	current, hasCurrent := e.After.DocumentOK()
	if e.Operation == "insert" {
		old, hasOld = nil, true
	}
	if !hasOld || !hasCurrent && l.hasImages && e.Operation != "delete" {
		return lostf("the images of a change to %s have expired, or changeStreamPreAndPostImages was off then", t.name)
	}
	before, errBefore := mongoRow(t, old, false)
	after, errAfter := mongoRow(t, current, t.holdsDocuments())
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return follow.Fatal(err)
	}
	l.pending.write(t, before, after)
	return nil
}

func mongoRow(t table, document bson.Raw, whole bool) (r *row, err error) {
	if document == nil {
		return nil, nil
	}
	r = new(row)
	for i, key := range t.keys {
		value := document.Lookup(strings.Split(key, ".")...)
		if value.IsZero() {
			value.Type = bson.TypeNull
		}
		if r.key[i], err = database.AppendBSON(nil, value); err != nil {
			return nil, err
		}
	}
	if whole {
		r.object, err = database.AppendBSON(nil, bson.RawValue{Type: bson.TypeEmbeddedDocument, Value: document})
	}
	return r, err
}

// Acknowledge has nothing to do, as the oplog is kept by size and age alone.
func (*mongoLog) Acknowledge(context.Context, string) error { return nil }

func (l *mongoLog) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), database.CloseTimeout)
	defer cancel()
	if l.stream != nil {
		_ = l.stream.Close(ctx) // the server drops a cursor that is left
	}
	return l.db.Client().Disconnect(ctx)
}
