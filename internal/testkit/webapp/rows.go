package webapp

import (
	"context"
	"errors"

	"github.com/tsute-search/tsute/internal/testkit/servers"
)

// Row has values by column. As a condition it asks for rows that have all those values.
// A Row that was read has its integers as int64, and its text as string. MySQL has 0 and 1 for bool.
type Row map[string]any

// ErrConflict means that a transaction broke a constraint, or lost to another one.
var ErrConflict = errors.New("the transaction met a conflict")

// DB reads and writes the application's rows. It is safe for concurrent use.
type DB struct{ database }

type database interface {
	// transact commits if work returns nil.
	transact(ctx context.Context, work func(statements) error) error
	isConflict(error) bool
	Close() error
}

// statements are those of one transaction. update and delete count the rows that they write.
type statements interface {
	find(table string, where Row) ([]Row, error)
	insert(table string, rows []Row) error
	update(table string, where, set Row) (int64, error)
	delete(table string, where Row) (int64, error)
}

// Open connects to a server as its administrator.
func (a *App) Open(s *servers.Server) (DB, error) {
	d, err := a.open(s)
	return DB{d}, err
}

// Transact runs work in a transaction, and returns the number of rows that it committed.
func (db DB) Transact(ctx context.Context, work func(*Tx)) (int64, error) {
	var tx Tx
	err := db.transact(ctx, func(s statements) error {
		tx.statements = s
		work(&tx)
		return tx.err
	})
	switch {
	case err == nil:
		return tx.written, nil
	case errors.Is(err, errRolledBack):
		return 0, nil
	case db.isConflict(err):
		return 0, errors.Join(ErrConflict, err)
	}
	return 0, err
}

var errRolledBack = errors.New("rolled back")

// Tx is a transaction. After its first error it does nothing, and Transact returns that error.
type Tx struct {
	statements
	written int64
	err     error
}

// Find returns the rows that meet a condition.
func (tx *Tx) Find(table string, where Row) (rows []Row) {
	if tx.err == nil {
		rows, tx.err = tx.find(table, where)
	}
	return rows
}

// Insert adds rows, which all have the same columns.
func (tx *Tx) Insert(table string, rows ...Row) {
	tx.write(func() (int64, error) { return int64(len(rows)), tx.insert(table, rows) })
}

// Update sets some columns in the rows that meet a condition.
func (tx *Tx) Update(table string, where, set Row) {
	tx.write(func() (int64, error) { return tx.update(table, where, set) })
}

// Delete removes the rows that meet a condition.
func (tx *Tx) Delete(table string, where Row) {
	tx.write(func() (int64, error) { return tx.delete(table, where) })
}

// RollBack undoes the transaction.
func (tx *Tx) RollBack() {
	if tx.err == nil {
		tx.err = errRolledBack
	}
}

func (tx *Tx) write(statement func() (int64, error)) {
	if tx.err == nil {
		var n int64
		n, tx.err = statement()
		tx.written += n
	}
}
