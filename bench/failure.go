package main

import "errors"

// An experiment is a script that any error ends, so it does not pass errors up by hand.
// check and must unwind the stack as far as catch, and on the way the deferred calls
// stop its servers and delete its folders. A goroutine that uses them needs a catch of its own.

// failure is the value of such a panic. Any other panic is a bug, and is not caught.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// catch returns the error that ended a script, if any.
func catch(script func()) (err error) {
	defer func() { err = errorOf(recover()) }()
	script()
	return nil
}

// finish is for defer. If the clean-up fails, its error joins any that is already unwinding.
func finish(cleanUp func() error) {
	if err := cleanUp(); err != nil {
		check(errors.Join(errorOf(recover()), err))
	}
}

func errorOf(recovered any) error {
	f, ok := recovered.(failure)
	if !ok && recovered != nil {
		panic(recovered)
	}
	return f.error
}
